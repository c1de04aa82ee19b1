"""The record file: its schema, frames, reader and writer."""
