"""Recognises a text that is still in a code after all the shorthand that we can read was written out.

Its facts may well be there, so they are neither lost nor retained. A placeholder such as `<n>` is no code:
it is the same for every value, and nothing says what it stands for.
"""

import re
from collections import Counter

from headroom_probes.analyzer.matching.shorthand.definitions import EQUALS, possible_legends
from headroom_probes.analyzer.matching.shorthand.original import Original
from headroom_probes.analyzer.matching.shorthand.templates import SLOT

_TOKEN = re.compile(
    r"""(?x) (?P<opens> [$@\#%&^~\\]{1,2}+ [{\[<]? | [<{] [$@\#%&^~]? | \[ [$@\#%&^~] | \[\[ | [§¤†‡¶µ⟨⟦«‹] )
             (?P<name> [A-Za-z]{0,2}+\d{1,4}+ | [A-Za-z]{1,2}+ ) (?![^\W_])
             (?P<closes> [$@\#%§}\]>⟩⟧»›]{0,2}+ )
           | (?<![^\x00-\x7f]) (?: [^\W\x00-\u036f] | [\ue000-\uf8ff] ) (?![^\x00-\x7f])
           | [\x01-\x06\x0e-\x1a]"""
)
"""A short name in signs, or a lone letter of another script, a private character or a control character."""
_IS_A_PLACEHOLDER = re.compile(r"[<{%][A-Za-z]++[>}]?").fullmatch
_AT_MOST_A_COUNT = re.compile(r"\W*+(?:x?\d++x?\W*+)?").fullmatch
_FEWEST_DEFINED, _FEWEST_UNDEFINED = 2, 5
"""Different tokens. A few may be a compressor's signs for kinds of lines."""
_FEWEST_USES = 6
_LEAST_SHARE = 0.25
"""Of the characters on new lines, the share on lines that have such a token."""
_MOST_TOKENS = 100
"""Each is searched for in both texts."""
_EXAMPLES = 3


def unread_code(original: str, new_lines: list[str]) -> str:
    """What shows that the lines which match nothing are in a code, or nothing if they are not."""
    if tokens := _defined_and_used(original, new_lines):
        seen = "defines and uses short names"
    elif tokens := _repeated(original, new_lines):
        seen = "is full of short tokens"
    else:
        return ""
    examples = ", ".join(token if token.isprintable() else ascii(token) for token in tokens[:_EXAMPLES])
    return f"it {seen} that the original lacks ({examples}), in a code that could not be read"


def _defined_and_used(original: str, lines: list[str]) -> list[str]:
    text = "\n".join(lines)
    said = {entry.start: entry for legend in possible_legends(Original(""), text) for entry in legend}
    # A label such as `L10:` or `E1=` is followed by something else each time.
    times = Counter(entry.alias for entry in said.values() if entry.sign in EQUALS)
    named = [
        entry
        for entry in said.values()
        if entry.sign in EQUALS
        and times[entry.alias] == 1
        and not (entry.alias.isascii() and entry.alias.isalpha())
        and not (entry.sign == ":" and not _TOKEN.fullmatch(entry.alias))
    ][:_MOST_TOKENS]
    # A template that is named without its values has lost them.
    names = [
        each.alias for each in named if not SLOT.search(each.meaning) or _is_given_values(each.alias, text)
    ]
    return _in_use(original, lines, names, _FEWEST_DEFINED)


def _repeated(original: str, lines: list[str]) -> list[str]:
    """Tokens of one spelling. Their numbers count up, as line numbers and amounts do not."""
    spellings: dict[tuple[str, str], Counter[str]] = {}
    for found in _TOKEN.finditer("\n".join(lines)):
        if not _IS_A_PLACEHOLDER(found[0]):
            spellings.setdefault((found["opens"], found["closes"]), Counter())[found[0]] += 1
    for tokens in spellings.values():
        repeated = [token for token, times in tokens.most_common() if times > 1]
        numbers = {int(digits) for token in tokens for digits in re.findall(r"[0-9]+", token)}
        counts_up = max(numbers, default=0) <= 2 * len(tokens)
        if counts_up and (used := _in_use(original, lines, repeated, _FEWEST_UNDEFINED)):
            return used
    return []


def _is_given_values(name: str, text: str) -> bool:
    """Whether more than a count follows it anywhere but in its definition."""
    rests = re.findall(rf"{re.escape(name)}(?!\w)(.*)", text)
    return sum(not _AT_MOST_A_COUNT(rest) for rest in rests) > 1


def _in_use(original: str, lines: list[str], tokens: list[str], fewest: int) -> list[str]:
    """The tokens that are new and repeated, if there are enough of them on enough of the lines."""
    if len(tokens) < fewest:
        return []
    new = [token for token in tokens[:_MOST_TOKENS] if token not in original]
    if len(new) < fewest:
        return []
    pattern = re.compile(
        "|".join(re.escape(token) + r"(?!\d)" for token in sorted(new, key=len, reverse=True))
    )
    on_lines = [(len(line), pattern.findall(line)) for line in lines]
    times = Counter(token for _, found in on_lines for token in found)
    used = [token for token in new if times[token] > 1]
    is_plain = len(used) >= fewest and times.total() - len(times) >= _FEWEST_USES
    coded = sum(length for length, found in on_lines if found)
    return used if is_plain and coded >= _LEAST_SHARE * sum(map(len, lines)) else []
