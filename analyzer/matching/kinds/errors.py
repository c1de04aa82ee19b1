"""Matches errors. One is retained only if its whole message is."""

import functools
import re
from collections import Counter
from collections.abc import Iterable
from itertools import cycle, islice, pairwise

from headroom_probes.analyzer.facts.parsed import ParsedText
from headroom_probes.analyzer.facts.values import FoundFact, Value, grouped, path_of
from headroom_probes.analyzer.formats.document import Cell, Path
from headroom_probes.analyzer.matching.alignment import Alignment
from headroom_probes.analyzer.matching.distortions.messages import MESSAGE_WORD, changed_message
from headroom_probes.analyzer.matching.distortions.success import false_successes
from headroom_probes.analyzer.matching.kinds.kind import Kind
from headroom_probes.analyzer.matching.limits import LONGEST_LINE, MOST_CELLS
from headroom_probes.analyzer.matching.matches import Findings, Match, Matches, is_altered, is_kept
from headroom_probes.analyzer.matching.nearby.places import place_in
from headroom_probes.analyzer.matching.nearby.rewritten import match_rewritten
from headroom_probes.analyzer.matching.numbers.inside import match_inside_errors
from headroom_probes.analyzer.matching.rows import RowPair
from headroom_probes.analyzer.matching.terms import name, words
from headroom_probes.analyzer.model.verdicts import Distortion, Span

_LEAD_IN = re.compile(r": | - |\] ")
_PYTEST_MARK = re.compile(r"^E ++")
_RULES = ("___", "===", "---", "!!!")
"""Around a title, they are layout."""
_OUTCOME = re.compile(
    r"""(?x) (?P<word>FAIL|FAILED|ERROR) :?\ (?P<test>\S++(?:\ \(\S++)?) (?P<why>\ -\ .*)?
    | (?:test\ )? (?P<first>\S++(?:\ \(\S++)?) \ (?:\.\.\.\ )? (?P<last>FAILED|FAIL|ERROR)
      (?:\ ++\[[\ \d]++%\])?"""
).fullmatch
_FAILED_TEST = re.compile(r"\[?(?:FAIL|FAILED|[✗✘✕❌])[\]:]? ++(\S++)").match
_SPELLING = re.compile(rf"\w++ | [&*] | (?<!\S)-++(?=\w) | {MESSAGE_WORD.pattern}", re.VERBOSE)
_IS_A_LABEL = re.compile(r"[A-Z]{3,}|Err(?:or)?|Fatal|Fail(?:ed|ure)?|Critical|Line|Column|Code").fullmatch
_IS_SUCCESS = re.compile(
    r"(?i)0|2\d\d|ok|true|false|pass(?:ed)?|success(?:ful)?|succeeded|completed?|running|healthy|info"
).fullmatch
_LONGEST_LEAD_IN = 400
"""What stands before a message, such as a test's path and name, takes at most this many characters."""
_MOST_ROWS, _MOST_HEADING_CELLS = 8, 20
"""An error is seldom spread over more rows than this, or stands under a wider heading."""
_SIMILAR_BUT_FOR_STATE = 0.4
"""Less than `SIMILAR`, since the changed state itself counts against the row."""


def _match_messages(_: list[FoundFact], alignment: Alignment, matches: Matches) -> Findings:
    """Finds each message in the compressed text, but not inside a longer one, nor inside a kept line.

    `Error: disk is full`
    `{"log": "Error: disk is full"}`
    """
    errors, text, lines = alignment.original.errors, alignment.expanded.text, alignment.lines
    if all(error in matches for error in errors):
        return
    # For each offset, a small number that tells which message or line it is part of. 0: none.
    taken_by, numbers = bytearray(len(text) + 1), cycle(range(1, 256))

    def take(spans: Iterable[Span]) -> None:
        for start, end in spans:
            taken_by[start:end] = bytes([next(numbers)]) * (end - start)

    done = {error.exact for error in errors if error in matches}
    take(matches[error].evidence for error in errors if error in matches)
    take(map(lines.span, lines.kept.values()))
    for error in sorted(errors, key=lambda each: -len(each.exact)):
        if error.key or error.exact in done:
            continue
        done.add(error.exact)
        found = alignment.phrases.find(error.text)
        if not found and ": " in error.text:
            found = alignment.phrases.find(_PYTEST_MARK.sub("", error.text))
        if not found and error.text.startswith(_RULES):
            found = alignment.phrases.find(error.text.strip("_=-! "))
        if spans := [(start, end) for start, end in found if not 0 != taken_by[start] == taken_by[end - 1]]:
            take(spans)
            # A phrase is found without the quotes at its ends.
            is_same = error.text in text[max(spans[0][0] - 2, 0) : spans[0][1] + 2]
            yield Match(error, "verbatim" if is_same else "reformatted", spans[0])


def _match_rewritten(facts: list[FoundFact], alignment: Alignment, matches: Matches) -> Findings:
    missing = [places[0] for _, places in facts if not any(error in matches for error in places)]
    return match_rewritten(missing, missing, alignment, matches)


def _match_in_rows(_: list[FoundFact], alignment: Alignment, matches: Matches) -> Findings:
    """Finds, in the rows that came from its own, an error that was taken apart into cells or changed.

    `ERROR db: connection refused`
    `level,service,message` / `ERROR,db,connection refused`
    """
    original, compressed = alignment.original, alignment.compressed
    kept = {error.exact for error in original.errors if error in matches and not error.key}
    used = sorted(matches[error].evidence for error in original.errors if error in matches)
    fields = functools.lru_cache(16)(_fields)
    by_text = functools.lru_cache(16)(lambda row: _by_cell_text(alignment.rows.by_origin[row]))
    for error in original.errors:
        if error in matches or (not error.key and error.exact in kept):
            continue
        row = original.row_of(error)
        pairs = alignment.rows.by_origin.get(row, [])[:_MOST_ROWS]
        if error.key:
            # A list of states may have become a row for each. Only the row with this state is the error's.
            if len(pairs) > 1 and _is_listed(error, original):
                pairs = by_text(row).get(error.text, [])
            # So may a mapping from names to records. Only the row with its name is the error's.
            elif len(pairs) > 1 and (path := path_of(error)):
                pairs = by_text(row).get(path[-1], pairs)[:_MOST_ROWS]
            for pair in pairs:
                if error not in matches:
                    yield from _match_field(error, pair, fields(pair), compressed)
        elif whole := next((pair for pair in pairs if _is_made_of(error, pair, compressed, matches)), None):
            starts, ends = zip(*(cell.span() for cell in whole.cells), strict=True)
            yield Match(error, "reformatted", (min(starts), max(ends)))
        else:
            for pair in sorted(pairs, key=lambda pair: -len(pair.features)):
                if error not in matches:
                    yield from changed_message(error, pair, used)


def _match_tails(_: list[FoundFact], alignment: Alignment, matches: Matches) -> Findings:
    """A message also stands whole at the end of a longer error, as in a test runner's summary.

    `KeyError: 'id'` / `FAILED test_a - KeyError: 'id'`
    `FAILED test_a - KeyError: 'id'`: both are retained.
    """
    tails: dict[str, Span] = {}
    for error in alignment.original.errors:
        if is_kept(error, matches):
            for lead in _LEAD_IN.finditer(error.exact, 0, _LONGEST_LEAD_IN):
                tails.setdefault(error.exact[lead.end() :], matches[error].evidence)
    for error in alignment.original.errors:
        if error not in matches and not error.key and (span := tails.get(_PYTEST_MARK.sub("", error.exact))):
            yield Match(error, "reformatted" if _PYTEST_MARK.match(error.exact) else "verbatim", span)


def _match_failed_tests(_: list[FoundFact], alignment: Alignment, matches: Matches) -> Findings:
    """A line that says only that a test failed is retained in another that says so.

    `test_a FAILED [ 50%]` / `FAILED test_a - KeyError`
    `FAILED test_a - KeyError`: both are retained.
    """
    outcomes = [(error, found) for error in alignment.original.errors if (found := _OUTCOME(error.text))]
    said = {_test_of(found): matches[error].evidence for error, found in outcomes if is_kept(error, matches)}
    failed = functools.cache(lambda: _named_as_failed(alignment.compressed) if alignment.lines.new else {})
    # A short name says which test it was only if no other test has it.
    short = Counter(test.split()[0] for test, _ in {_test_of(found) for _, found in outcomes})
    for error, found in outcomes:
        if not is_kept(error, matches) and not found["why"]:
            test, is_an_error = _test_of(found)
            first, whole = test.partition(" ")[::2]
            names = () if is_an_error else (whole.strip("()"), first if short[first] == 1 else "")
            again = None if error in matches else said.get((test, is_an_error))
            if span := again or next(filter(None, map(failed().get, names)), None):
                yield Match(error, "reformatted", span)


def _named_as_failed(compressed: ParsedText) -> dict[str, Span]:
    """The fields of a list of `failures`, and the names right after a word or sign of failure."""
    found = {}
    for cell in (cell for row in compressed.rows for cell in row.cells if cell.text):
        if "fail" in map(name, (*cell.path[-1:], cell.key)):
            found[cell.text] = cell.span()
        elif test := _FAILED_TEST(cell.text):
            found[test[1]] = cell.span()
    return found


def _test_of(outcome: re.Match[str]) -> tuple[str, bool]:
    return outcome["test"] or outcome["first"], "ERROR" in (outcome["word"], outcome["last"])


def _is_listed(error: Value, parsed: ParsedText) -> bool:
    cells = parsed.rows[parsed.row_of(error)].cells
    listed = (cell for cell in cells if cell.key == error.key and cell.path == path_of(error))
    return len(list(islice(listed, 2))) == 2


def _by_cell_text(pairs: list[RowPair]) -> dict[str, list[RowPair]]:
    """By the text of each cell, and by the key that they stand under."""
    found: dict[str, list[RowPair]] = {}
    for pair in pairs:
        for cell in pair.cells:
            found.setdefault(cell.text, []).append(pair)
        for key in pair.cells[0].path[-1:]:
            found.setdefault(key, []).append(pair)
    return found


def _fields(pair: RowPair) -> dict[Path, list[Cell]]:
    """A row's cells by key, and by key with the one above it."""
    found: dict[Path, list[Cell]] = {}
    for cell in pair.cells:
        found.setdefault((name(cell.key),), []).append(cell)
        found.setdefault((*cell.path[-1:], "", name(cell.key)), []).append(cell)
    return found


def _cells_above(pair: RowPair, compressed: ParsedText, levels: int) -> list[Cell]:
    rows = (compressed.rows[index] for index in compressed.ancestors(pair.row, levels))
    return [cell for row in rows for cell in row.cells[:_MOST_HEADING_CELLS]]


def _match_field(
    error: Value, pair: RowPair, fields: dict[Path, list[Cell]], compressed: ParsedText
) -> Findings:
    """An error such as `status: failed` is retained under its key, or in the text of its row or heading."""
    key, wanted, parent = name(error.key), words(error.text), path_of(error)[-1:]
    same_key = fields.get((*parent, "", key)) or fields.get((key,), [])
    if len(same_key) > 1:
        # Others with this key belong to other parents, unless they are items of one list.
        same_key = [cell for cell in same_key[:MOST_CELLS] if cell.path[-1:] in ((), parent)]
    others = [] if (key,) in fields else pair.cells[:MOST_CELLS] + _cells_above(pair, compressed, 1)
    says_it_alone = any(map(str.isalpha, error.text)) and error.text.lower() not in ("true", "false")
    phrase = " ".join(wanted if says_it_alone else words(error.key) + wanted)
    for cell in same_key or others:
        said = words(cell.text[:LONGEST_LINE])
        is_its_field = said == wanted and (says_it_alone or name(cell.key) == key)
        if is_its_field if cell.key else f" {phrase} " in f" {' '.join(said)} ":
            yield Match(error, "verbatim" if cell.text == error.text else "reformatted", cell.span())
            return
    now = same_key[0].text if len(same_key) == 1 else ""
    is_false_as_a_digit = (error.text.lower(), now) == ("false", "0")
    if now and pair.similarity >= _SIMILAR_BUT_FOR_STATE and _IS_SUCCESS(now) and not is_false_as_a_digit:
        yield Match(error, "altered", same_key[0].span())
        yield Distortion("false_success", same_key[0].text, (same_key[0].span(),), error.text)


def _is_made_of(error: Value, pair: RowPair, compressed: ParsedText, matches: Matches) -> bool:
    """Whether the message can be put together from whole cells, keys and headings of the row."""
    is_too_large = len(pair.cells) > MOST_CELLS or len(error.text) > LONGEST_LINE
    if is_too_large or any(is_altered(number, matches) for number in pair.numbers):
        return False
    above = _cells_above(pair, compressed, 2)
    cells = pair.cells + above
    texts = [text for cell in cells for text in (cell.text, cell.folder, cell.key, *cell.path[-1:])]
    texts += [cell.text.split(" ")[0].rstrip(":") for cell in above]
    pieces = [piece for text in texts if (piece := _spelling(text[:LONGEST_LINE]))]
    wanted, reached = _spelling(error.text), {0}
    place, neighbours = tuple(place_in(pair.cells)), set(pairwise(wanted))
    if place[::-1] in neighbours and place not in neighbours:
        return False  # Its line and its column changed places.
    for at in range(len(wanted)):
        if at in reached:
            reached.update(at + len(piece) for piece in pieces if wanted[at : at + len(piece)] == piece)
    is_one_text = len(pair.cells) == 1 and not pair.cells[0].key and not above
    return len(wanted) in reached and len(wanted) > 0 and not is_one_text


def _spelling(text: str) -> list[str]:
    """A message without what only separates its parts. A level may change case; a name may not."""
    return [word.lower() if _IS_A_LABEL(word) else word for word in _SPELLING.findall(text)]


_PASSES = (_match_messages, _match_rewritten, _match_in_rows, false_successes)
_LAST_PASSES = (_match_tails, _match_failed_tests, match_inside_errors)
KIND = Kind(lambda parsed, _: grouped("errors", parsed.errors), _PASSES, _LAST_PASSES, is_copied=False)
