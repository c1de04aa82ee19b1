"""Matches paths, URLs, hashes and UUIDs. Each is the whole token, wherever it stands."""

import functools
import re
from bisect import bisect_left

from headroom_probes.analyzer.facts.artifacts import exact_path
from headroom_probes.analyzer.facts.values import FoundFact, Value, grouped
from headroom_probes.analyzer.matching.alignment import Alignment
from headroom_probes.analyzer.matching.distortions.artifacts import changed_artifacts
from headroom_probes.analyzer.matching.kinds.kind import Kind
from headroom_probes.analyzer.matching.limits import LONGEST_CONTEXT
from headroom_probes.analyzer.matching.matches import Findings, Match, Matches, both, is_kept
from headroom_probes.analyzer.matching.nearby.paths import match_near_folder

_SHORT_HASH = re.compile(r"(?<![0-9A-Za-z])[0-9a-f]{7,39}+(?![0-9A-Za-z])")
_CHECKSUM = re.compile(
    r"(?i)sha-?1|sum\b|digest|etag|fingerprint|thumbprint|token|secret|[0-9a-f]{40} [ *]\S+$"
)
_BRACES = re.compile(r"(?<![\w./@~-])([\w./@~-]{1,400}+)(?<=/)\{([\w./@, -]++)\}([\w./-]{0,400}+)")
_HOME = re.compile(r"/(?:root|(?:home|Users)/[^/]++)(?=/)")
_COMMIT_LENGTH, _HASHES_TRIED = 40, 4
"""A git commit's length, and enough sorted hashes to tell whether a short one is ambiguous."""

type _Known = dict[str, Value]
"""The original's artifacts by exact form. Only the first place of each is matched."""


def _match(_: list[FoundFact], alignment: Alignment, matches: Matches) -> Findings:
    known = {old.exact: old for old in reversed(alignment.original.artifacts)}
    steps = (_check_folders, _match_tokens, _match_cells, _match_braces, match_near_folder, _match_folders)
    for step in (*steps, _match_commits):
        yield from step(known, alignment, matches)


def _check_folders(known: _Known, alignment: Alignment, matches: Matches) -> Findings:
    """A kept line of a listing names another file once it stands under another folder.

    `billing/` / `tax.py` / `search/` / `rank.py`
    `billing/` / `search/` / `tax.py` / `rank.py`
    """
    news = {new.span: new for new in alignment.compressed.artifacts}
    for old in known.values():
        if old in matches and old.cell and old.cell.folder and (new := news.get(matches[old].evidence)):
            was, now = (each.exact.replace("\\", "/").split("/")[-2:-1] for each in (old, new))
            if was and now and was != now:
                yield Match(old, "altered", new.span)


def _match_tokens(known: _Known, alignment: Alignment, matches: Matches) -> Findings:
    """An artifact is retained as itself, or as a name under the folder that was last given.

    `src/app/main.py`
    `src/app/` / `main.py`
    """

    def keep(exact: str, new: Value) -> tuple[Match, ...]:
        if not (old := known.get(exact)):
            return ()
        found = both(old, new, "verbatim" if old.text == new.text else "reformatted")
        return found[1:] if old in matches else found

    @functools.cache
    def homes() -> set[str]:
        """`~` stands for a home folder only where there is no other."""
        return {home[0] for exact in known if (home := _HOME.match(exact))}

    is_a_diff = functools.cache(lambda: "diff --git a/" in alignment.original.text)
    folder: Value | None = None
    for new in sorted(alignment.compressed.artifacts, key=lambda value: value.span):
        found = keep(new.exact, new)
        if not found and new.kind == "url":
            found = keep(new.exact.partition(",")[0], new)
        if not found and new.exact.startswith("~/") and len(homes()) == 1:
            found = keep(min(homes()) + new.exact[1:], new)
        if not found and new.exact.startswith(("a/", "b/")) and is_a_diff():
            found = keep(new.exact[2:], new)
        if not found and new.kind == "path":
            if new.cell and new.cell.folder:
                found = keep(exact_path(new.text), new)
            if not found and folder:
                separator = "\\" if "\\" in folder.exact else "/"
                found = keep(f"{folder.exact}{separator}{exact_path(new.text)}", new)
                if found and folder not in matches:
                    yield Match(folder, "reformatted", found[-1].evidence)
        yield from found
        may_be_a_folder = new.kind == "path" and "." not in new.text.rpartition("/")[2][1:]
        if may_be_a_folder and (new.text[-1] in "/\\" or new not in matches):
            folder = new


def _match_cells(known: _Known, alignment: Alignment, matches: Matches) -> Findings:
    """A cell may hold a name that no longer looks like a path, or whose folder has become its key.

    `docs/api/intro`
    `{"docs/api": ["intro"]}`
    """
    for cell in (cell for row in alignment.compressed.rows for cell in row.cells if not cell.folder):
        folders = [each for each in (*cell.path[-1:], cell.key) if "/" in each or "." in cell.text]
        for exact in (cell.text, *(f"{folder.rstrip('/')}/{cell.text}" for folder in folders)):
            if exact in known and known[exact] not in matches:
                yield Match(known[exact], "reformatted", cell.span())


def _match_braces(known: _Known, alignment: Alignment, matches: Matches) -> Findings:
    """Braces name several files, as they do in a shell.

    `src/a.py` / `src/b.py`
    `src/{a,b}.py`
    """
    source = alignment.compressed.document.pages[0].source
    for group in _BRACES.finditer(source.text) if "/{" in source.text else ():
        for item in group[2].split(","):
            if (old := known.get(exact_path(group[1] + item.strip() + group[3]))) and old not in matches:
                yield Match(old, "reformatted", source.locate(*group.span()))


def _match_folders(known: _Known, alignment: Alignment, matches: Matches) -> Findings:
    """A folder that only headed its files is still there in their full paths.

    `src/` / `main.py`
    `src/main.py`
    """
    for old in alignment.original.artifacts:
        if is_kept(old, matches) and old.cell and old.cell.folder:
            folder = exact_path(old.cell.folder)
            while folder in known and known[folder] not in matches:
                yield Match(known[folder], "reformatted", matches[old].evidence)
                folder = folder.rpartition("/")[0]


def _match_top_folder(_: list[FoundFact], alignment: Alignment, matches: Matches) -> Findings:
    """The `.:` that opens `ls -R` goes without saying, while the entry after it still comes first."""
    if alignment.original.text.startswith(".:\n") and len(olds := alignment.original.artifacts[:2]) == 2:
        top, first = olds
        if top.text == "." and top not in matches and is_kept(first, matches):
            start = matches[first].evidence[0]
            if not alignment.expanded.text[:start].strip():
                yield Match(top, "reformatted", matches[first].evidence)


def _match_commits(known: _Known, alignment: Alignment, matches: Matches) -> Findings:
    """Git takes the start of a commit for the whole, if no other commit starts the same way.

    `commit 3f2a9c1e…` (40 digits)
    `3f2a9c1`
    """
    hashes = sorted(exact for exact, old in known.items() if old.kind == "hash")
    if not any(len(exact) == _COMMIT_LENGTH and known[exact] not in matches for exact in hashes):
        return
    compressed = alignment.compressed
    source = compressed.document.pages[0].source
    news = {new.span: new for new in (*compressed.artifacts, *compressed.all_numbers())}
    for short in _SHORT_HASH.finditer(source.text.replace("\\n", "  ")):
        at = bisect_left(hashes, short[0])
        nearest = hashes[at : at + _HASHES_TRIED]
        fitting = [exact for exact in nearest if exact.startswith(short[0]) and len(exact) >= _COMMIT_LENGTH]
        if list(map(len, fitting)) == [_COMMIT_LENGTH] and _is_commit(old := known[fitting[0]], alignment):
            span = source.locate(*short.span())
            if old not in matches:
                yield Match(old, "reformatted", span)
            if span in news and news[span] not in matches:
                yield Match(news[span], "reformatted", old.span)


def _is_commit(old: Value, alignment: Alignment) -> bool:
    """Whether a hash is no checksum or secret, of which the start is of no use."""
    if not (cell := old.cell):
        return False
    line = alignment.original.rows[cell.row].line or cell.text
    return not _CHECKSUM.search(f"{cell.key} {line[:LONGEST_CONTEXT]}")


_PASSES = (_match, changed_artifacts)
KIND = Kind(lambda parsed, _: grouped("artifacts", parsed.artifacts), _PASSES, (_match_top_folder,))
