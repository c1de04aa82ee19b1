"""One protocol for compressors, and the ways to name one."""
