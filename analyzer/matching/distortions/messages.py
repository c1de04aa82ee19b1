"""Compares an error message with what is left of it, after it was cut short or reworded."""

import re
from bisect import bisect_right
from itertools import pairwise

from rapidfuzz.distance import Indel

from headroom_probes.analyzer.facts.values import Value
from headroom_probes.analyzer.facts.wording import FILLERS
from headroom_probes.analyzer.matching.distortions.synonyms import is_synonym
from headroom_probes.analyzer.matching.limits import LARGEST_ALIGNMENT, LONGEST_LINE, MOST_CELLS, TooMuchWork
from headroom_probes.analyzer.matching.matches import Findings, Match
from headroom_probes.analyzer.matching.rows import RowPair
from headroom_probes.analyzer.model.verdicts import Distortion, Span

# Chinese and Japanese have no spaces. An operator, or a sign in quotes, says as much as a word.
MESSAGE_WORD = re.compile(
    r"""[\u3040-\u9fff] | [^\W_\u3040-\u9fff]++ (?:'t)? | [!<>=]= | (?<=\ )[<>+*](?=\ )
    | (?<=[`'‘]) (?<!\w.) [^\w\s`'"]{1,3} (?=[`'’])""",
    re.VERBOSE,
)
_NEGATIONS = re.compile(
    r"not|no|never|cannot|\w+n't|without|unable|neither|nor|!="
    r"|nicht|kein\w{0,2}|ne?|pas|aucune?|non|não|niet|nie|не|нет|[不没未无]"
).fullmatch
_LONGEST_NEGATION = 4
"""In words. A longer gap with a "not" in it is a dropped clause, which reverses nothing."""
_MOST_SPREAD = 2
"""What is left of one message stands within this many times its length."""
_MOSTLY_KEPT, _FEWEST_KEPT = 0.75, 3
"""The share and number of words that must be the same for one other word to be a change, not a paraphrase."""


def changed_message(error: Value, pair: RowPair, used: list[Span]) -> Findings:
    """An altered message is also a distortion if it now says something else. `used` spans are other errors'.

    `Error: user is not allowed to write`
    `Error: user is allowed to write`
    """
    # A cell may hold a whole log, of which only about the message's length is compared.
    before, reach = error.text, len(error.text) + LONGEST_LINE
    old = MESSAGE_WORD.findall(before.lower())
    said = {cell: f"{cell.key} {cell.text}"[:reach].strip() for cell in pair.cells[:MOST_CELLS]}
    cell = max(said, key=lambda each: len(set(old).intersection(MESSAGE_WORD.findall(said[each].lower()))))
    text, span = cell.text[:reach], cell.span()
    new = MESSAGE_WORD.findall((text if error.cell else said[cell]).lower())
    if len(old) * len(new) > LARGEST_ALIGNMENT:
        raise TooMuchWork(f"an error message of {len(old):,} words was changed")
    equal = [step for step in Indel.opcodes(old, new) if step.tag == "equal"]
    shared = sum(step.src_end - step.src_start for step in equal)
    at = bisect_right(used, (span[1], 0)) - 1
    is_used = at >= 0 and used[at][1] > span[0]
    # It is the same message if two words are left, and half of the shorter text.
    if not equal or is_used or shared < min(2, len(old) - 1) or 2 * shared < min(len(old), len(new)):
        return
    yield Match(error, "altered", span)
    if equal[-1].dest_end - equal[0].dest_start > _MOST_SPREAD * len(old):
        return  # Its words were picked from several messages that were joined.
    is_cut = "…" in text or "..." in text
    # Only what lies between the kept words can change what they say. A lost tail states nothing new.
    gaps = [(old[a.src_end : b.src_start], new[a.dest_end : b.dest_start]) for a, b in pairwise(equal)]
    is_negated = any(_is_negated(*gap, is_cut=is_cut) for gap in gaps)
    is_reworded = shared >= _MOSTLY_KEPT * len(old) and any(_is_replaced(*gap) for gap in gaps)
    lost_one_word = _FEWEST_KEPT <= shared == len(old) - 1 == len(new) - 1
    ends_otherwise = lost_one_word and equal[-1].src_end == equal[-1].dest_end == shared
    ends_otherwise = ends_otherwise and _is_replaced(old[-1:], new[-1:])
    is_reordered = old != new and old[0] == new[0] and sorted(old) == sorted(new)
    if is_negated or is_reworded or (ends_otherwise and not is_cut) or is_reordered or _is_retyped(old, new):
        yield Distortion("altered", text, (span,), before)


def _is_negated(gone: list[str], added: list[str], *, is_cut: bool) -> bool:
    was, now = (sum(1 for word in each if _NEGATIONS(word)) for each in (gone, added))
    # A negation that went with its verb, as in `cannot find name`, leaves no opposite claim.
    has_its_verb = was <= now or _NEGATIONS([word for word in gone if word not in FILLERS][-1])
    return was != now and bool(has_its_verb) and len(gone) <= (1 if is_cut else _LONGEST_NEGATION)


def _is_replaced(gone: list[str], added: list[str]) -> bool:
    """Whether one word became another, which is neither a synonym nor a number."""
    is_one_word = len(gone) == len(added) == 1 and gone != added
    return is_one_word and not is_synonym(gone[0], added[0]) and not added[0][0].isdigit()


def _is_retyped(old: list[str], new: list[str]) -> bool:
    """Whether only the type of an exception changed, as from `KeyError` to `TypeError`."""
    are_types = all(word.endswith(("error", "exception")) for word in (old[0], new[0]))
    return are_types and old[1:] == new[1:] and not old[0].endswith(new[0])
