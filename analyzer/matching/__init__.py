"""Finds the facts of an original in a compressed text, whatever the format of either."""
