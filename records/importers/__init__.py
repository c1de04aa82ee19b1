"""Finds and recognises files, and reads each format as records."""
