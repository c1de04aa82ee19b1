"""Where cases come from: datasets, the built-in ones and recordings."""
