"""The gate: savings and accuracy on fixtures, each content kind against its own floor."""
