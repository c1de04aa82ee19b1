"""The steps that match numbers. `kinds/numbers.py` gives their order."""
