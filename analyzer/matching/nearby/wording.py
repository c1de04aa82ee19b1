"""Matches an error or a line of prose that was only put in fewer letters."""

import functools
import re
from collections.abc import Iterable

from headroom_probes.analyzer.facts.values import Value
from headroom_probes.analyzer.facts.wording import FILLERS, NEGATIONS, NO_CODE, is_code, uncontracted
from headroom_probes.analyzer.formats.document import Cell
from headroom_probes.analyzer.matching.alignment import Alignment
from headroom_probes.analyzer.matching.limits import LONGEST_LINE, MOST_CANDIDATES, MOST_CELLS
from headroom_probes.analyzer.matching.matches import Findings, Match, Matches

_TOKEN = re.compile(
    r"""(?x) (?<![^\s(]) (?P<word> w/o?(?!\S) | b/c | [A-Za-z][a-z]*+ ) (?![^\s),:;.]|[.:]\S)
    | (?<!\w) [bfr]{0,2} (?: `[^`]{1,200}` | "[^"]{1,200}" | '[^']{1,200}' )
    | (?:(?<!\w)-++)?\w++ | [=!<>]= | [<>&*+/%$^~@|=…] | \.\.\."""
)
"""Only a plain word may be shortened: not quoted text, a name, a number or an operator."""
_NEEDLESS_WORDS = "a an the this that is are was were be been will has have please"
_NEEDLESS = frozenset(_NEEDLESS_WORDS.split())
"""An error needs its other small words: a lock on a table is no lock table."""
_SIGNS = {"&": "and", "+": "and", "w/": "with", "w/o": "without", "b/c": "because", "bc": "because"}
_HAS_A_VOWEL = re.compile(r"[aeiou]").search
_USUAL_STARTS = """abbr addr admin agg alloc alt app approx arch arg attr auth avail bin buf calc cert char
    col comm comp compat cond conf config conn const coord corp cred curr decl def del dep desc dest dev
    diag dict diff dir dist doc dup elem enum env eq err esp eval exec exp expr ext fam freq func gen id
    ident impl inc incl info init int lang len lib loc max mem min misc mod nav net num obj op opt org orig
    param perf perm pos pref prev proc prod prog proj prop proto pub rec ref reg rel repo repr req res resp
    ret rev sec seq sig spec stat str struct sub sync sys tech temp util val var ver vol vuln warn"""
_IS_A_USUAL_START = frozenset(_USUAL_STARTS.split()).__contains__
"""Any other start of a word may be a word of its own: `can` of `cannot`, `note` of `notebook`."""
_FEWEST_LETTERS_SAVED = 2
_FEWEST_WORDS = 3
"""With fewer, the rest of the line does not tell what a short form stands for."""

type _Token = tuple[str, bool]
"""Its text, and whether it is a plain word."""


def match_shortened(olds: Iterable[Value], alignment: Alignment, matches: Matches) -> Findings:
    """Its row says the same in the same order, but for articles, capitals and abbreviations.

    `Error: The connection to the database was refused`
    `err: conn to db refused`
    """
    original, compressed = alignment.original, alignment.compressed
    lines = functools.cache(lambda: _by_content(alignment))
    for old in olds:
        if old in matches or old.key:
            continue
        # Rows that are much alike may have been paired wrongly, so the same words are looked for first.
        same = lines().get(_content(old.text), []) if old.kind == "error" else []
        if same and is_short_for(alignment.lines.after.keys[same[-1]], old):
            yield Match(old, "reformatted", alignment.lines.span(same.pop()))
            continue
        rows = original.rows_within(old.span)[:1] or [original.row_of(old)]
        for pair in alignment.rows.by_origin.get(rows[0], [])[:MOST_CANDIDATES]:
            cell = pair.cells[-1]
            if own := next((each for each in pair.cells[:MOST_CELLS] if _is_its_field(each, old)), None):
                yield Match(old, "reformatted", own.span())
                break
            if is_short_for(compressed.rows[pair.row].line or f"{cell.key}: {cell.text}", old):
                yield Match(old, "reformatted", (pair.cells[0].span()[0], cell.span()[1]))
                break


def _by_content(alignment: Alignment) -> dict[tuple[str, ...], list[int]]:
    """The new lines, last first."""
    found: dict[tuple[str, ...], list[int]] = {}
    for line in reversed(alignment.lines.new):
        found.setdefault(_content(alignment.lines.after.keys[line]), []).append(line)
    return found


def _content(text: str) -> tuple[str, ...]:
    return tuple(token for token, _ in _tokens(text[:LONGEST_LINE]) if token not in _NEEDLESS)


def _is_its_field(cell: Cell, old: Value) -> bool:
    return bool(cell.key and old.cell and old.cell.key == cell.key) and is_short_for(cell.text, old)


def _tokens(text: str) -> list[_Token]:
    found = _TOKEN.finditer(uncontracted(text))
    return [(each[0].lower(), True) if each["word"] else (each[0], False) for each in found]


def is_short_for(line: str, old: Value) -> bool:
    """Code is never: each of its words counts as it is."""
    if max(len(line), len(old.text)) > LONGEST_LINE or old.text.count(" ") < _FEWEST_WORDS:
        return False
    if "assert " in old.text or is_code(NO_CODE.sub("", old.text)):
        return False
    needless = _NEEDLESS if old.kind == "error" else FILLERS
    wanted, said = _tokens(old.text), _tokens(line)
    # From the end, since a timestamp or a bullet may stand before it.
    for at, token in enumerate(reversed(wanted)):
        if said and (said[-1][0] == token[0] or (token[1] and _abbreviates(said[-1], token[0]))):
            said.pop()
        elif not (at and token[1] and token[0] in needless):
            return False
    return not any(is_a_word for _, is_a_word in said)


def _abbreviates(token: _Token, word: str) -> bool:
    """By a usual sign, a usual start of the word, or its first letter and some consonants."""
    short, is_a_word = token
    if short in _SIGNS:
        return _SIGNS[short] == word
    if not is_a_word or not 1 < len(short) <= len(word) - _FEWEST_LETTERS_SAVED or short[0] != word[0]:
        return False
    if short in NEGATIONS or short in FILLERS or word in NEGATIONS:
        return False
    if word.startswith(short) or (word.endswith("s") and word.startswith(short.removesuffix("s"))):
        is_usual = _IS_A_USUAL_START(short) or _IS_A_USUAL_START(short.removesuffix("s"))
        return is_usual and not word.endswith("less")
    letters = iter(word)
    return not _HAS_A_VOWEL(short[1:]) and all(letter in letters for letter in short)
