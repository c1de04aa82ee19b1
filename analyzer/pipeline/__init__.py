"""Scans recordings, judges each distinct result once, and adds the verdicts up."""
