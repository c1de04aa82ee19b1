"""Model clients and answer scoring, for the gate and the tiers."""
