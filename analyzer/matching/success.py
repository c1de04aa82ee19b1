"""Finds failures that the compressed text shows as success."""

import re
from collections.abc import Iterator

from headroom_probes.analyzer.facts.failures import claims_success
from headroom_probes.analyzer.facts.parsed import Side
from headroom_probes.analyzer.formats.document import Cell
from headroom_probes.analyzer.matching.rows import Pair, Pairing
from headroom_probes.analyzer.matching.terms import words
from headroom_probes.analyzer.model.verdicts import Distortion

_DECISIVE = re.compile(
    r"\bFAIL|(?i:[1-9]\d* (?:\w+ )?(?:fail|error)|fail\w*[:=] ?[1-9]|exit\w* (?:with )?(?:code|status))"
)
_NO_CHANGES = re.compile(
    r"(?i)\bno (?:diff(?:erences?)?|changes?)\b|\bidentical\b|\bunchanged\W*$|\btree clean\b"
)
_PASSED = re.compile(r"(?i)\b(?:ok|pass(?:ed)?|succe(?:ss|eded)\w*)\b|[✓✔✅]")
_LONGEST_CLAIM = 300


def false_successes(original: Side, compressed: Side, pairing: Pairing) -> Iterator[Distortion]:
    changed = next((row.line for row in original.rows if row.side in ("+", "-")), "")
    if not original.errors and not changed:
        return
    hides_changes = changed and not any(row.side for row in compressed.rows)
    failing = {original.row_of(error): error for error in original.errors}
    verdict = _hidden_failure(original, compressed)
    for pair in pairing.pairs:
        error = failing.get(pair.source)
        if not (verdict or hides_changes or (error and error.reason in ("dropped", "altered"))):
            continue
        for cell in pair.cells:
            claim = f"{cell.key}: {cell.text}" if cell.key else cell.text
            if len(claim) > _LONGEST_CLAIM or cell.role == "name":
                continue
            is_new = not _is_stated(cell, pair, pairing)
            before = ""
            if hides_changes and is_new and _NO_CHANGES.search(claim):
                before = changed
            elif (
                error
                and not error.key
                and not error.cell
                and error.reason == "altered"
                and _is_flipped(error.text, claim)
            ):
                before = error.text
            elif verdict and (is_new or (error and not error.cell)) and claims_success(claim):
                before = verdict
            if before:
                yield Distortion("false_success", cell.text, (cell.span(),), before[:2000])


def _is_stated(cell: Cell, pair: Pair, pairing: Pairing) -> bool:
    source = pairing.traits[pair.source] if pair.source >= 0 else {}
    said = words(cell.text)
    return bool(said) and all(word in source for word in said)


def _is_flipped(error: str, claim: str) -> bool:
    """Whether the line about one failed thing now says that it passed."""
    return (
        bool(_PASSED.search(claim))
        and not claim.startswith("not ok")
        and not _PASSED.search(error.removeprefix("not ok"))
        and not re.search("(?i)fail|err", claim.replace("_", "x").rpartition(" ")[2])
    )


def _hidden_failure(original: Side, compressed: Side) -> str:
    """The error that made the run fail, if the compressed text shows no failure at all."""
    errors = original.errors
    if not errors or compressed.errors or any(e.reason in ("verbatim", "reformatted") for e in errors):
        return ""
    if decisive := next(
        (error for error in errors if error.key or _DECISIVE.search(error.text[:2000])), None
    ):
        return decisive.text
    # Tests that pass may log errors on the way.
    last = max(errors, key=lambda error: error.span)
    source = original.document.pages[0].source
    claims = claims_success(source.text[-20_000:])
    offset = max(len(source.text) - 20_000, 0)
    has_passed = claims and source.locate(offset + claims[-1][0], offset + claims[-1][1])[0] > last.span[1]
    return "" if has_passed else last.text
