"""The record format, and the readers that turn other formats into it."""
