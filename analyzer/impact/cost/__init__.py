"""What compression does to the bill. docs/cost.md gives the method."""
