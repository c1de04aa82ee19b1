"""Tools for any text: offsets, escapes, line numbers, tokens, kinds of content and secrets."""
