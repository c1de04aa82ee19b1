"""A solver with no model: it looks the question's words up, and retrieves when they are not in view."""

import asyncio
import math
import re
from collections import Counter

from headroom_probes.benchmarks.gate.cases import Answer, CompressionCase
from headroom_probes.benchmarks.gate.passages import Passage, passages
from headroom_probes.benchmarks.gate.requests import retrieve
from headroom_probes.compressors import Compressor
from headroom_probes.records.markers.definitions import MarkerSet

_NAME = re.compile(r"[^\W_]+(?:[-_./:@]+[^\W_]+)*")
_WORD = re.compile(r"[\u3040-\u9fff]|\d+|[A-Z]+(?![a-z])|[A-Z]?[^\W\d_A-Z\u3040-\u9fff]+")
_UNSPACED = re.compile(r"[\u3040-\u9fff]")
_ENDING = re.compile(r"(?<=\w{3})(?:ing|ed|es|e|(?<!s)s)$")
_CUT = re.compile(r"…|\.\.\.")
_QUESTION_WORDS = re.compile(
    r"""(?ix) \b (?<![-_./])
    (?: a | about | an | and | are | as | at | be | by | did | do | does | for | from | had | has | have
      | how (?: \ many | \ much | \ long )? | in | is | it | its | of | on | or | (?<=['’])s | that | the
      | there | this | to | was | were | what | when | where | which | who | whom | whose | why | with )
    \b (?![-_./]\w)"""
)


class ReadingSolver:
    """Answers with the one record, row, line or sentence that best matches the question.

    It reads only the case's question. It expands the content's handles, through `router`, when the
    best passage in view lacks a word of the question or is visibly cut short.
    """

    def __init__(self, router: Compressor) -> None:
        self._router = router

    async def answer(self, case: CompressionCase, content: str, *, handle: str) -> Answer:
        question = _Question(case.question)
        best = question.best(list(passages(content)))
        expanded = []
        for each in _handles_in(content, handle):
            if best and question.is_answered_by(best):
                break
            expanded.append(each)
            text = await asyncio.to_thread(retrieve, self._router, each)
            found = question.best(list(passages(text or "")))
            # Retrieved text wins a tie, since the other passage is probably its shortened form.
            if found and not (best and len(question.lacking(best)) < len(question.lacking(found))):
                best = found
        return Answer(question.quote(best) if best else "", tuple(expanded))


def _handles_in(content: str, handle: str) -> list[str]:
    """`handle`, then those of the other markers. Nothing if `handle` is empty."""
    others = [marker.handle for marker in MarkerSet.builtin().find(content) if marker.style.way == "tool"]
    return list(dict.fromkeys(filter(None, [handle, *others]))) if handle else []


class _Question:
    def __init__(self, text: str) -> None:
        self._terms = _terms(_QUESTION_WORDS.sub(" ", text))

    def best(self, found: list[Passage]) -> Passage | None:
        """The passage with the question's rarest terms.

        A tie goes to terms in the passage itself, not in its context, and then to the earliest field.
        """
        in_context = [self._terms & _terms(passage.context) for passage in found]
        matched = [
            terms | (self._terms & _terms(_text(p))) for terms, p in zip(in_context, found, strict=True)
        ]
        counts = Counter(term for terms in matched for term in terms)
        weights = {term: math.log(1 + len(found) / count) for term, count in counts.items()}

        def weight(terms: set[str]) -> float:
            return math.fsum(weights[term] for term in terms)

        def directness(index: int) -> tuple[float, int]:
            direct = matched[index] - in_context[index]
            rarest = max(sorted(direct), key=weights.__getitem__, default="")
            places = (at for at, (_, value) in enumerate(found[index].fields) if rarest in _terms(value))
            return weight(direct), -next(places, 0)

        if not (top := max(map(weight, matched), default=0)):
            return None
        return found[max((at for at, terms in enumerate(matched) if weight(terms) == top), key=directness)]

    def is_answered_by(self, passage: Passage) -> bool:
        quoted = self.quote(passage)
        return not (self.lacking(passage) or _CUT.search(quoted) or MarkerSet.builtin().find(quoted))

    def quote(self, passage: Passage) -> str:
        """Quotes only the fields that were asked for, so that a value in the wrong column scores wrong."""
        named = {
            (key, value): _terms(key) & self._terms
            for key, value in passage.fields
            if not (_terms(value) and _terms(value) <= self._terms)
        }
        asked = [
            field
            for field, terms in named.items()
            if terms and not any(terms < more for more in named.values())
        ]
        if asked and not self.lacking(passage):
            passage = Passage(asked)
        return f"{_text(passage)}\n{passage.block}".rstrip()

    def lacking(self, passage: Passage) -> set[str]:
        return self._terms - _terms(_text(passage)) - _terms(passage.context)


def _text(passage: Passage) -> str:
    return "; ".join(f"{key}: {value}" if key else value for key, value in passage.fields)


def _terms(text: str) -> set[str]:
    """Stems, whole identifiers, and each bare number with the word before it, as in `order 17`."""
    names = _NAME.findall(text)
    stems = [[_ENDING.sub("", word.casefold()) for word in _WORD.findall(name)] or [name] for name in names]
    terms = {stem for parts in stems for stem in parts}
    for before, name, parts in zip([[""], *stems], names, stems, strict=False):
        if name.isdigit() and before[-1]:
            terms.add(f"{before[-1]} {name}")
        elif len(parts) > 1 and not _UNSPACED.search(name):
            terms.add(name.casefold())
    return terms
