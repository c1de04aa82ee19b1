"""Puts the working folder back in front of paths that were made relative to it."""

import re
from collections.abc import Iterator
from itertools import chain

from headroom_probes.analyzer.matching.limits import LONGEST_CONTEXT, MOST_CELLS
from headroom_probes.analyzer.matching.shorthand.original import Original
from headroom_probes.records.text.source import Edit

_STEP = r"[\w@+-]*+(?:\.[\w@+-]++)*+(?<![/\s])"
_HERE = r"(?:(?:\.|[<$]\{?(?i:cwd|pwd|root|repo|project)[>}]?)/)"
_ABSOLUTE = re.compile(rf"/(?<![\w./~:@+-]/){_STEP}(?:/{_STEP})++")
_RELATIVE = re.compile(rf"(?<![\w./~@+\\…$>}}-]){_HERE}?(?=[\w@.])({_STEP}(?:/{_STEP})*+)(/?)")
_IS_INSTALLED = re.compile(
    r"^/(?:usr(?!/src/)|etc|var|lib\w*+|opt|s?bin|proc|sys|dev)/|/(?:\.|(?:site|dist)-packages/|node_modules/)"
).search
"""Nobody works in such a folder, so a path that lost it no longer leads to its file."""
_IS_A_HOME = re.compile(r"/root|/(?:home|Users)(?:/[^/]++)?").fullmatch
"""A path from there needs its `~`."""


def restore_working_folder(original: Original, compressed: str) -> Iterator[Edit]:
    """All shortened paths must have lost the same folder, and something must show that it is the working one.

    `/home/ana/shop/web/cart.js:3` / `/home/ana/shop/tax.js:9`
    `web/cart.js:3` / `tax.js:9`

    It shows if the original names the folder or has a path in both forms. So it does if all its files are in
    that folder, and more than their bare names is left of several.
    """
    paths = set(_ABSOLUTE.findall(original.text))
    by_name: dict[str, list[str]] = {}
    for path in sorted(paths):
        if "." in (name := path.rpartition("/")[2]):
            by_name.setdefault(name, []).append(path)
    if not by_name:
        return
    said = [
        each for each in _RELATIVE.finditer(compressed) if each[2] or each[1].rpartition("/")[2] in by_name
    ]
    relative = {each[1] for each in _RELATIVE.finditer(original.text)} if said else set()
    # A folder by itself is a heading, which says where the files under it are.
    if any(each[2] and each[1] not in relative for each in said):
        return
    said = [
        each
        for each in said
        if not each[2] and (each[1] not in relative or _was_whole(each, original, by_name))
    ]
    lost = [_lost_folders(short, by_name) for short in {each[1] for each in said}]
    if not lost or len(folders := set.intersection(*lost)) != 1:
        return
    folder = folders.pop()
    if _IS_INSTALLED(f"{folder}/") or _IS_A_HOME(folder):
        return
    is_known = folder in paths or any(f"{folder}/{short}" in paths for short in relative)
    files = chain.from_iterable(by_name.values())
    is_the_only = all(file.startswith(f"{folder}/") or _IS_INSTALLED(file) for file in files)
    # Any end of a single path would pass for the rest of a working folder.
    is_shown = len(lost) > 1 or any(each[0] != each[1] for each in said)
    if is_known or (is_the_only and is_shown and any("/" in each[0] for each in said)):
        yield from ((*each.span(), f"{folder}/{each[1]}") for each in said)


def _was_whole(short: re.Match[str], original: Original, by_name: dict[str, list[str]]) -> bool:
    """The original has this path in both forms, so only the rest of its line tells which one this was."""
    text, (start, end) = short.string, short.span()
    before = text[max(start - LONGEST_CONTEXT, 0) : start].rpartition("\n")[2]
    after = text[end : end + LONGEST_CONTEXT].partition("\n")[0]
    wholes = (f"{before}{folder}/{short[1]}{after}" for folder in _lost_folders(short[1], by_name))
    return not original.has_line(before + short[0] + after) and any(map(original.has_line, wholes))


def _lost_folders(short: str, by_name: dict[str, list[str]]) -> set[str]:
    paths = by_name[short.rpartition("/")[2]][:MOST_CELLS]
    return {path.removesuffix(f"/{short}") for path in paths if path.endswith(f"/{short}")} - {""}
