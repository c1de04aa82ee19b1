"""The steps that match names, the values of records, and lines of text."""
