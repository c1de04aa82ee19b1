"""What compressors leave in place of removed text, and the calls that follow it."""
