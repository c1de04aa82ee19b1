"""Views of a report. They return text, and print nothing.

`terminal/` and `page/` hold those two views, `summary.py` the Markdown one and `jsonreport.py` the JSON.
`comparison.py`, `floors.py` and `decision.py` each write both plain text and Markdown. The rest is shared.
"""
