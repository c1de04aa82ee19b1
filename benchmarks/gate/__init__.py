"""The gate: fails if savings or accuracy on test cases (fixtures) fall below a minimum (a floor)."""
