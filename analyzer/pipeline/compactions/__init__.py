"""Finds compactions, and the results that a client cleared, in a stream of exchanges."""
