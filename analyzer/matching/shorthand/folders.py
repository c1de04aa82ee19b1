"""Puts the working folder back in front of paths that were made relative to it."""

import re
from collections.abc import Iterator

from headroom_probes.analyzer.matching.limits import MOST_CELLS
from headroom_probes.analyzer.matching.shorthand.original import Original
from headroom_probes.records.text.source import Edit

_STEP = r"[\w@+-]*+(?:\.[\w@+-]++)*+(?<![/\s])"
_ABSOLUTE = re.compile(rf"/(?<![\w./~:@+-]/){_STEP}(?:/{_STEP})++")
_RELATIVE = re.compile(rf"(?<![\w./~@+\\…$-])(?:\./)?(?=[\w@.])({_STEP}(?:/{_STEP})*+)(/?)")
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

    File names alone do not show it, unless the original names the folder or has a path in both forms.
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
    said = [each for each in said if each[1] not in relative]
    # A folder by itself is a heading, which says where the files under it are.
    if not said or any(each[2] for each in said):
        return
    lost = [_lost_folders(short, by_name) for short in {each[1] for each in said}]
    if len(folders := set.intersection(*lost)) != 1 or _IS_INSTALLED((folder := folders.pop()) + "/"):
        return
    if _IS_A_HOME(folder):
        return
    is_known = folder in paths or any(f"{folder}/{short}" in paths for short in relative)
    is_the_only = all(f"{path}/".startswith(f"{folder}/") or _IS_INSTALLED(path) for path in paths)
    if is_the_only and (is_known or any("/" in each[1] for each in said)):
        yield from ((*each.span(), f"{folder}/{each[1]}") for each in said)


def _lost_folders(short: str, by_name: dict[str, list[str]]) -> set[str]:
    paths = by_name[short.rpartition("/")[2]][:MOST_CELLS]
    return {path.removesuffix(f"/{short}") for path in paths if path.endswith(f"/{short}")} - {""}
