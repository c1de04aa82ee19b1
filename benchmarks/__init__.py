"""Replay, the gate and the benchmark tiers."""
