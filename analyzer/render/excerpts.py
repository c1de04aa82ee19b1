"""A value with the line that it stands on."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from headroom_probes.analyzer.impact import ranking
from headroom_probes.analyzer.model.report import NeededFact
from headroom_probes.analyzer.model.verdicts import Fact, Span
from headroom_probes.analyzer.render import sentences, sidebyside
from headroom_probes.analyzer.render.masking import Mask, Masked
from headroom_probes.records.text.printable import one_line

_CONTEXT_CHARACTERS = 200
_CUT_WORD = re.compile(r"^…[\w+/=.-]+|[\w+/=.-]+…$")
_BLANKS = re.compile(r"[ \t]+")
# A longer value can be recognised without the line around it.
_SHORT_VALUE = 12


class Excerpt(NamedTuple):
    line: int
    before: str
    value: str
    after: str

    @property
    def needs_its_line(self) -> bool:
        return len(self.value) <= _SHORT_VALUE and bool(self.before or self.after)

    def within(self, left: int, right: int) -> "Excerpt":
        """Cut to at most `left` characters before the value and `right` after it."""
        before = self.before if len(self.before) <= left else f"…{self.before[-left:]}"
        after = self.after if len(self.after) <= right else f"{self.after[:right]}…"
        return self._replace(before=before, after=after)


def excerpt(text: str, span: Span) -> Excerpt:
    start, end = span
    before = text[max(start - _CONTEXT_CHARACTERS, 0) : start].rpartition("\n")[2]
    after = text[end : end + _CONTEXT_CHARACTERS].partition("\n")[0]
    if _CONTEXT_CHARACTERS in (len(before), len(after)):
        # On a line this long, an escaped line end is most likely a line end inside a JSON string.
        before, after = before.rpartition("\\n")[2], after.partition("\\n")[0]
    before, after = _BLANKS.sub(" ", before).lstrip(), _BLANKS.sub(" ", after).rstrip()
    return Excerpt(text.count("\n", 0, start) + 1, before, text[start:end], after)


def of_use(fact: NeededFact, used_in: str) -> Excerpt:
    """A needed fact in the call or answer that used it. `used_in` is that text, masked or not."""
    start = fact.used_in.find(fact.text)
    return excerpt(used_in, (start, start + len(fact.text)) if start >= 0 else (0, 0))


def use(fact: NeededFact, original: Masked, hide: Mask) -> list[str]:
    """Where a needed fact was used: the text before it, the value as masked in its result, and the rest."""
    secret = original.piece(fact.text)
    found = of_use(fact, hide(fact.used_in).replace(fact.text, secret))
    if hide.enabled:
        # A word that the report cut through may be the end of a secret, which no longer looks like one.
        found = found._replace(before=_CUT_WORD.sub("…", found.before), after=_CUT_WORD.sub("…", found.after))
    _, before, value, after = found.within(30, 90)
    return [one_line(part) for part in (f"used by {hide(sentences.user(fact))}: {before}", value, after)]


def examples(facts: Sequence[Fact], needed: Iterable[NeededFact], original: str, most: int) -> list[Fact]:
    """The worst lost facts, in the order of the original. No two are equal, or close on one line."""
    chosen: list[Fact] = []
    uses = sidebyside.uses(facts, needed)
    lost = [index for index, fact in enumerate(facts) if fact.verdict == "lost" and fact.spans]
    for index in sorted(
        lost, key=lambda index: ranking.harm_order(facts[index], original, needed=index in uses)
    ):
        if len(chosen) == most:
            break
        if not any(_are_neighbours(original, facts[index], other) for other in chosen):
            chosen.append(facts[index])
    return sorted(chosen, key=lambda fact: fact.spans[0])


def _are_neighbours(text: str, one: Fact, other: Fact) -> bool:
    (_, end), (start, _) = sorted((one.spans[0], other.spans[0]))
    return one.text == other.text or (start - end < _CONTEXT_CHARACTERS and "\n" not in text[end:start])
