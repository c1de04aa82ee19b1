"""Calls to a model: retried, cached and metered."""
