"""Matches numbers: by value, by label, and by the row that they stand in."""

import functools
import re
from collections import deque
from collections.abc import Iterator
from itertools import chain, islice

from rapidfuzz.distance import Levenshtein

from headroom_probes.analyzer.facts.parsed import Side
from headroom_probes.analyzer.facts.values import Value
from headroom_probes.analyzer.formats.document import Cell, Path
from headroom_probes.analyzer.matching.labels import affinity, names, path_of, shares_a_label
from headroom_probes.analyzer.matching.reflow import match_reflowed
from headroom_probes.analyzer.matching.rows import Pair, Pairing, digits_of, labelled
from headroom_probes.analyzer.matching.slots import Slots, first_open
from headroom_probes.analyzer.matching.terms import key_words, name, neighbour, words

_TRIED = 12
_LARGEST_ALIGNMENT = 10**8
_SHORTEST_SERIES = 100
_UNITS_IN_KEYS = {"ns": "ns", "ms": "ms", "s": "s", "sec": "s", "second": "s", "byte": "B", "kb": "kB"}
_UNITS_IN_KEYS |= {"mb": "MB", "gb": "GB", "pct": "%", "percent": "%", "%": "%"}
_CLAUSE_END = re.compile(r"[;|)]|\. ")
_VERSION = re.compile(r"(?i)version$")
_EMPTY_CELL = re.compile(r"[,;|\t] *+(?=[,;|\t].*\w)")
_PADDED = re.compile(r"\+|0\d")


class NumberMatcher:
    def __init__(self, original: Side, compressed: Side, pairing: Pairing) -> None:
        self._original, self._compressed, self._pairing = original, compressed, pairing
        self._row = functools.lru_cache(64)(lambda index: Slots(original.numbers.get(index, [])))
        self._is_alike = functools.lru_cache(1)(self._is_same_row)
        self._misplaced: set[Value] = set()
        self._in_place_of: dict[Value, list[Value]] = {}
        """For a compressed number that matched nothing, the originals whose place it may have taken."""

    def match(self) -> None:
        pairs = [pair for pair in self._pairing.pairs if pair.numbers and pair.source >= 0]
        for pair in pairs:
            if not self._match_whole(pair) and not self._match_series(pair):
                self._match_by_names(pair)
                self._match_in_row(pair)
                self._match_units_in_keys(pair)
        match_reflowed(self._original, self._compressed)
        for pair in pairs:
            for new in pair.numbers:
                if not new.evidence and new not in self._misplaced:
                    self._match_elsewhere(new, pair)
        self._match_constants()

    def alterations(self) -> Iterator[tuple[Value, Value]]:
        """Each original number, and the compressed one that stands in its place."""
        row_of = self._compressed.row_of
        # A value that still stands in the row, with no label to match it by, was not replaced.
        loose = {
            (row_of(new), new.exact)
            for new in self._compressed.all_numbers()
            if not new.evidence and new not in self._in_place_of
        }
        for new, olds in self._in_place_of.items():
            vacant = [
                old
                for old in olds[: 20 * _TRIED]
                if not old.evidence and (row_of(new), old.exact) not in loose
            ]
            if new.evidence or not vacant:
                continue
            old = min(
                vacant, key=lambda each: Levenshtein.normalized_distance(each.exact[:60], new.exact[:60])
            )
            if len(vacant) == 1 or Levenshtein.normalized_distance(old.exact[:60], new.exact[:60]) <= 0.5:
                old.found(new, "altered")
                yield old, new

    def _keep(self, old: Value, new: Value) -> bool:
        if old.text != new.text and _is_misspelled(old, new):
            self._in_place_of[new] = [old]
            return False
        rows = (
            self._original.rows[self._original.row_of(old)],
            self._compressed.rows[self._compressed.row_of(new)],
        )
        if old.evidence:
            new.evidence = old.span
        else:
            old.found(
                new,
                "verbatim" if old.text == new.text and rows[0].layout == rows[1].layout else "reformatted",
            )
        return True

    def _match_whole(self, pair: Pair) -> bool:
        """The common case: the row has the same numbers under the same labels."""
        olds = self._original.numbers.get(pair.source, [])
        if len(olds) != len(pair.numbers) or pair.likeness < 1 or self._is_anonymous(pair):
            return False
        both = list(zip(olds, pair.numbers, strict=True))
        if any(
            (old.text, old.key, old.before, old.after, path_of(old))
            != (new.text, new.key, new.before, new.after, path_of(new))
            for old, new in both
        ):
            return False
        for old, new in both:
            if not new.evidence:
                self._keep(old, new)
        return True

    def _match_series(self, pair: Pair) -> bool:
        """In a long row of bare numbers only their order tells them apart. True if that settled them all."""
        olds = self._original.numbers.get(pair.source, [])
        if len(pair.numbers) < _SHORTEST_SERIES or pair.likeness < 0.5:
            return False
        if any(each.key or each.before or each.after for each in chain(olds[1:-1], pair.numbers[1:-1])):
            return False
        for new, old in _align(olds, pair.numbers).items():
            is_bare = not (old.key or old.before or old.after or new.key or new.before or new.after)
            if is_bare and old.text == new.text and not old.evidence and not new.evidence:
                self._keep(old, new)
        return all(new.evidence for new in pair.numbers)

    def _match_by_names(self, pair: Pair) -> None:
        """Where rows were joined, each number belongs to the row that is named last before it."""
        if len(pair.numbers) < 2 or pair.likeness > 0.9 or len(self._original.rows) < 2:
            return
        owners = {new: self._named_before(new) for new in pair.numbers if not new.evidence}
        if len(set(owners.values()) - {-1}) < 2:
            return
        for new, owner in owners.items():
            row = self._row(owner)
            olds = [each for label in names(new) for each in row.by_name.get(label, ())[:_TRIED]]
            olds = [old for old in dict.fromkeys(olds) if affinity(old, new)]
            if len(olds) == 1 and not (olds[0].exact == new.exact and self._keep(olds[0], new)):
                self._in_place_of[new] = olds
                self._misplaced.add(new)

    def _named_before(self, new: Value) -> int:
        """The one original row that has the last telling word of the number's clause, or -1."""
        if not (cell := new.cell):
            return -1
        *earlier, clause = _CLAUSE_END.split(cell.text[max(new.at - 100, 0) : new.at])
        for word in reversed(words(clause if earlier or new.at > 100 else f"{cell.key} {clause}")):
            rows = self._pairing.rows_with.get(word, [])
            if len(rows) == 1 and self._pairing.traits[rows[0]][word] > 2:
                return rows[0]
        return -1

    def _match_in_row(self, pair: Pair) -> None:
        if self._is_anonymous(pair):
            return
        row = self._row(pair.source)
        if row.by_cell:
            self._match_cells(pair, row)
        aligned: dict[Value, Value] | None = None
        for new in pair.numbers:
            if new.evidence or new in self._misplaced:
                continue
            key = name(new.key)
            if new.key and row.has_key(key):
                path = row.path_for(new, pair.cells, self._parents)
                if path is None:
                    continue
                slot = row.by_slot[key, path]
                is_list = slot[0].cell is not None and slot[0].cell.key == slot[0].key
                if is_list or len(slot) == 1:
                    old = row.in_slot(key, path, new.exact)
                    if old and not self._is_relabelled(old, new, pair):
                        self._keep(old, new)
                        continue
                    if not new.after and self._is_alike(pair):
                        self._in_place_of[new] = slot
                        continue
            if aligned is None:
                aligned = _align(row.numbers, pair.numbers)
            self._match_by_words(new, pair, row, aligned.get(new))

    def _match_cells(self, pair: Pair, row: Slots) -> None:
        """A cell that is the same under the same key keeps all the numbers in its text."""
        cells: dict[Cell, list[Value]] = {}
        for new in pair.numbers:
            if new.cell and new.cell.key and not new.evidence:
                cells.setdefault(new.cell, []).append(new)
        for cell, news in cells.items():
            same = row.by_cell.get((name(cell.key), cell.text), {})
            if news[0].key == cell.key and row.has_key(name(cell.key)):
                path = row.path_for(news[0], pair.cells, self._parents)
                twins = [each for each in islice(same, 20 * _TRIED) if each.path == path]
            else:
                twins = sorted(islice(same, 20 * _TRIED), key=lambda each: each.path[-1:] != cell.path[-1:])
            twin = next((each for each in twins if not same[each][0].evidence), None)
            if twin and len(same[twin]) == len(news):
                for old, new in zip(same.pop(twin), news, strict=True):
                    self._keep(old, new)

    def _match_by_words(self, new: Value, pair: Pair, row: Slots, opposite: Value | None) -> None:
        """Matches a number in running text, or one whose key the row does not have."""
        first_open(row.by_value.get(new.exact))
        nearby = [opposite] if opposite else []
        nearby += islice(row.by_value.get(new.exact, ()), _TRIED)
        nearby += (each for label in names(new) for each in row.by_name.get(label, ())[:_TRIED])
        equal = (each for each in nearby if each.exact == new.exact)
        old = max(equal, key=lambda each: (affinity(each, new), not each.evidence), default=None)
        rivals = [each for each in dict.fromkeys(nearby) if each.exact != new.exact]
        rival = max(rivals, key=lambda each: affinity(each, new), default=None)
        to_beat = affinity(rival, new) if rival else 0
        replaced = None
        if old and self._is_relabelled(old, new, pair):
            replaced = old
        elif old and self._is_best(old, new, pair, to_beat, is_in_place=old is opposite):
            self._keep(old, new)
        elif rival and (to_beat > 1 or (to_beat and sum(affinity(each, new) > 0 for each in rivals) == 1)):
            replaced = rival
        elif rival and rival is opposite:
            is_like = rival.exact.lstrip("-") == new.exact.lstrip("-") or (
                not (names(rival) or names(new)) and rival.text.isalnum() == new.text.isalnum()
            )
            replaced = rival if to_beat or is_like else None
        elif old and old.key and new.key and name(new.key) in self._known_keys:
            replaced = old
        if replaced and self._is_alike(pair):
            self._in_place_of[new] = [replaced]

    def _is_best(self, old: Value, new: Value, pair: Pair, to_beat: int, *, is_in_place: bool) -> bool:
        """Whether the label of `new` points to `old`, which has its value, before any number that has not."""
        score = affinity(old, new)
        if score != to_beat:
            return score > to_beat
        is_in_place = is_in_place or (old.cell is not None and old.cell.role == "item")
        if is_in_place and (score or self._needs_no_label(old, new, pair)):
            return True
        # The original may be a table that was not read as one.
        is_a_column = bool(new.key) and not old.key and name(new.key) not in self._known_keys
        return (
            not score
            and is_a_column
            and pair.likeness >= 0.5
            and self._header_words.issuperset(key_words(new.key))
        )

    def _is_same_row(self, pair: Pair) -> bool:
        """Whether the pair is alike enough, numbers aside, for a difference in numbers to be a change."""
        exacts = {each for new in pair.numbers for each in (new.exact, digits_of(new.exact))}
        exacts.update(word for new in pair.numbers if " " in new.text for word in words(new.text))
        others = {t: w for t, w in pair.traits.items() if t.rpartition("\t")[2] not in exacts}
        source = self._pairing.traits[pair.source]
        has_its_id = any(
            weight > 2 and "\t" in trait and self._pairing.rows_with.get(trait) == [pair.source]
            for trait, weight in pair.traits.items()
        )
        return pair.likeness >= 0.6 or has_its_id or self._pairing.share(others, source) >= 0.6

    def _is_relabelled(self, old: Value, new: Value, pair: Pair) -> bool:
        """Whether another word took the place of the one that said what is counted."""
        was, now = neighbour(old.after), neighbour(new.after)
        if not was or not now or was == now or was.startswith(now) or now.startswith(was):
            return False
        if now in self._row(pair.source).by_name and any(
            neighbour(each.after) == was for each in pair.numbers[:50]
        ):
            return True
        source = self._pairing.traits[pair.source]
        return (
            not {old.after.lower(), was} & pair.traits.keys() and not {new.after.lower(), now} & source.keys()
        )

    def _needs_no_label(self, old: Value, new: Value, pair: Pair) -> bool:
        source = self._original.rows[pair.source]
        if (
            old.key
            and source.header
            and len(source.line) < 5000
            and not new.key
            and not (source.after_gap and old.cell and old.cell.start >= source.after_gap)
        ):
            # The same cells in the same order under the same header, in a layout that no reader knows.
            line = self._compressed.rows[pair.row].line
            is_shifted = len(_EMPTY_CELL.findall(source.line)) > len(_EMPTY_CELL.findall(line[:5000]))
            is_same = words(source.line) == words(line) and not is_shifted
            return is_same and tuple(words(source.header.text)) in self._compressed_lines
        if old.key and (new.key or not all(word in pair.traits for word in words(old.key))):
            return False
        labels = [word.lower() for word in (old.before, old.after) if neighbour(word)]
        if not labels and not old.exact[-1].isdigit() and not names(new):
            return True  # Its unit is its label.
        return pair.likeness >= 0.5 and (not labels or any(word in pair.traits for word in labels))

    def _is_anonymous(self, pair: Pair) -> bool:
        """Whether a lone number lost the only words that told its row from others with the same label."""
        if len(pair.numbers) > 1 or not (label := pair.numbers[0].key):
            return False
        pairing = self._pairing
        if len(pairing.rows_with.get(name(label), ())) < 2:
            return False
        own = [t for t, weight in pairing.traits[pair.source].items() if weight > 2]
        return any(len(pairing.rows_with[trait]) == 1 for trait in own) and not any(
            trait in each.traits for each in pairing.by_source[pair.source][:50] for trait in own
        )

    def _match_elsewhere(self, new: Value, pair: Pair) -> None:
        """Matches a number from another row of the original, as where rows were joined."""
        pairing, candidates = self._pairing, self._by_value.get(new.exact)
        if not candidates:
            return
        above = set(self._original.ancestors(pair.source))
        has_a_place = any(not old.evidence for old in self._in_place_of.get(new, ())[:_TRIED])
        first_open(candidates)
        nearby = [first_open(self._row(index).by_value.get(new.exact)) for index in sorted(above)]
        for old in (*filter(None, nearby), *islice(candidates, _TRIED)):
            index = self._original.row_of(old)
            if index == pair.source or not shares_a_label(old, new):
                continue
            traits = pairing.traits[index]
            is_joined = len(traits) <= 200 and pairing.share(traits, pair.traits) >= (
                0.9 if has_a_place else 0.6
            )
            is_only = bool(old.key) and len(pairing.rows_with.get(name(old.key), ())) == 1
            if is_joined or (not has_a_place and (index in above or is_only)):
                was_open = not old.evidence
                if self._keep(old, new) and was_open:
                    return

    def _match_units_in_keys(self, pair: Pair) -> None:
        """`latency_ms: 35` is `latency: 35ms`."""
        news = {_with_unit(new): new for new in pair.numbers if new.key and not new.evidence}
        for old in self._original.numbers.get(pair.source, [])[: 20 * _TRIED] if news else ():
            new = None if old.evidence or not old.key else news.get(_with_unit(old))
            if new and new.exact != old.exact and path_of(old)[-1:] == path_of(new)[-1:]:
                self._keep(old, new)

    def _match_constants(self) -> None:
        """A field that is the same in every row may be stated once, apart from the rows."""
        stated = {labelled(new.key, new.exact): new for new in self._compressed.all_numbers() if new.key}
        keys_of = functools.cache(lambda index: {cell.key for cell in self._compressed.rows[index].cells})
        rows_with = self._pairing.rows_with
        for pair in self._pairing.pairs:
            if pair.likeness < 0.5 or not self._compressed.rows[pair.row].is_record:
                continue
            for old in self._original.numbers.get(pair.source, [])[: 20 * _TRIED]:
                trait = "" if old.evidence else labelled(old.key, old.exact)
                new = stated.get(trait)
                is_constant = new and len(rows_with[trait]) == len(rows_with[name(old.key)]) > 1
                if (
                    new
                    and is_constant
                    and keys_of(self._compressed.row_of(new)).isdisjoint(keys_of(pair.row))
                ):
                    old.reason, old.evidence = "reformatted", new.span

    @functools.cached_property
    def _header_words(self) -> set[str]:
        """The words on lines that have no numbers, as a table's header has none."""
        rows = enumerate(self._original.rows)
        lines = {
            row.line[:2000]
            for index, row in rows
            if not row.is_record and index not in self._original.numbers
        }
        return {word for line in lines for word in key_words(line)}

    @functools.cached_property
    def _parents(self) -> set[str]:
        return {
            part for path in {cell.path for row in self._original.rows for cell in row.cells} for part in path
        }

    @functools.cached_property
    def _known_keys(self) -> set[str]:
        return {name(number.key) for number in self._original.all_numbers() if number.key}

    @functools.cached_property
    def _by_value(self) -> dict[str, deque[Value]]:
        found: dict[str, deque[Value]] = {}
        for number in self._original.all_numbers():
            found.setdefault(number.exact, deque()).append(number)
        return found

    @functools.cached_property
    def _compressed_lines(self) -> set[tuple[str, ...]]:
        return {tuple(words(row.line)) for row in self._compressed.rows if row.line}


def _is_misspelled(old: Value, new: Value) -> bool:
    """Whether zeros or a plus came or went where they count: in a quoted string, or in a version."""
    if _VERSION.search(old.key or old.before) and "." in old.text and "." in new.text:
        return old.text.partition(".")[2] != new.text.partition(".")[2]
    if not (cell := old.cell) or not (_PADDED.match(old.text) or _PADDED.match(new.text)):
        return False
    around = cell.text[old.at - 1 : old.at] + cell.text[old.at + len(old.text) :][:1]
    return (cell.role == "string" and old.text == cell.text) or around in ('""', "''")


def _with_unit(number: Value) -> tuple[Path, str]:
    parts = key_words(number.key)
    if len(parts) > 1 and number.exact[-1].isdigit() and (unit := _UNITS_IN_KEYS.get(parts[-1])):
        return parts[:-1], number.exact + unit
    return parts, number.exact


def _column(number: Value) -> str:
    return name(number.cell.key) if number.cell else ""


def _align(olds: list[Value], news: list[Value]) -> dict[Value, Value]:
    """For each compressed number, the original that stands at the same place in the order."""
    if olds and all(each.cell and each.cell.key for each in (olds[0], olds[-1], news[0], news[-1])):
        olds, news = (sorted(each, key=_column) for each in (olds, news))
    is_shuffled = len(olds) == len(news) and sorted(n.exact for n in olds) == sorted(n.exact for n in news)
    if is_shuffled:
        return dict(zip(news, olds, strict=True))
    if len(olds) * len(news) > _LARGEST_ALIGNMENT or len(olds) > 200 * len(news) + 2000:
        return _align_ends(olds, news)
    opposite: dict[Value, Value] = {}
    for step in Levenshtein.opcodes([old.exact for old in olds], [new.exact for new in news]):
        if step.tag in ("equal", "replace"):
            opposite.update(
                zip(news[step.dest_start : step.dest_end], olds[step.src_start : step.src_end], strict=True)
            )
    return opposite


def _align_ends(olds: list[Value], news: list[Value]) -> dict[Value, Value]:
    """In linear time: the same ending is paired from the end, and the rest from the start."""
    was, now = [old.exact for old in olds], [new.exact for new in news]
    shorter = min(len(was), len(now))
    head = next((at for at in range(shorter) if was[at] != now[at]), shorter)
    tail = next((at for at in range(shorter - head) if was[~at] != now[~at]), shorter - head)
    opposite = dict(zip(news[: shorter - tail], olds, strict=False))
    opposite.update(zip(news[len(news) - tail :], olds[len(olds) - tail :], strict=True))
    return opposite
