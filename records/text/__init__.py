"""Tokens, kinds of content, secrets and escapes: what can be said of any text."""
