"""Pairs whose original has its verdicts written in: «+retained», «-lost», «?recoverable», «0no fact»."""

import re

from headroom_probes.analyzer.matching.judge import judge

_LABEL = re.compile(r"«(!?)([-+?0])([^»]*)»")
_VERDICTS = {"+": "retained", "-": "lost", "?": "recoverable", "0": None}


def check(labelled, compressed, *arguments, distortions=()):
    """A label that starts with `!` is about an error, any other about a number or an artifact."""
    original = _LABEL.sub(r"\3", labelled)
    judgement = judge(original, compressed, *arguments)
    wanted, got = [], []
    for label in _LABEL.finditer(labelled):
        start = len(_LABEL.sub(r"\3", labelled[: label.start()]))
        end = start + len(label[3])
        verdicts = {
            fact.verdict
            for fact in judgement.facts
            if fact.dimension in (("errors",) if label[1] else ("numerics", "artifacts"))
            and any(a < end and start < b for a, b in fact.spans)
        }
        wanted.append((label[3], {_VERDICTS[label[2]]} - {None}))
        got.append((label[3], verdicts))
    assert got == wanted, [(mine, theirs) for mine, theirs in zip(got, wanted, strict=True) if mine != theirs]
    if distortions is not None:
        found = [each.text for each in judgement.distortions]
        assert found == list(distortions), judgement.distortions
    return judgement
