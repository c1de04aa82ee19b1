"""Decides whether an answer is right."""
