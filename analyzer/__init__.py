"""Facts, verdicts and reports."""
