"""Runs recorded requests through a compressor."""
