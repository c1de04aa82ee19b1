"""Works out what each marker stands for, and whether it leads there."""

import contextlib
import json
import re
from bisect import bisect_right
from collections.abc import Callable, Iterator
from itertools import islice

from headroom_probes.analyzer.formats.document import Document
from headroom_probes.analyzer.model.verdicts import Context, Fact, Reason, Span
from headroom_probes.records.markers.definitions import (
    Marker,
    can_follow,
    configuration,
    digest,
    is_digest,
    stands_for,
)
from headroom_probes.records.text.presence import first_places

_BEST_FIRST: tuple[Reason, ...] = ("verified", "claimed", "unknown_marker", "dangling", "no_tool")
_STRING_OR_SPACE = re.compile(r'("(?:[^"\\]++|\\.)*+")|\s++')
_SHORTEST_OFFLOADED = 16
"""A shorter cell is smaller than the marker that would replace it."""
_MANY_MARKERS = 20
"""With this many, none stands for the whole result, and hashing it for each would be slow."""

type _Cover = tuple[Reason, Span, bool]
"""What a marker offers, where it stands, and whether each fact must still be looked for in what it gave."""


class Recovery:
    """`facts_in` tells, for each fact of the original, whether a retrieved text has it."""

    def __init__(
        self,
        original: str,
        document: Document,
        markers: list[Marker],
        context: Context,
        facts_in: Callable[[str], list[bool]],
    ) -> None:
        self._facts_in = facts_in
        markers = [marker for marker in markers if marker.handle]
        parts = [marker for marker in markers if is_digest(marker.handle)]
        by_handle = {marker.handle: marker for marker in parts} if len(parts) < _MANY_MARKERS else {}
        whole = {handle for handle, marker in by_handle.items() if stands_for(marker, original)}
        scopes = _scopes([marker for marker in parts if marker.handle not in whole], document)
        unplaced = [each for each in parts if each.handle not in whole and each.handle not in scopes]
        # A run of lines cannot be guessed from its hash, but a retrieval may have shown it.
        shown = ((each, context.retrieved.get(each.handle)) for each in unplaced)
        runs = {marker.handle: text for marker, text in shown if text and stands_for(marker, text)}
        at = first_places(runs.values(), original)
        scopes |= {handle: [(at[text], at[text] + len(text))] for handle, text in runs.items() if text in at}
        self._unchecked: list[str] = []
        """What retrievals gave, where it is not simply the text that the marker stands for."""
        self._whole: dict[tuple[Reason, bool], _Cover] = {}
        covers: dict[Span, _Cover] = {}
        for marker in {marker.handle: marker for marker in reversed(markers)}.values():
            cover = self._cover(marker, original, marker.handle in scopes or marker.handle in whole, context)
            for scope in scopes.get(marker.handle, ()):
                covers[scope] = cover
            if marker.handle not in scopes:
                self._whole[cover[0], cover[2]] = cover
        self._scopes = sorted(covers, key=lambda scope: (scope[0], -scope[1]))
        self._starts = [start for start, _ in self._scopes]
        self._covers = [covers[scope] for scope in self._scopes]
        self._outer = _enclosing(self._scopes)
        self._retrieved = "\n".join(self._unchecked)
        self.has_offers = bool(self._whole or self._scopes)

    def offer(self, fact: int, spans: tuple[Span, ...]) -> tuple[Reason, Span] | None:
        """The best that any marker over a fact's places offers, and where that marker stands."""
        covers = list(self._whole.values())
        for start, end in spans if self._scopes else ():
            at = bisect_right(self._starts, start) - 1
            while at >= 0:
                if end <= self._scopes[at][1]:
                    covers.append(self._covers[at])
                at = self._outer[at]
        if not covers:
            return None
        if len(covers) == 1 and not covers[0][2]:
            return covers[0][:2]
        offers = [
            ("dangling" if to_check and not self._facts_in(self._retrieved)[fact] else reason, span)
            for reason, span, to_check in covers
        ]
        return min(offers, key=lambda offer: _BEST_FIRST.index(offer[0]))

    def _cover(self, marker: Marker, original: str, is_scoped: bool, context: Context) -> _Cover:
        span = (marker.start, marker.end)
        # Its handle and its tool are guesses, so only a text that came back settles an unknown marker.
        if marker.is_unknown and not (
            context.retrieved.get(marker.handle) and can_follow(marker, context.tools)
        ):
            return "unknown_marker", span, False
        if not can_follow(marker, context.tools):
            return "no_tool", span, False
        if marker.handle not in context.retrieved:
            return "claimed", span, False
        text = context.retrieved[marker.handle]
        if text is None:
            return "dangling", span, False
        if text == original or (is_scoped and stands_for(marker, text)):
            return "verified", span, False
        self._unchecked.append(text)
        return "verified", span, True


def unknown_styles(markers: list[Marker], facts: list[Fact]) -> list[str]:
    """The configuration for each unknown marker of a result, if any fact is lost for want of it."""
    styles = dict.fromkeys(marker.style for marker in markers if marker.is_unknown)
    if not styles or not any(fact.reason == "unknown_marker" for fact in facts):
        return []
    return [configuration(style) for style in islice(styles, _MANY_MARKERS)]


def _scopes(markers: list[Marker], document: Document) -> dict[str, list[Span]]:
    """By handle, the arrays and cells whose hash it is."""
    handles = {marker.handle.lower(): marker.handle for marker in markers}
    lengths = sorted({len(handle) for handle in handles})
    algorithms = sorted({algorithm for marker in markers for algorithm in marker.style.digests})
    found: dict[str, list[Span]] = {}
    for span, texts in _parts(document) if markers else ():
        full = [digest(algorithm, text) for text in texts for algorithm in algorithms]
        digests = {each[:length] for each in full for length in lengths}
        for each in sorted(digests & handles.keys()):
            found.setdefault(handles[each], []).append(span)
    return found


def _parts(document: Document) -> Iterator[tuple[Span, set[str]]]:
    for source, start, end in document.arrays:
        text = source.text[start:end]
        spellings = {_STRING_OR_SPACE.sub(r"\1", text)}
        if "\\" in text or "." in text:
            with contextlib.suppress(ValueError, RecursionError):
                spellings.add(json.dumps(json.loads(text), separators=(",", ":"), ensure_ascii=False))
        yield source.locate(start, end), spellings
    for page in document.pages[1:]:
        yield page.source.locate(0, len(page.source.text)), {page.source.text}
    for row in document.rows:
        for cell in row.cells:
            if len(cell.text) >= _SHORTEST_OFFLOADED and cell.role != "text":
                yield cell.span(), {cell.text}


def _enclosing(scopes: list[Span]) -> list[int]:
    """For each scope, the nearest one around it."""
    outer: list[int] = []
    stack: list[int] = []
    for index, (start, _) in enumerate(scopes):
        while stack and scopes[stack[-1]][1] <= start:
            stack.pop()
        outer.append(stack[-1] if stack else -1)
        stack.append(index)
    return outer
