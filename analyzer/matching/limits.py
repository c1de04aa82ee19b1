"""Bounds that keep the work linear on huge rows and lines.

A bound may shorten a search for a better reading. Where stopping would decide a verdict unchecked, the pass
raises `TooMuchWork`.
"""


class TooMuchWork(Exception):
    """Leaves the result unmeasured. The message says why."""


LONGEST_LINE = 2000
"""The characters of a line or message that are compared. Longer ones are minified data."""
LONGEST_CONTEXT = 300
"""The characters around a value that are read for what it means: about a long sentence."""
MOST_CELLS = 200
"""The cells of a row that are looked at. Wider rows are arrays, not records."""
MOST_CANDIDATES = 12
"""The equal values or similar rows that are tried. Order is mostly kept, so the right one comes early."""
MOST_NUMBERS = 240
"""The numbers of a row that a linear search looks at: a little more than one for each cell."""
WIDEST_SPAN = 2000
"""The most characters that a report gives for one fact or distortion."""
LARGEST_ALIGNMENT = 10**9
"""An edit script takes time and a bit of memory for each old item times each new one."""
