"""Groups losses and distortions by what happened to them, so that one fault reads as one cause."""
