"""The scorers that only the tiers use: tool calls, generated code, a model as judge, and likeness."""
