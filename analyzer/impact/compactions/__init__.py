"""Judges a compaction: what its summary owed, what it got wrong, and what the agent did afterwards."""
