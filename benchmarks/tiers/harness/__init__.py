"""The benchmarks that lm-eval prompts and scores."""
