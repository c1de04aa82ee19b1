"""The sentences that every view shares, so that they all say the same thing."""

import json
import os
import shlex
from collections import Counter
from collections.abc import Iterable
from decimal import Decimal
from typing import Protocol

from headroom_probes.analyzer.model.figures import count, percent
from headroom_probes.analyzer.model.report import (
    Incident,
    NeededFact,
    Report,
    Result,
    Savings,
    Turns,
    all_judged,
)
from headroom_probes.analyzer.model.verdicts import Dimensions, Fact, Tally, Verdict, combined, exact
from headroom_probes.analyzer.render import retrievals
from headroom_probes.records.files import Location
from headroom_probes.records.model import Gap

REASONS = {
    "verbatim": "It stands there as it was.",
    "reformatted": "It is written another way, and can be rebuilt exactly.",
    "referenced": "The result points to an earlier one that still shows it.",
    "verified": "A marker covers it, and the text behind the marker was seen to hold it.",
    "claimed": "A marker covers it, but nothing shows whether the marker works.",
    "dropped": "It is absent, and no marker covers it.",
    "altered": "A changed form stands in its place.",
    "dangling": "A marker covers it, but retrieval failed or gave a text without it.",
    "no_tool": "A marker covers it, but the agent was offered no tool to follow the marker.",
    "unknown_marker": "What looks like a marker covers it, in a form that is not configured.",
}
REPAIRS = {
    "no_tool": "Offer the agent the compressor's retrieval tool",
    "dangling": "Check what the compressor's store keeps, and for how long",
}
DISTORTIONS = {"altered": "altered", "invented": "invented", "false_success": "false success"}

_MOST_STYLES = 3
"""A compressor has few forms of marker. More would push the report off the screen."""
_INCIDENTS = {
    "notice_written": ("call", "The agent wrote an omission notice into a file in {}"),
    "call_removed": ("result", "The compressor left {} with no call"),
}


def saved(savings: Savings) -> str:
    """The share of tokens saved. It is negative where compression made the text longer."""
    return percent(savings.tokens_saved, savings.tokens_before)


def headline(savings: Savings, dimensions: Dimensions, distortions: int = 0, unmeasured: int = 0) -> str:
    """A report's first line. It names distortions and unmeasured results, which the shares leave out."""
    verb = "Saved" if savings.tokens_saved >= 0 else "Added"
    tokens = f"{verb} {percent(abs(savings.tokens_saved), savings.tokens_before)} of tokens"
    if not savings.tokens_before:
        tokens = "No tokens to save"
    tally = combined(exact(dimensions).values())
    lost, hidden = _names_and_text(dimensions, "lost"), _names_and_text(dimensions, "recoverable")
    if tally.total:
        facts = f"lost {percent(tally.lost, tally.total)} of {'exact facts' if lost else 'facts'}"
        facts += f", {percent(tally.recoverable, tally.total)} only recoverable" * bool(tally.recoverable)
        facts += f"; also lost {lost}" * bool(lost)
    elif combined(dimensions.values()).total:
        facts = f"lost {lost or 'no names or text'}"
    else:
        facts = "found no facts to judge"
    caveats = [f"{hidden} only recoverable"] if hidden and not tally.recoverable else []
    caveats += [count(distortions, "distortion")] if distortions else []
    caveats += [f"{count(unmeasured, 'result')} unmeasured"] if unmeasured else []
    return f"{tokens}, {facts}" + (f"; {', '.join(caveats)}" if caveats else "")


def _names_and_text(dimensions: Dimensions, verdict: Verdict) -> str:
    names, lines = (getattr(dimensions[dimension], verdict) for dimension in ("names", "text"))
    return " and ".join(
        [count(names, "name")] * bool(names) + [f"{count(lines, 'line')} of text"] * bool(lines)
    )


def turns(counts: Turns) -> str:
    """What compression would have done to the agent's work. Empty where that cannot be measured."""
    if not counts.total:
        return ""
    said = f"{counts.lacking:,} of {count(counts.total, 'turn')} would have lacked something they used"
    if counts.retrieving:
        said += f"; {counts.retrieving:,}{' more' * bool(counts.lacking)} needed a retrieval"
    return f"{said} ({counts.unmeasured:,} more unmeasured)." if counts.unmeasured else f"{said}."


def tokens(savings: Savings, tokenizer: str) -> str:
    method = "estimated" if tokenizer == "estimate" else tokenizer
    return f"{savings.tokens_before:,} before, {savings.tokens_after:,} after ({method})"


def verdicts(tally: Tally) -> str:
    return f"{tally.retained:,} retained, {tally.recoverable:,} recoverable, {tally.lost:,} lost"


def fact(found: Fact) -> str:
    return labelled(found.text, found.label, found.subject)


def labelled(text: str, label: str, subject: str) -> str:
    said = f"{label}: {text}" if label else text
    return f"{said} ({subject})" if subject else said


def reason(name: str) -> str:
    """What a reason means, and what to do about it where that is known."""
    # Whose fault a dangling marker is depends on the retrieval, which `repairs` looks at.
    return f"{REASONS[name]} {REPAIRS[name]}." if name == "no_tool" else REASONS[name]


def unusual(found: Fact) -> str:
    """A lost fact's reason, unless it is the usual one."""
    return "" if found.reason == "dropped" else found.reason


def user(found: NeededFact) -> str:
    return "the answer" if found.used_by == "answer" else found.used_by


def arguments(text: str) -> str:
    """A call's JSON arguments without the punctuation. Mask them first: this can drop a secret's name."""
    # A report keeps only the start of long arguments, which mostly ends inside a string.
    for ending in ("", '"}', '"]}'):
        try:
            given = json.loads(text + ending, parse_float=Decimal)
        except (ValueError, ArithmeticError, RecursionError):
            continue
        if not isinstance(given, dict):
            break
        values = {name: _plain(value) for name, value in given.items()}
        if len(values) == 1 and isinstance(only := next(iter(given.values())), str):
            return only
        return " ".join(f"{name}={value}" for name, value in values.items())
    return text


def _plain(value: object) -> str:
    if isinstance(value, list) and value and all(isinstance(word, str) for word in value):
        return shlex.join(value)
    if isinstance(value, str | Decimal):
        return str(value)
    return json.dumps(value, ensure_ascii=False, default=float)


def transforms(result: Result) -> str:
    names = ", ".join(result.transforms)
    return f"{names} (inferred)" if names and result.transform_inferred else names


def loss(result: Result) -> str:
    said = f"{result.full_tally.lost:,} of {count(result.full_tally.total, 'fact')} lost"
    return said if result.transforms in ([], ["unknown"]) else f"{said} to {transforms(result)}"


def about(result: Result) -> str:
    """A result's kind of content, and what was done to it."""
    said = result.kind if result.transforms in ([], ["unknown"]) else f"{result.kind}; {transforms(result)}"
    return said if result.compressor in ("", *result.transforms) else f"{said}; by {result.compressor}"


def fold(lines: int, characters: int, *, same: bool) -> str:
    """What a view hides, in words that cannot be taken for something that the compressor left out."""
    size = count(lines, "line") if lines > 1 else count(characters, "character")
    return f"{size} {'unchanged' if same else 'not shown'}"


def place(path: Location) -> str:
    """A recording's own name, without the folders above it."""
    return os.fspath(path).rstrip("/\\").replace("\\", "/").rpartition("/")[2]


def results(report: Report) -> str:
    summary = report.summary
    said = f"{summary.changed:,} changed, {summary.untouched:,} untouched, {summary.unmeasured:,} unmeasured"
    return f"{said}; {count(summary.messages, 'other message')} changed" if summary.messages else said


def facts(report: Report) -> str:
    return f"{verdicts(report.summary.tally)}, in changed results" + " and messages" * bool(report.messages)


def needed(report: Report) -> str:
    if not report.needed_turns:
        return "not measured: the agent must have seen the originals"
    if not report.needed.total:
        return "the agent used no value that it had from tool results alone"
    return f"{verdicts(report.needed)}, of the values used later"


def recoveries(report: Report) -> str:
    """Says how many recoverable facts rely on untested markers. Empty when none does."""
    if not (claimed := report.by_reason.get("claimed", 0)):
        return ""
    whole = report.summary.tally.recoverable
    share = "All" if claimed == whole else f"{percent(claimed, whole)} of the"
    return f"{share} recoverable facts rest on untested markers."


class _Marked(Protocol):
    unknown_markers: list[str]


def unknown_markers(judged: Iterable[_Marked]) -> tuple[str, list[str]]:
    """A warning that losses may be overstated, and the configuration lines that settle it. Empty if none."""
    marked = [result.unknown_markers for result in judged if result.unknown_markers]
    styles = Counter(style for each in marked for style in each)
    if not styles:
        return "", []
    said = (
        f"Unknown markers in {count(len(marked), 'result')}: what they cover counts as lost, "
        "but may be recoverable. If they lead back to the text, add this to headroom-probes.toml"
    )
    said += f" (the commonest {_MOST_STYLES} of {len(styles):,} forms)" * (len(styles) > _MOST_STYLES)
    return f"{said}:", "\n".join(style for style, _ in styles.most_common(_MOST_STYLES)).split("\n")


def repairs(report: Report) -> list[str]:
    """What would win back the facts behind markers that do not work."""
    faults = {"no_tool": "that it cannot follow", "dangling": "that fail"}
    if blamed := retrievals.repairs(report.retrievals):
        del faults["dangling"]
    return blamed + [
        f"{REPAIRS[reason]}: {count(facts, 'fact')} lost behind markers {fault}."
        for reason, fault in faults.items()
        if (facts := report.by_reason.get(reason, 0))
    ]


def costs(report: Report) -> list[str]:
    """A sentence for each side effect that occurred: retrievals, repeated calls, cache breaks and so on."""
    traffic, said = report.traffic, []
    if hidden := report.summary.hidden_whole:
        said.append(
            f"{hidden:,} of {count(report.summary.changed, 'changed result')} hidden whole behind a marker."
        )
    for kind, (noun, sentence) in _INCIDENTS.items():
        if found := [
            (each.id, one) for each in all_judged(report) for one in each.incidents if one.kind == kind
        ]:
            calls = len({incident.tool_call_id for _, incident in found})
            said.append(f"{sentence.format(count(calls, noun))}: see {found[0][0]}.")
    if traffic.retrievals or traffic.retrieval_tokens:
        net = percent(traffic.net_tokens_saved, traffic.tokens_before)
        said.append(f"{net} of tokens saved, net of {count(traffic.retrievals, 'retrieval')}.")
    said += retrievals.outcomes(report.retrievals)
    if traffic.repeated_calls:
        said.append(f"The agent repeated {count(traffic.repeated_calls, 'call')} after a loss.")
    if traffic.history_rewrites and not report.cache_breaks:
        said.append(
            f"The compressor rewrote history at {count(traffic.history_rewrites, 'turn')}, "
            "which breaks the provider's prompt cache."
        )
    if traffic.calls_without_result:
        said.append(f"The compressor left {count(traffic.calls_without_result, 'tool call')} with no result.")
    if traffic.provider_cache_read_tokens or traffic.provider_cache_write_tokens:
        said.append(
            f"The provider counted {traffic.provider_input_tokens:,} input tokens: "
            f"{traffic.provider_cache_read_tokens:,} read from its cache and "
            f"{traffic.provider_cache_write_tokens:,} written to it."
        )
    return said


def incident(found: Incident) -> str:
    if found.kind == "call_removed":
        return f"The call {found.tool_call_id} was removed, and its result was sent without it."
    return f"In the call {found.tool_call_id}, the agent wrote this text's notice as content: {found.text}"


def gap_counts(gaps: Iterable[Gap]) -> str:
    counts: Counter[str] = Counter()
    for each in gaps:
        counts[each.kind] += each.count
    return ", ".join(f"{number:,} {kind}" for kind, number in counts.items())


def gap(missing: Gap) -> str:
    place = f"{missing.where}: " if missing.where else ""
    remarks = [missing.kind] * (missing.kind != "notice") + [f"{missing.count:,} times"] * (missing.count > 1)
    return f"{place}{missing.reason.rstrip('.')}" + (f" ({', '.join(remarks)})" if remarks else ".")


def command(name: str, paths: Iterable[Location], *arguments: str) -> str:
    """A command line that can be pasted into a shell."""
    given = [os.fspath(path) for path in paths]
    places = [f"./{path}" if path.startswith("-") else path for path in given] or ["PATH"]
    return shlex.join(["headroom-probes", name, *places, *arguments])
