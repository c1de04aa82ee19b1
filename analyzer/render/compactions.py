"""The sentences about compactions that every view shares."""

from collections.abc import Sequence
from datetime import UTC, datetime

from headroom_probes.analyzer.model.compactions import OWED, Compaction, Owed, OwedFact, owed_tally
from headroom_probes.analyzer.model.figures import count, dollars, percent
from headroom_probes.analyzer.model.report import Report
from headroom_probes.analyzer.model.verdicts import Tally

LABELS: dict[Owed, str] = {
    "error": "Open errors",
    "edited": "Edited files",
    "user": "User's values",
    "used": "Used again",
}
MEANINGS: dict[Owed, str] = {
    "error": "an error that was still open",
    "edited": "a file that the agent edited",
    "user": "a value that the user gave",
    "used": "a value that the agent went on to use",
}
LIMITS = "Only exact values are checked: not intent, plans, or whether a paraphrase is fair."
_SURE = 1.96
"""Standard errors between two rates, beyond which chance explains the difference one time in twenty."""


def headline(found: Sequence[Compaction]) -> str:
    """`2 compactions left out 9 of the 120 facts that mattered, and misstated nothing.`"""
    judged = [each for each in found if not each.unmeasured]
    if not judged:
        return f"{count(len(found), 'compaction')} could not be judged."
    tally, distortions = owed_tally(judged), sum(len(each.distortions) for each in judged)
    kept = f"left out {omitted(tally):,} of {count(tally.total, 'key fact')}"
    if not omitted(tally):
        kept = (
            f"kept {tally.total:,} of {count(tally.total, 'key fact')}"
            if tally.total
            else "had no key fact to keep"
        )
    wrong = f"made {count(distortions, 'statement')} that the history does not support"
    said = f"{count(len(judged), 'compaction')} {kept}" + (f", and {wrong}." if distortions else ".")
    rest = len(found) - len(judged)
    return f"{said} {rest:,} more could not be judged." if rest else said


def overview(found: Sequence[Compaction]) -> list[tuple[str, str]]:
    """Labels and sentences: what was kept, and what followed."""
    rows = []
    if measured := [each for each in found if each.tokens_before]:
        before, after = (sum(getattr(e, key) for e in measured) for key in ("tokens_before", "tokens_after"))
        rows.append(("Tokens", f"{before:,} before, {after:,} after"))
    for owed in OWED:
        if (tally := owed_tally(found, [owed])).total:
            rows.append((LABELS[owed], f"{tally.retained:,} of {tally.total:,} kept"))
    if way_back := _way_back(owed_tally(found)):
        rows.append(("Left out", way_back))
    if aftermath := _aftermath(found):
        rows.append(("Fetched again", aftermath))
    if mistakes := sum(len(each.mistakes) for each in found):
        rows.append(("Failed again", f"{count(mistakes, 'call')} repeated a mistake from before"))
    return rows


def cleared(report: Report) -> str:
    return f"The client also cleared or cut {count(report.summary.changed, 'old result')}"


def title(each: Compaction) -> str:
    day = f", {datetime.fromtimestamp(each.time, UTC):%Y-%m-%d}" if 0 < each.time < 2**35 else ""
    return f"turn {each.turn:,} of {each.session[:8] if len(each.session) == 36 else each.session}{day}"


def maker(each: Compaction) -> str:
    return f"the {each.by}" + (f" ({each.name})" if each.name else "")


def omitted(tally: Tally) -> int:
    return tally.total - tally.retained


def left_out(each: Compaction) -> list[OwedFact]:
    """The most harmful first."""
    facts = (fact for fact in each.facts if fact.verdict != "retained")
    return sorted(facts, key=lambda fact: OWED.index(fact.owed))


def worst_first(found: Sequence[Compaction]) -> list[Compaction]:
    def harm(each: Compaction) -> tuple[int, ...]:
        lacks = (omitted(owed_tally([each], [owed])) for owed in OWED)
        return len(each.distortions), *lacks, len(each.mistakes), each.refetched

    return sorted(found, key=harm, reverse=True)


def _way_back(tally: Tally) -> str:
    if not tally.recoverable:
        return f"{tally.lost:,} lost: no summary points to a transcript" if tally.lost else ""
    said = f"{tally.recoverable:,} recoverable, if the agent opens the transcript that the summary points to"
    return f"{tally.lost:,} lost; {said}" if tally.lost else said


def _aftermath(found: Sequence[Compaction]) -> str:
    calls, again = sum(e.calls_after for e in found), sum(e.refetched for e in found)
    if not calls:
        return ""
    said = f"{again:,} of the next {count(calls, 'call')} ({percent(again, calls)})"
    if others := sum(each.calls_elsewhere for each in found):
        usual = sum(each.refetched_elsewhere for each in found)
        said += f", against {percent(usual, others)} of {count(others, 'call')} elsewhere"
        pooled = (again + usual) / (calls + others)
        error = (pooled * (1 - pooled) * (1 / calls + 1 / others)) ** 0.5
        said += ", which may be chance" * (0 < abs(again / calls - usual / others) <= _SURE * error)
    if not again:
        return said
    costs = [each.refetched_cost for each in found if each.refetched]
    price = f", {dollars(sum(filter(None, costs)))} to send once" if None not in costs else ""
    return f"{said}. They brought back {count(sum(e.refetched_tokens for e in found), 'token')}{price}"
