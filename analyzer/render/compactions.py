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
LEADS: dict[Owed, str] = {
    "error": "still failing:",
    "edited": "the agent edited it",
    "user": "the user said:",
    "used": "used again in:",
}
LIMITS = (
    "Only exact values are checked: not intent, plans, or whether a paraphrase is fair. A value that the "
    "history lacks may come from instructions or thinking that were not recorded."
)
_SURE = 1.96
"""Standard errors between two rates, beyond which chance explains the difference one time in twenty."""


def by_maker(found: Sequence[Compaction]) -> list[tuple[str, list[Compaction]]]:
    """Under their titles: a compressor's own compactions, then the others, which are not its doing."""
    groups = {
        "The compressor's summaries, which count among its losses": [
            e for e in found if e.by == "compressor"
        ],
        "Compactions by the client or provider, counted apart": [e for e in found if e.by != "compressor"],
    }
    return [(title, group) for title, group in groups.items() if group]


def headline(found: Sequence[Compaction]) -> str:
    """`2 compactions left out 9 of 120 key facts.`"""
    judged = [each for each in found if not each.unmeasured]
    said = f"{count(len(judged or found), 'compaction')} {outcome(found)}."
    rest = len(found) - len(judged)
    return f"{said} {rest:,} more could not be judged." if judged and rest else said


def outcome(found: Sequence[Compaction]) -> str:
    if all(each.unmeasured for each in found):
        return "could not be judged"
    tally, distortions = owed_tally(found), sum(len(each.distortions) for each in found)
    said = f"left out {omitted(tally):,} of {count(tally.total, 'key fact')}"
    if not tally.total:
        said = "had no key fact to keep"
    return (
        f"{said}, and stated {count(distortions, 'thing')} that the history does not" if distortions else said
    )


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
    if unchecked := sum(each.unchecked for each in found):
        rows.append(
            ("Not checked", f"{count(unchecked, 'value')} that may come from a prompt that was not recorded")
        )
    if aftermath := _aftermath(found):
        rows.append(("Fetched again", aftermath))
    if mistakes := sum(len(each.mistakes) for each in found):
        rows.append(("Failed again", f"{count(mistakes, 'call')} repeated a mistake from before"))
    return rows


def cleared(report: Report) -> str:
    return f"The client also cleared or cut {count(report.summary.changed, 'result')}"


def title(each: Compaction) -> str:
    day = f" ({datetime.fromtimestamp(each.time, UTC):%Y-%m-%d})" if 0 < each.time < 2**35 else ""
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
        said += ", a difference that may be chance" * (
            0 < abs(again / calls - usual / others) <= _SURE * error
        )
    if not again:
        return said
    costs = [each.refetched_cost for each in found if each.refetched]
    price = f", {dollars(sum(filter(None, costs)))} to send once" if None not in costs else ""
    return f"{said}. They brought back {count(sum(e.refetched_tokens for e in found), 'token')}{price}"
