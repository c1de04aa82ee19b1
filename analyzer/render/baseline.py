"""The outcome of checking a baseline, as plain text and as Markdown."""

from collections import Counter, defaultdict

from headroom_probes.analyzer.checks.baseline import BaselineOutcome, Finding
from headroom_probes.analyzer.model.figures import count
from headroom_probes.analyzer.render import markdown
from headroom_probes.records.text.printable import one_line

_RESULTS = 5
_EXAMPLES = 3
_WIDTH = 72
_NOUNS = {
    "distortion": "distortion",
    "needed": "needed fact",
    "forgotten": "forgotten fact",
    "lost": "lost fact",
}
"""Worst first."""


def as_text(outcome: BaselineOutcome, *, everything: bool = False) -> str:
    results, lines = _by_result(outcome), []
    shown = results if everything else results[:_RESULTS]
    for found in shown:
        lines.append(f"  {found[0].result}  {one_line(found[0].tool, 30)}: {_counts(found)}")
        for each in found if everything else found[:_EXAMPLES]:
            said = f"{each.before} -> {each.text}" if each.before else each.text
            lines.append(f"    {one_line(f'{each.key.harm} {each.key.kind}: {said.strip()}', _WIDTH)}")
    if rest := len(results) - len(shown):
        lines.append(f"  And {count(rest, 'more result')}, which --all lists.")
    listing = ["New since the baseline", *lines, ""] if lines else []
    return "\n".join([*listing, *_verdict(outcome)])


def as_markdown(outcome: BaselineOutcome) -> str:
    """It quotes no result, so it has nothing to mask but the tools' names."""
    results = _by_result(outcome)
    verdict, *notes = _verdict(outcome)
    rows = [(markdown.code(f[0].result), markdown.code(f[0].tool), _counts(f)) for f in results[:_RESULTS]]
    return markdown.document(
        f"**{verdict}**",
        " ".join(notes),
        markdown.table(("Result", "Tool", "New"), rows, align="lll") if rows else "",
        f"And {count(len(results) - _RESULTS, 'more result')}." if len(results) > _RESULTS else "",
    )


def updated(outcome: BaselineOutcome) -> str:
    """What an update changed, given the outcome against the baseline that it replaced."""
    said = [f"accepted {_counts(outcome.new) or 'nothing new'}"]
    if outcome.fixed:
        said.append(f"removed {outcome.fixed:,} that no longer occur")
    if outcome.missing:
        said.append(f"{count(outcome.missing, 'conversation')} of the old one missing or changed")
    return "; ".join(said)


def incomplete(outcome: BaselineOutcome) -> list[str]:
    said = [f"{count(outcome.unmeasured, 'result')} unmeasured"] * bool(outcome.unmeasured)
    return said + [f"{count(outcome.gaps, 'gap')} in the recording"] * bool(outcome.gaps)


def _verdict(outcome: BaselineOutcome) -> list[str]:
    fixed = [f"It lists {outcome.fixed:,} more that no longer occur: remove them with --update-baseline."]
    if outcome.passed:
        said = f"PASS: the baseline accepts every loss and distortion found ({outcome.accepted:,})."
        return [said, *fixed] if outcome.fixed else [said]
    faults = [f"{_counts(outcome.new)} that it does not accept"] * bool(outcome.new) + incomplete(outcome)
    if outcome.missing:
        faults.append(f"{count(outcome.missing, 'conversation')} of it missing, cut short or changed")
    advice = "To accept this run, add --update-baseline."
    if not outcome.is_complete:
        advice = "A baseline cannot accept what was not measured."
    return [f"FAIL against the baseline: {'; '.join(faults)}.", advice]


def _counts(findings: list[Finding]) -> str:
    harms: Counter[str] = Counter(each.key.harm for each in findings)
    return ", ".join(count(harms[harm], noun) for harm, noun in _NOUNS.items() if harms[harm])


def _by_result(outcome: BaselineOutcome) -> list[list[Finding]]:
    """Worst first."""
    results: dict[str, list[Finding]] = defaultdict(list)
    for each in sorted(outcome.new, key=lambda each: list(_NOUNS).index(each.key.harm)):
        results[each.result].append(each)
    return list(results.values())
