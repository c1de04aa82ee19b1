"""Looks again at kept lines. They were compared without their spacing and last comma, which code needs."""

import re

from headroom_probes.analyzer.facts.values import FoundFact, Value
from headroom_probes.analyzer.facts.wording import is_code
from headroom_probes.analyzer.matching.alignment import Alignment
from headroom_probes.analyzer.matching.lines import KeptLines
from headroom_probes.analyzer.matching.matches import Findings, Match, Matches, is_altered

_INDENT = re.compile(r"(?:[ ]*+(\d++)[\t→]|[-+])?((?:[ \t]|\\t)*+)")
_OPENS_A_BLOCK = re.compile(r"(?:async )?(?:def|class|if|elif|else|for|while|with|try|except|finally)\b.*:$")
_SENTENCE = re.compile(r"^[A-Za-z]++(?:,? [A-Za-z]++){4}")
_CLOSES = tuple(")]}")


def check_kept_lines(facts: list[FoundFact], alignment: Alignment, matches: Matches) -> Findings:
    """A line of code is altered if it lost its comma, or the indentation that put it in its block.

    `if ready:` / `    start()`
    `if ready:` / `start()`
    """
    lines = alignment.lines
    before, after = lines.before, lines.after
    respaced = {old for old, new in lines.kept.items() if before.raw[old] != after.raw[new]}
    if alignment.only_deleted and not respaced and not alignment.expanded.repeats:
        return
    moved = _moved_to_another_block(lines) if respaced else set()
    for _, places in facts:
        if not places[0].cell:
            continue
        for old in places:
            line = before.at(old.span[0])
            if line in respaced and not is_altered(old, matches):
                if (line in moved and not _is_prose(old)) or _lost_its_comma(old, lines, line):
                    yield Match(old, "altered", lines.span(lines.kept[line]))
                elif old not in matches and line in before.stamps:
                    yield Match(old, "reformatted", lines.span(lines.kept[line]))
        # One of several equal lines was changed, which the others do not make good.
        if len(places) > 1 and (changed := next((old for old in places if is_altered(old, matches)), None)):
            yield from (Match(old, "altered", matches[changed].evidence) for old in places)


def _is_prose(old: Value) -> bool:
    """A comment or a sentence of a docstring says the same at any depth."""
    text = old.exact.lstrip("\0:→+- \t")
    return old.kind == "line" and (
        text.startswith("# ") or (bool(_SENTENCE.search(text)) and not is_code(text))
    )


def _lost_its_comma(old: Value, lines: KeptLines, line: int) -> bool:
    """A comma before a closing bracket says nothing."""
    if old.kind != "line" or not old.text.endswith(",") or not is_code(old.exact):
        return False
    new = lines.kept[line]
    is_last = "".join(lines.after.keys[new + 1 : new + 2]).startswith(_CLOSES)
    return not lines.after.raw[new].rstrip().removesuffix("\\r").endswith(",") and not is_last


def _moved_to_another_block(lines: KeptLines) -> set[int]:
    """The kept lines of Python that are now inside a block that they were outside of, or the reverse."""
    moved: set[int] = set()
    blocks: list[tuple[int, int]] = []
    for old, new in sorted(lines.kept.items()):
        was, now = _depths(lines.before.raw[old], lines.after.raw[new])
        while blocks and was <= blocks[-1][0]:
            if now > blocks.pop()[1]:
                moved.add(old)
        if blocks and now <= blocks[-1][1]:
            moved.add(old)
        if _OPENS_A_BLOCK.match(lines.before.keys[old].lstrip("0123456789→+- ")):
            blocks.append((was, now))
    return moved


def _depths(old: str, new: str) -> tuple[int, int]:
    """The indentation of both, after a line number. The tab behind that may have become spaces."""
    was, now = _INDENT.match(old), _INDENT.match(new)
    assert was and now
    if was[1] and not now[1]:
        code = new.lstrip().removeprefix(was[1])
        return len(was[2]), len(code) - len(code.lstrip())
    return len(was[2]), len(now[2])
