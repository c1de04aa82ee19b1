"""The parts of a scan, which `analyzer/pipeline/scan.py` calls at each turn."""
