"""Scans recordings, judges each distinct result once, and adds the verdicts up.

`scan.py` reads one source, `merge.py` joins the scans, `jobs.py` judges one result, and `tallies.py` builds
the report. `runner.py` runs the scans and the jobs, through `cache.py` and `workers.py`.
"""
