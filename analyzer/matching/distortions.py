"""Decides which changed and unmatched values of the compressed text state something false."""

import functools
import re
from collections.abc import Iterator

from headroom_probes.analyzer.facts.parsed import Side
from headroom_probes.analyzer.facts.values import Value
from headroom_probes.analyzer.formats.document import Cell
from headroom_probes.analyzer.matching.artifacts import is_cut_from, near_misses
from headroom_probes.analyzer.matching.notices import Shown
from headroom_probes.analyzer.matching.rows import Pairing
from headroom_probes.analyzer.matching.terms import name
from headroom_probes.analyzer.model.verdicts import Distortion, Span

_DIGITS = re.compile(r"\d++(?:\.\d++)?")
_OFFSET = re.compile(r":\d\d[.\d]*+[+-](?!00:?00)\d\d:?\d\d$")
_ABOUT_COMPRESSION = re.compile(
    r"(?i)\b(?:omitted|truncated|elided|hidden|clipped|compress(?:ed|ion)|showing|not shown|tokens? saved)\b"
)
_PIECE = re.compile(r"[^\W_]++")
_COUNTING_KEY = re.compile(
    r"(?i)count|total|len|size|^n$|^num|rows|lines|items|files|matches|shown|kept|omitted|dropped|more"
)
_WORD = re.compile(r"[A-Za-z][\w.-]{1,80}").fullmatch
_SAYS_NOTHING = frozenset(
    [
        "str",
        "string",
        "int",
        "integer",
        "float",
        "number",
        "bool",
        "boolean",
        "null",
        "none",
        "nil",
        "nan",
        "object",
        "array",
        "list",
        "dict",
        "any",
        "redacted",
    ]
)
_SYNONYMS = {"yes": "true", "no": "false", "on": "true", "off": "false"}


class Distortions:
    def __init__(self, original: Side, compressed: Side, shown: Shown) -> None:
        self._original, self._compressed, self._shown = original, compressed, shown
        self._searches = 0

    def of_number(self, old: Value, new: Value) -> Iterator[Distortion]:
        """A timestamp that lost a part says less, and nothing false."""
        is_stamp = ":" in old.text or old.text.count("-") > 1
        is_part = is_stamp and new.text != old.text and new.exact.rstrip("z") in old.exact
        is_another_zone = new.exact.endswith("z") and _OFFSET.search(old.exact)
        if is_another_zone or not is_part:
            before = (
                f"{old.key or old.before} {old.text} {old.after}".strip()
                if old.text == new.text
                else old.text
            )
            yield Distortion("altered", new.text, (new.span,), before)

    def of_artifacts(self) -> Iterator[Distortion]:
        for old, new in near_misses(self._original, self._compressed):
            exact = new.exact.strip(".")
            if old and is_cut_from(old.exact, exact):
                rest = old.exact.removeprefix(exact)
                if rest[:1] in ("/", "\\") and rest != old.exact and new.kind == "path":
                    continue
                if not old.evidence:
                    old.found(new, "altered")
                    if rest != old.exact and new.kind in ("path", "url"):
                        yield Distortion("altered", new.text, (new.span,), old.text)
            elif self._is_in_original(new) and not self._is_misfiled(new):
                continue
            elif old:
                if not old.evidence:
                    old.found(new, "altered")
                yield Distortion("altered", new.text, (new.span,), old.text)
            elif not (
                new.cell and new.cell.folder and self._pieces.issuperset(_PIECE.findall(new.text.lower()))
            ):
                yield Distortion("invented", new.text, (new.span,))

    def of_other_numbers(self) -> Iterator[Distortion]:
        """The numbers that the original has nowhere."""
        most = max(
            sum(len(row.cells) for row in self._original.rows), self._original.document.text.count("\n") + 1
        )
        for new in self._compressed.all_numbers():
            if new.evidence or new.exact in self._exacts:
                continue
            digits = _DIGITS.findall(new.text)
            if all(each in self._digits for each in digits):
                continue
            if new.cell and self._is_a_notice(new.cell.text[max(new.at - 60, 0) : new.at + 60]):
                continue
            # A compressor may count what it was given.
            count = new.exact.removesuffix("x")
            is_count = count.isdecimal() and len(count) < 10 and int(count) <= most
            if not (
                is_count
                and (
                    not new.key
                    or new.after
                    or _COUNTING_KEY.search(new.key)
                    or name(new.key) not in self._keys
                )
            ):
                yield Distortion("invented", new.text, (new.span,))

    def of_errors(self) -> Iterator[Distortion]:
        """Failures that are reported, in new words, of an original that has none."""
        for error in () if self._original.errors else self._compressed.errors:
            said = [piece for piece in _PIECE.findall(error.text.lower()) if piece.isalpha()]
            if len(said) > 2 and 3 * sum(piece in self._pieces for piece in said) < len(said):
                yield Distortion("invented", error.text, (error.span,))

    def of_fields(self, pairing: Pairing) -> Iterator[Distortion]:
        """Names, states and artifacts that are not the ones that their row had under that key."""
        fields = functools.lru_cache(64)(lambda index: _single_fields(self._original.rows[index].cells))
        for pair in pairing.pairs:
            if pair.source < 0 or not 0.5 <= pair.likeness < 1 or len(pairing.by_source[pair.source]) > 1:
                continue
            olds, news = fields(pair.source), _single_fields(pair.cells)
            both = [(olds[slot], new) for slot, new in news.items() if slot in olds]
            changed = [(old, new) for old, new in both if _is_another_word(old.text, new.text)]
            if 2 * len(changed) <= len(both):
                for old, new in changed:
                    yield Distortion("altered", new.text, (new.span(),), old.text)

    def is_cut_off(self, span: Span) -> bool:
        """Whether a stretch is part of a piece of the original that ends or starts at a visible cut."""
        text = self._shown.text[span[0] : span[1]]
        piece = max(text.split("..."), key=len) if "..." in text else self._shown.piece_at_a_cut(span)
        if not piece:
            return False
        # Each search reads the whole original, and a text with this many cuts was clipped line by line.
        self._searches += 1
        return self._searches > 200 or any(piece in each for each in self._texts)

    def _is_a_notice(self, text: str) -> bool:
        """Whether a compressor speaks of its own work, in words that no marker style knows."""
        return any(word.lower() not in self._pieces for word in _ABOUT_COMPRESSION.findall(text))

    def _is_misfiled(self, new: Value) -> bool:
        """Whether a name stands under a real folder of the original that did not hold it."""
        folder, _, file = new.exact.rpartition("/")
        return (
            bool(new.cell and new.cell.folder)
            and ("folder", folder) in self._path_parts
            and ("file", file) in self._path_parts
        )

    @functools.cached_property
    def _path_parts(self) -> set[tuple[str, str]]:
        paths = [old.exact.rpartition("/") for old in self._original.artifacts if old.kind == "path"]
        return {part for folder, _, file in paths if folder for part in (("folder", folder), ("file", file))}

    def _is_in_original(self, new: Value) -> bool:
        """Whether the original has the token too, though it was not read as an artifact there."""
        return new.text in self._runs or new.text.rstrip("/") in self._runs

    @functools.cached_property
    def _runs(self) -> set[str]:
        found: set[str] = set()
        for text in self._texts:
            for run in set(re.findall(r"[\w./\\@+~%$:*?=&#-]++", text)):
                found.update(
                    (run, run.rstrip(".:/")),
                    re.split("[:=]", run),
                    re.split(r"[/\\:=]", run),
                    _PIECE.findall(run),
                )
        return found

    @functools.cached_property
    def _texts(self) -> list[str]:
        document = self._original.document
        decoded = {id(cell.source): cell.source for row in document.rows for cell in row.cells}
        decoded.update((id(page.source), page.source) for page in document.pages)
        return [source.text for source in decoded.values()]

    @functools.cached_property
    def _pieces(self) -> set[str]:
        return {piece for text in self._texts for piece in _PIECE.findall(text.lower())}

    @functools.cached_property
    def _digits(self) -> set[str]:
        found = {each for text in self._texts for each in _DIGITS.findall(text)}
        return found | {part for each in found if "." in each for part in each.split(".")}

    @functools.cached_property
    def _exacts(self) -> set[str]:
        return {old.exact for old in self._original.all_numbers()}

    @functools.cached_property
    def _keys(self) -> set[str]:
        return {name(old.key) for old in self._original.all_numbers()}


def _single_fields(cells: list[Cell]) -> dict[tuple[str, ...], Cell]:
    found: dict[tuple[str, ...], Cell | None] = {}
    for cell in cells:
        if cell.key and cell.role in ("field", "string"):
            slot = (*cell.path[-1:], cell.key)
            found[slot] = None if slot in found else cell
    return {slot: cell for slot, cell in found.items() if cell}


def _is_another_word(old: str, new: str) -> bool:
    if old == new or not _WORD(old) or not _WORD(new):
        return False
    old, new = (_SYNONYMS.get(word.lower(), word.lower()) for word in (old, new))
    letters = iter(old)
    is_shortened = all(letter in letters for letter in new.rstrip("."))
    return not is_shortened and new not in _SAYS_NOTHING and old not in _SAYS_NOTHING


def merged(distortions: list[Distortion], widest: int) -> list[Distortion]:
    """One distortion for each place, and one for each statement. The first given for a place wins."""
    places: dict[Span, Distortion] = {}
    for each in distortions:
        places.setdefault(each.spans[0], each)
    spans: dict[tuple[str, str, str], list[Span]] = {}
    first: dict[tuple[str, str, str], Distortion] = {}
    for (start, end), each in sorted(places.items()):
        key = (each.kind, each.text, each.before)
        first.setdefault(key, each)
        spans.setdefault(key, []).append((start, min(end, start + widest)))
    return [
        Distortion(each.kind, each.text[:widest], tuple(spans[key]), each.before[:widest])
        for key, each in first.items()
    ]
