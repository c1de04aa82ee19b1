"""Finds the facts of a text, with one file for each kind. `matching/kinds` tells what became of them."""
