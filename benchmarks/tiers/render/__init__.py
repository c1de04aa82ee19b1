"""A run's results for a terminal, a pull request and a browser."""
