"""The advice on what to exempt, in words that every view shares."""

import shlex
from collections.abc import Callable
from typing import NamedTuple

from headroom_probes.analyzer.model.advice import Advice, Harm
from headroom_probes.analyzer.model.figures import count, percent
from headroom_probes.analyzer.model.report import Report
from headroom_probes.compressors.protecting import Exemptions

HEADER = ("Leave uncompressed", "Share of tokens saved", "Prevents")
_NEARLY_ALL = 0.9
"""Of the savings. Giving up more than this is switching the compressor off."""


class Worded(NamedTuple):
    sentence: str
    """Holds none of the user's text."""
    rows: list[tuple[str, str, str]]
    steps: list[tuple[str, str]]
    """What to do, and the flags that do it."""


def worded(report: Report, hide: Callable[[str], str] = str) -> Worded | None:
    """`hide` masks the user's text."""
    advice = report.advice
    if advice is None:
        return None
    price = f"{_price(advice.tokens, advice)} of the tokens saved"
    rows = [
        (f"{hide(each.name)} ({each.kind})", _price(each.tokens, advice), _prevented(each.prevents))
        for each in advice.exemptions
    ]
    if advice.tokens > _NEARLY_ALL * advice.tokens_saved > 0:
        said = (
            f"No short list of exemptions helps: removing most of the harm would give up {price}. "
            "Try a gentler setting, or another compressor."
        )
        return Worded(said, rows, [])
    prevented = _prevented(advice.prevents, advice.harm)
    said = (
        f"{count(len(advice.exemptions), 'exemption')} would prevent {prevented}, "
        f"and give up {price if advice.tokens > 0 else 'no savings'}."
    )
    tools, commands = (
        tuple(hide(each.name) for each in advice.exemptions if each.kind == kind)
        for kind in ("tool", "command")
    )
    steps = [("To try it, add to replay or record", shlex.join(Exemptions(tools, commands).flags()))]
    if tools and any(name.startswith(("headroom", "http", "unknown")) for name in report.by_compressor):
        what = "In Headroom" + ", which cannot exempt a command" * bool(commands)
        steps.append((what, shlex.join(["headroom", "proxy", "--protect-tool-results", ",".join(tools)])))
    return Worded(said, rows, steps)


def _price(tokens: int, advice: Advice) -> str:
    return (
        percent(min(tokens, advice.tokens_saved), advice.tokens_saved)
        if min(tokens, advice.tokens_saved) > 0
        else "0%"
    )


def _prevented(part: Harm, whole: Harm | None = None) -> str:
    nouns = {"turns_lacking": "lacking turn", "distortions": "distortion", "lost": "lost fact"}
    said = [
        f"{getattr(part, field):,} of " * bool(whole) + count(number, noun)
        for field, noun in nouns.items()
        if (number := getattr(whole or part, field))
    ]
    if part.needed_lost and not whole:
        said.insert(bool(part.turns_lacking), count(part.needed_lost, "needed fact"))
    return ", ".join(said)
