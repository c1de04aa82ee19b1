"""The figures behind the page's charts, tables and list of results. Users' text is masked and printable."""

from collections import Counter, defaultdict
from pathlib import Path

import msgspec

from headroom_probes.analyzer.impact import ranking
from headroom_probes.analyzer.model.attribution import INFERRED
from headroom_probes.analyzer.model.report import Report, Result
from headroom_probes.analyzer.model.verdicts import DIMENSIONS, Tally, combined
from headroom_probes.analyzer.render import sentences
from headroom_probes.analyzer.render.breakdowns import breakdowns, ratio_name
from headroom_probes.analyzer.render.masking import Mask
from headroom_probes.analyzer.render.page.pagedata import LONGEST_NAME, Data, call
from headroom_probes.analyzer.render.scope import Scope
from headroom_probes.records.files import is_url
from headroom_probes.records.text.printable import one_line, printable


def overview(report: Report, worst: list[Result], extras: dict[str, Data], scope: Scope, hide: Mask) -> Data:
    """`extras` has what the results' side-by-side views add to their rows."""

    def name(text: str) -> str:
        return one_line(hide(text), LONGEST_NAME) or "(unnamed)"

    # A result names its groups by index, which keeps the page small and users' text out of its address.
    indexes: defaultdict[str, dict[str, int]] = defaultdict(dict)
    indexes["compressor"] = {each: index for index, each in enumerate(report.by_compressor)}

    def groups(result: Result) -> dict[str, int | list[int]]:
        found: dict[str, int | list[int]] = {}
        for key, names in _groups(result).items():
            numbers = [indexes[key].setdefault(each, len(indexes[key])) for each in names]
            found[key] = numbers[0] if len(numbers) == 1 else numbers
        return found

    needed = Counter(fact.result for fact in ranking.needed_lost(report))
    several = len(report.by_compressor) > 1
    results = [
        {
            "id": result.id,
            "call": name(result.tool_call_id),
            **groups(result),
            "turn": result.event,
            "arguments": call(result, hide),
            "about": name(sentences.about(result)),
            "tokens": [result.tokens_before, result.tokens_after],
            "dimensions": [_counts(result.dimensions[dimension]) for dimension in DIMENSIONS],
            "distortions": len(result.distortions),
            "needed": needed[result.id],
            **({"original": result.original_id} if several else {}),
            **extras.get(result.id, {}),
        }
        for result in worst
    ]
    turns = defaultdict(list)
    for index, event in enumerate(report.events):
        if event.session in indexes["session"]:
            facts = _counts(combined(event.dimensions.values()))
            label = f"{event.session}, {event.compressor}" if several else event.session
            turns[label].append([index, event.time, event.tokens_before, event.tokens_after, *facts])
    savings, anywhere = scope.savings(report), _from_any_folder(scope)
    return {
        "commands": {each: printable(hide(anywhere.command(each))) for each in ("show", "find")},
        "kept": bool(scope.paths),
        "someTools": bool(scope.select.tools),
        "reasons": {name: sentences.reason(name) for name in sentences.REASONS},
        "facts": _counts(report.summary.tally),
        "tokens": [savings.tokens_before, savings.tokens_after],
        "turns": [[name(label), each] for label, each in turns.items()],
        "breakdowns": {
            breakdown.key: [
                {
                    "name": name(row.name),
                    "facts": _counts(row.tally),
                    "tokens": row.savings and [row.savings.tokens_before, row.savings.tokens_after],
                    "nested": row.nested,
                    "filter": indexes.get(breakdown.key, {}).get(row.name),
                }
                for row in breakdown.rows
            ]
            for breakdown in breakdowns(report)
        },
        "names": {key: list(map(name, names)) for key, names in indexes.items()},
        "results": results,
    }


def _groups(result: Result) -> dict[str, list[str]]:
    """The rows that a result counts in, by the key of their table."""
    return {
        "tool": [result.tool],
        "session": [result.session],
        "compressor": [result.compressor or "unknown"],
        "kind": [result.kind],
        "ratio": [ratio_name(result)],
        "transform": [name + INFERRED * result.transform_inferred for name in result.transforms],
    }


def _from_any_folder(scope: Scope) -> Scope:
    """A page is opened long after it was written, and says nothing of the folder that it was written in."""
    paths = [path if is_url(path) else Path(path).resolve() for path in scope.paths]
    config = scope.config and str(Path(scope.config).resolve())
    return msgspec.structs.replace(scope, paths=paths, config=config)


def _counts(tally: Tally) -> list[int]:
    return [tally.retained, tally.recoverable, tally.lost]
