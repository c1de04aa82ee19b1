"""Facts, verdicts, settings and the report: the types that the rest of the analyzer shares."""
