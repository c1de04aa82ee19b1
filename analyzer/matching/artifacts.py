"""Matches paths, URLs, hashes and UUIDs. Each is the whole token, wherever it stands."""

import re
from bisect import bisect_left
from collections.abc import Iterator

from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

from headroom_probes.analyzer.facts.parsed import Side
from headroom_probes.analyzer.facts.values import Value, exact_path

_SHORT_HASH = re.compile(r"(?<![0-9A-Za-z])[0-9a-f]{7,39}+(?![0-9A-Za-z])")
_CHECKSUM = re.compile(
    r"(?i)sha-?1|sum\b|digest|etag|fingerprint|thumbprint|token|secret|[0-9a-f]{40} [ *]\S+$"
)
_BRACES = re.compile(r"(?<![\w./@~-])([\w./@~-]{1,400}+)(?<=/)\{([\w./@, -]++)\}([\w./-]{0,400}+)")
_NEIGHBOURS, _MOST_COMPARISONS = 8, 2_000_000


def match_artifacts(original: Side, compressed: Side) -> None:
    known: dict[str, list[Value]] = {}
    for old in original.artifacts:
        known.setdefault(old.exact, []).append(old)

    def keep(exact: str, new: Value) -> bool:
        olds = known.get(exact)
        if olds and not olds[0].evidence:
            olds[0].found(new, "verbatim" if olds[0].text == new.text else "reformatted")
        elif olds:
            new.evidence = olds[0].span
        return olds is not None

    folder: Value | None = None
    for new in sorted(compressed.artifacts, key=lambda value: value.span):
        is_known = keep(new.exact, new)
        if not is_known and new.kind == "url" and "," in new.exact:
            keep(new.exact.partition(",")[0], new)
        if new.kind != "path":
            continue
        if not is_known and not (new.cell and new.cell.folder and keep(exact_path(new.text), new)) and folder:
            separator = "\\" if "\\" in folder.exact else "/"
            if keep(f"{folder.exact}{separator}{exact_path(new.text)}", new):
                folder.evidence = folder.evidence or new.evidence
        if "." not in new.text.rpartition("/")[2][1:] and (new.text[-1] in "/\\" or not new.evidence):
            folder = new
    # A cell may be a name that, out of its old context, does not look like a path.
    for row in compressed.rows:
        for cell in row.cells:
            for exact in (
                cell.text,
                *(
                    f"{folder.rstrip('/')}/{cell.text}"
                    for folder in (*cell.path[-1:], cell.key)
                    if "/" in folder or "." in cell.text
                ),
            ):
                if exact in known and not known[exact][0].evidence and not cell.folder:
                    known[exact][0].reason, known[exact][0].evidence = "reformatted", cell.span()
    _match_braces(compressed, known)
    _match_headings(original, compressed, known)
    _match_commits(original, compressed, known)


def _match_braces(compressed: Side, known: dict[str, list[Value]]) -> None:
    """`src/{a,b}.py` names two files, as it does in a shell."""
    source = compressed.document.pages[0].source
    for group in _BRACES.finditer(source.text) if "/{" in source.text else ():
        for item in group[2].split(","):
            olds = known.get(exact_path(group[1] + item.strip() + group[3]))
            if olds and not olds[0].evidence:
                olds[0].reason, olds[0].evidence = "reformatted", source.locate(*group.span())


def _match_headings(original: Side, compressed: Side, known: dict[str, list[Value]]) -> None:
    """A folder that only headed its files is still there in their full paths."""
    for old in original.artifacts:
        if old.evidence and old.cell and old.cell.folder:
            folder = exact_path(old.cell.folder)
            while folder in known and not known[folder][0].evidence:
                known[folder][0].reason, known[folder][0].evidence = "reformatted", old.evidence
                folder = folder.rpartition("/")[0]


def _match_commits(original: Side, compressed: Side, known: dict[str, list[Value]]) -> None:
    hashes = sorted(exact for exact, olds in known.items() if olds[0].kind == "hash")
    if not any(len(exact) == 40 and not known[exact][0].evidence for exact in hashes):
        return
    source = compressed.document.pages[0].source
    values = {value.span: value for value in (*compressed.artifacts, *compressed.all_numbers())}
    for short in _SHORT_HASH.finditer(source.text.replace("\\n", "  ")):
        at = bisect_left(hashes, short[0])
        fitting = [exact for exact in hashes[at : at + 4] if exact.startswith(short[0]) and len(exact) >= 40]
        if len(fitting) == 1 and len(fitting[0]) == 40 and _is_commit(old := known[fitting[0]][0], original):
            span = source.locate(*short.span())
            if not old.evidence:
                old.reason, old.evidence = "reformatted", span
            if span in values:
                values[span].evidence = old.span


def _is_commit(value: Value, side: Side) -> bool:
    """Git takes the start of a commit for the whole. Nothing takes the start of a checksum."""
    cell = value.cell
    return cell is not None and not _CHECKSUM.search(
        f"{cell.key} {side.rows[cell.row].line[:300] or cell.text[:300]}"
    )


def near_misses(original: Side, compressed: Side) -> Iterator[tuple[Value | None, Value]]:
    """Each compressed artifact that the original lacks, after the original that it is a changed form of."""
    strays = [new for new in compressed.artifacts if not new.evidence]
    if not strays:
        return
    known = {old.exact: old for old in reversed(original.artifacts)}
    kept = {old.exact for old in original.artifacts if old.evidence}
    forwards, backwards = sorted(known), sorted(exact[::-1] for exact in known)
    for new in strays:
        exact = new.exact.strip(".")
        at, back = bisect_left(forwards, exact), bisect_left(backwards, exact[::-1])
        near = forwards[max(at - _NEIGHBOURS, 0) : at + _NEIGHBOURS]
        near += [each[::-1] for each in backwards[max(back - _NEIGHBOURS, 0) : back + _NEIGHBOURS]]
        whole = sorted((each for each in near if is_cut_from(each, exact)), key=lambda each: each in kept)
        if whole:
            yield known[whole[0]], new
            continue
        choices = [
            each
            for each in (forwards if len(forwards) * len(strays) < _MOST_COMPARISONS else near)
            if each not in kept
        ]
        best = process.extractOne(
            exact[:500],
            choices,
            scorer=Levenshtein.normalized_distance,
            processor=lambda text: text[:500],
            score_cutoff=0.3,
        )
        yield (known[best[0]] if best else None), new


def is_cut_from(whole: str, part: str) -> bool:
    head, ellipsis, tail = part.partition("...")
    if ellipsis:
        return whole.startswith(head) and whole.endswith(tail)
    return whole.startswith(part) or whole.endswith(part)
