"""The reasons of the gaps which say that a run did not finish. Nobody knows how much such a gap lacks."""

STOPPED = "the run was stopped before its end"
NEVER_CLOSED = "the file was never closed: its writer was killed or failed, or it was copied while open"
CUT_OFF = "the last commit is cut off: its writer was killed"

UNFINISHED = (STOPPED, NEVER_CLOSED, CUT_OFF)
