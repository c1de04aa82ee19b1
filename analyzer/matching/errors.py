"""Matches errors. One is retained only if its whole message is."""

import functools
import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import cycle, pairwise

from rapidfuzz.distance import Indel

from headroom_probes.analyzer.facts.parsed import Side
from headroom_probes.analyzer.facts.values import Value
from headroom_probes.analyzer.formats.document import Cell, Path
from headroom_probes.analyzer.matching.labels import path_of
from headroom_probes.analyzer.matching.phrases import Phrases
from headroom_probes.analyzer.matching.rows import Pair, Pairing
from headroom_probes.analyzer.matching.terms import name, words
from headroom_probes.analyzer.model.verdicts import Distortion, Span

_LEAD_IN = re.compile(r": | - |\] ")
# Chinese and Japanese have no spaces. An operator, or a sign in quotes, says as much as a word.
_WORD = re.compile(
    r"""[\u3040-\u9fff] | [^\W_\u3040-\u9fff]++ (?:'t)? | [!<>=]= | (?<=\ )[<>+*](?=\ )
    | (?<=[`'‘]) (?<!\w.) [^\w\s`'"]{1,3} (?=[`'’])""",
    re.VERBOSE,
)
_SPELLING = re.compile(rf"\w++ | [&*] | (?<!\S)-++(?=\w) | {_WORD.pattern}", re.VERBOSE)
_IS_A_LABEL = re.compile(r"[A-Z]{3,}|Err(?:or)?|Fatal|Fail(?:ed|ure)?|Critical|Line|Column|Code").fullmatch
_NEGATIONS = re.compile(
    r"not|no|never|cannot|\w+n't|without|unable|none|neither|nor|!="
    r"|nicht|kein\w{0,2}|ne?|pas|aucune?|non|não|niet|nie|не|нет|[不没未无]"
).fullmatch
_IS_WELL = re.compile(
    r"(?i)0|2\d\d|ok|true|false|pass(?:ed)?|success(?:ful)?|succeeded|completed?|running|healthy|info"
).fullmatch
_LONGEST_COMPARED = 2000


def match_tails(errors: list[Value]) -> None:
    """A message also stands whole at the end of a longer line, as in a test runner's summary."""
    tails: dict[str, Span] = {}
    for error in errors:
        if error.evidence and error.reason != "altered":
            for lead in _LEAD_IN.finditer(error.exact, 0, 400):
                tails.setdefault(error.exact[lead.end() :], error.evidence)
    for error in errors:
        if not error.evidence and not error.key and error.exact in tails:
            error.reason, error.evidence = "verbatim", tails[error.exact]


def match_messages(errors: list[Value], phrases: Phrases, text: str, others: list[Span]) -> None:
    """Finds each message in the compressed text, but not inside a longer one, nor in the `others`."""
    # For each offset, a small number that tells which message or line holds it.
    holders, numbers = bytearray(len(text) + 1), cycle(range(1, 256))
    done = {error.exact for error in errors if error.evidence}
    for start, end in (*(error.evidence for error in errors if error.evidence), *others):
        holders[start:end] = bytes([next(numbers)]) * (end - start)
    for error in sorted(errors, key=lambda each: -len(each.exact)):
        if error.key or error.exact in done:
            continue
        done.add(error.exact)
        spans = [(a, b) for a, b in phrases.find(error.text) if not 0 != holders[a] == holders[b - 1]]
        for start, end in spans:
            holders[start:end] = bytes([next(numbers)]) * (end - start)
        if spans:
            start, end = error.evidence = spans[0]
            error.reason = "verbatim" if error.text in text[max(start - 2, 0) : end + 2] else "reformatted"


def match_in_rows(original: Side, compressed: Side, pairing: Pairing) -> Iterator[Distortion]:
    """Finds the errors that were taken apart into cells, and those that were changed."""
    kept = {error.exact for error in original.errors if error.evidence and not error.key}
    used = sorted(error.evidence for error in original.errors if error.evidence)
    fields = functools.lru_cache(16)(_fields)
    for error in original.errors:
        if error.evidence or (not error.key and error.exact in kept):
            continue
        pairs = pairing.by_source.get(original.row_of(error), [])[:8]
        if error.key:
            # A list of states may have become a row for each, and then the row with this state is its own.
            if len(pairs) > 1 and _is_listed(error, original):
                pairs = [pair for pair in pairs if any(cell.text == error.text for cell in pair.cells[:200])]
            for pair in pairs:
                if not error.evidence:
                    yield from _match_field(error, pair, fields(pair), compressed)
        elif whole := next((pair for pair in pairs if _is_made_of(error, pair, compressed)), None):
            error.reason, error.evidence = "reformatted", _span_of(whole.cells)
        else:
            for pair in sorted(pairs, key=lambda pair: -len(pair.traits)):
                if not error.evidence:
                    yield from _match_changed(error, pair, used)


def _is_listed(error: Value, side: Side) -> bool:
    cells = side.rows[side.row_of(error)].cells[:200]
    return sum(cell.key == error.key and cell.path == path_of(error) for cell in cells) > 1


def _fields(pair: Pair) -> dict[Path, list[Cell]]:
    """A row's cells by key, and by key with the one above it."""
    found: dict[Path, list[Cell]] = {}
    for cell in pair.cells:
        found.setdefault((name(cell.key),), []).append(cell)
        found.setdefault((*cell.path[-1:], "", name(cell.key)), []).append(cell)
    return found


def _match_field(
    error: Value, pair: Pair, fields: dict[Path, list[Cell]], compressed: Side
) -> Iterator[Distortion]:
    key, wanted = name(error.key), words(error.text)
    same_key = fields.get((*path_of(error)[-1:], "", key)) or fields.get((key,), [])
    if len(same_key) > 1:
        # Others with this key belong to other parents, unless they are items of one list.
        same_key = [cell for cell in same_key[:200] if cell.path[-1:] in ((), path_of(error)[-1:])]
    above = [
        cell for index in compressed.ancestors(pair.row, 1) for cell in compressed.rows[index].cells[:20]
    ]
    says_it_alone = any(map(str.isalpha, error.text)) and error.text.lower() not in ("true", "false")
    for cell in same_key or (() if (key,) in fields else (*pair.cells[:200], *above)):
        said = words(cell.text[:_LONGEST_COMPARED])
        if cell.key:
            is_there = said == wanted and (says_it_alone or name(cell.key) == key)
        else:
            is_there = (
                f" {' '.join(wanted if says_it_alone else words(error.key) + wanted)} "
                in f" {' '.join(said)} "
            )
        if is_there:
            error.reason, error.evidence = (
                "verbatim" if cell.text == error.text else "reformatted",
                cell.span(),
            )
            return
    if len(same_key) == 1 and pair.likeness >= 0.4 and _IS_WELL(same_key[0].text):
        error.reason, error.evidence = "altered", same_key[0].span()
        yield Distortion("false_success", same_key[0].text, (error.evidence,), error.text)


def _is_made_of(error: Value, pair: Pair, compressed: Side) -> bool:
    """Whether the message can be put together from whole cells, keys and headings of the row."""
    above = [
        cell for index in compressed.ancestors(pair.row, 2) for cell in compressed.rows[index].cells[:20]
    ]
    if len(pair.cells) > 200 or len(error.text) > _LONGEST_COMPARED:
        return False
    texts = [
        text for cell in (*pair.cells, *above) for text in (cell.text, cell.folder, cell.key, *cell.path[-1:])
    ]
    texts += [cell.text.split(" ")[0].rstrip(":") for cell in above]
    if any(number.reason == "altered" for number in pair.numbers):
        return False
    pieces = [piece for text in texts if (piece := _spelling(text[:_LONGEST_COMPARED]))]
    wanted = _spelling(error.text)
    reached = {0}
    for at in range(len(wanted)):
        if at in reached:
            reached.update(at + len(piece) for piece in pieces if wanted[at : at + len(piece)] == piece)
    is_one_text = len(pair.cells) == 1 and not pair.cells[0].key and not above
    return len(wanted) in reached and len(wanted) > 0 and not is_one_text


def _spelling(text: str) -> list[str]:
    """A message without what only separates its parts. A level may change case; a name may not."""
    return [word.lower() if _IS_A_LABEL(word) else word for word in _SPELLING.findall(text)]


def _match_changed(error: Value, pair: Pair, used: list[Span]) -> Iterator[Distortion]:
    """What is left of a message that was cut short or reworded."""
    old = _WORD.findall(error.text[:_LONGEST_COMPARED].lower())
    said = {cell: f"{cell.key} {cell.text}"[:_LONGEST_COMPARED].strip() for cell in pair.cells[:200]}
    cell = max(said, key=lambda each: len(set(old).intersection(_WORD.findall(said[each].lower()))))
    text = cell.text[:_LONGEST_COMPARED]
    new = _WORD.findall((text if error.cell else said[cell]).lower())
    steps = Indel.opcodes(old, new)
    equal = [step for step in steps if step.tag == "equal"]
    shared = sum(step.src_end - step.src_start for step in equal)
    span = cell.span()
    at = bisect_right(used, (span[1], 0)) - 1
    if (
        not equal
        or shared < min(2, len(old) - 1)
        or 2 * shared < min(len(old), len(new))
        or (at >= 0 and used[at][1] > span[0])
    ):
        return
    error.reason, error.evidence = "altered", span
    # Only what lies between the kept words can change what they say. A lost tail states nothing new.
    is_cut = "…" in text or "..." in text
    for left, right in pairwise(equal):
        gone, added = old[left.src_end : right.src_start], new[left.dest_end : right.dest_start]
        is_negated = sum(map(bool, map(_NEGATIONS, gone))) != sum(map(bool, map(_NEGATIONS, added)))
        is_reworded = (
            len(gone) == len(added) == 1 and not gone[0].startswith(added[0]) and not added[0].isdigit()
        )
        if (is_negated and len(gone) <= 4 and not (is_cut and len(gone) > 1)) or (
            is_reworded and 4 * shared >= 3 * len(old)
        ):
            yield Distortion("altered", text, (span,), error.text[:_LONGEST_COMPARED])
            return
    is_another_type = old[0] != new[0] and all(w.endswith(("error", "exception")) for w in (old[0], new[0]))
    is_reordered = old != new and old[0] == new[0] and sorted(old) == sorted(new)
    if (
        is_reordered
        or (is_another_type and old[1:] == new[1:] and not old[0].endswith(new[0]))
        or (
            shared == len(old) - 1 == len(new) - 1 >= 3
            and old[-1] != new[-1]
            and not (is_cut or old[-1].startswith(new[-1]) or new[-1].isdigit())
        )
    ):
        yield Distortion("altered", text, (span,), error.text[:_LONGEST_COMPARED])


def _span_of(cells: list[Cell]) -> Span:
    spans = [cell.span() for cell in cells]
    return min(start for start, _ in spans), max(end for _, end in spans)
