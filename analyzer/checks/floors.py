"""Holds the report on a real recording to floors, by the rules of the gate."""

from collections.abc import Iterator
from typing import Literal
from xml.etree import ElementTree

import msgspec

from headroom_probes.analyzer.checks.policy import (
    ALL,
    Floor,
    FloorPolicy,
    as_percent,
    found_against,
    load_floors,
    reaches,
)
from headroom_probes.analyzer.model.report import Group, Report, Savings
from headroom_probes.analyzer.model.verdicts import DIMENSIONS, Tally
from headroom_probes.analyzer.render import markdown, ranking
from headroom_probes.analyzer.render.tables import text_table
from headroom_probes.records.errors import ProbesError
from headroom_probes.records.text.printable import printable

__all__ = ["FloorReport", "hold_to_floors", "load_floors"]

type Status = Literal["pass", "fail", "unmeasured"]

_MEASURES = ("savings", *DIMENSIONS, "needed", "distortions", "gaps")
_HEADER = ("Kind", "Measure", "Floor", "Found", "Status", "")
_ALIGN = "llrrll"


class Check(msgspec.Struct, frozen=True):
    """One measure of one kind against its floor."""

    kind: str
    measure: str
    floor: str
    found: str
    status: Status
    detail: str


class FloorReport(msgspec.Struct, frozen=True):
    version: str
    rows: list[Check]

    @property
    def exit_code(self) -> int:
        return int(bool(self.failing()))

    def failing(self) -> list[Check]:
        return [row for row in self.rows if row.status != "pass"]

    def verdict(self) -> str:
        if not (failing := self.failing()):
            return f"PASS: {len(self.rows)} of {len(self.rows)} floors are met."
        names = ", ".join(f"{row.kind} {row.measure}" for row in failing)
        return f"FAIL: {len(failing)} of {len(self.rows)} floors not met: {names}."

    def table(self) -> str:
        return f"{text_table(_HEADER, self._cells(), align=_ALIGN)}\n\n{self.verdict()}"

    def markdown(self) -> str:
        return markdown.document(
            f"**{self.verdict()}**", markdown.table(_HEADER, self._cells(), align=_ALIGN)
        )

    def junit(self) -> bytes:
        statuses = [row.status for row in self.rows]
        counts = {
            "tests": str(len(statuses)),
            "failures": str(statuses.count("fail")),
            "errors": str(statuses.count("unmeasured")),
        }
        suites = ElementTree.Element("testsuites", counts)
        suite = ElementTree.SubElement(suites, "testsuite", counts, name="headroom-probes floors")
        for row in self.rows:
            case = ElementTree.SubElement(
                suite, "testcase", classname=_for_xml(f"floors.{row.kind}"), name=row.measure
            )
            if row.status != "pass":
                message = _for_xml(f"found {row.found}, floor {row.floor}: {row.detail}")
                tag = "failure" if row.status == "fail" else "error"
                ElementTree.SubElement(case, tag, message=message, type=row.status).text = message
        ElementTree.indent(suites)
        xml: bytes = ElementTree.tostring(suites, encoding="utf-8", xml_declaration=True)
        return xml + b"\n"

    def _cells(self) -> list[tuple[str, ...]]:
        return [
            (
                r.kind,
                r.measure,
                r.floor,
                r.found,
                r.status if r.status == "pass" else r.status.upper(),
                r.detail,
            )
            for r in self.rows
        ]


def hold_to_floors(report: Report, policy: FloorPolicy, overall: Savings | None = None) -> FloorReport:
    """Each kind is held to its own floor, and what could not be measured fails.

    `overall` is what a savings floor for `all` holds: by default, all that was sent.
    """
    if len(named := [name for name in report.by_compressor if name != "unknown"]) > 1:
        raise ProbesError(
            f"The recording mixes the compressors {', '.join(named)}, so one could hide another's "
            "failure. Name the folder of one."
        )
    if not report.by_kind:
        return FloorReport(policy.version, [Check(ALL, "results", "1", "0", "unmeasured", "no tool result")])
    policy.require(_MEASURES, report.by_kind, noun="result", otherwise="is for `gate` alone")
    groups = {**report.by_kind, ALL: report.summary}
    savings: dict[str, Savings] = {**groups, ALL: overall or report.traffic}
    rows = [
        row
        for floor in policy.floors
        for row in _checks(floor, groups[floor.kind], savings[floor.kind], report)
    ]
    rows += [
        Check(
            kind, "unmeasured", _most(0), f"{group.unmeasured:,}", "unmeasured", "results could not be judged"
        )
        for kind, group in report.by_kind.items()
        if group.unmeasured
    ]
    allowed = whole.gaps if (whole := policy.for_kind(ALL)) else None
    missing = sum(gap.count for gap in ranking.gaps(report))
    if missing or allowed is not None:
        status: Status = "pass" if missing <= (allowed or 0) else "unmeasured"
        rows.append(
            Check(ALL, "gaps", _most(allowed or 0), f"{missing:,}", status, "missing from the recording")
        )
    return FloorReport(policy.version, rows)


def _checks(floor: Floor, group: Group, tokens: Savings, report: Report) -> Iterator[Check]:
    if floor.savings is not None:
        detail = f"{group.untouched:,} of {group.changed + group.untouched:,} results passed through"
        yield _share(floor, "savings", tokens.tokens_saved, tokens.tokens_before, detail)
    for dimension in DIMENSIONS:
        if getattr(floor, dimension) is not None:
            yield _retention(floor, dimension, group.dimensions[dimension], "none in a changed result")
    if floor.needed is not None:
        why = "the agent used none" if report.needed_turns else "the agent must have seen the originals"
        yield _retention(floor, "needed", group.needed, why)
    if floor.distortions is not None:
        status: Status = "pass" if group.distortions <= floor.distortions else "fail"
        detail = f"in {group.changed:,} changed results"
        yield Check(
            floor.kind, "distortions", _most(floor.distortions), f"{group.distortions:,}", status, detail
        )


def _retention(floor: Floor, measure: str, tally: Tally, why_none: str) -> Check:
    kept = tally.retained if floor.retained_only else tally.total - tally.lost
    detail = f"{tally.lost:,} lost, {tally.recoverable:,} recoverable of {tally.total:,}"
    return _share(floor, measure, kept, tally.total, detail if tally.total else why_none)


def _share(floor: Floor, measure: str, part: int, whole: int, detail: str) -> Check:
    least = getattr(floor, measure)
    status: Status = "unmeasured" if not whole else "pass" if reaches(part, whole, least) else "fail"
    return Check(floor.kind, measure, as_percent(least), found_against(part, whole, least), status, detail)


def _for_xml(text: str) -> str:
    return printable(text).translate({0xFFFE: "\ufffd", 0xFFFF: "\ufffd"})


def _most(count: int) -> str:
    return f"max {count:,}"
