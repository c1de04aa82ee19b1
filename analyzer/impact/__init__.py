"""What the losses meant for the agent."""
