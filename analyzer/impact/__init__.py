"""What the losses meant: which values the agent needed, which losses matter most, and what to change."""
