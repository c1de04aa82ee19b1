"""The memory benchmark: questions about a long conversation, before and after its history is shortened."""
