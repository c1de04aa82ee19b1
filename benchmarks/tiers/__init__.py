"""Whether a model still answers correctly after compression."""
