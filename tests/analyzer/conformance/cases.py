"""Cases whose verdicts are written into the original, and which are judged through the public API alone.

«+retained», «?recoverable», «~lost and altered», «-lost otherwise», «0no fact». A label that starts with `!`
is about an error, and any other about a number or an artifact.
"""

import re
from dataclasses import dataclass

import pytest

from headroom_probes.analyzer import diff

_LABEL = re.compile(r"«(!?)([-+?~0])([^»]*)»")
_MARKS = {"retained": "+", "recoverable": "?", "lost": "-"}


@dataclass
class Case:
    labelled: str
    compressed: str
    altered: tuple[str, ...] = ()
    invented: tuple[str, ...] = ()
    false_success: tuple[str, ...] = ()
    """With `altered` and `invented`, every distortion that the compressed text holds."""

    @property
    def original(self):
        return unlabelled(self.labelled)

    def check(self):
        result = diff(self.original, self.compressed)
        assert _LABEL.search(self.labelled), "the case has no label"
        assert _LABEL.sub(lambda label: self._as_judged(label, result.facts), self.labelled) == self.labelled
        kinds = ("altered", "invented", "false_success")
        expected = [(kind, text) for kind in kinds for text in getattr(self, kind)]
        assert sorted((each.kind, each.text) for each in result.distortions) == sorted(expected)

    def _as_judged(self, label, facts):
        start = len(unlabelled(self.labelled[: label.start()]))
        dimensions = ("errors",) if label[1] else ("numerics", "artifacts")
        marks = {
            "~" if fact.reason == "altered" else _MARKS[fact.verdict]
            for fact in facts
            if fact.dimension in dimensions
            and any(a < start + len(label[3]) and start < b for a, b in fact.spans)
        }
        return f"«{label[1]}{''.join(sorted(marks)) or '0'}{label[3]}»"


def unlabelled(text):
    return _LABEL.sub(r"\3", text)


def each_of(cases):
    """Runs a test on each case of a table, under its name."""
    return pytest.mark.parametrize("case", cases.values(), ids=list(cases))
