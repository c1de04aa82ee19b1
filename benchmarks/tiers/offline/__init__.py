"""The benchmarks that need a compressor and no model."""
