"""Checks that pass or fail on an analysis: floors, and a comparison with an earlier run."""
