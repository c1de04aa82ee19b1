"""Other projects' compressors. Each needs its extra, and runs offline in a process of its own."""
