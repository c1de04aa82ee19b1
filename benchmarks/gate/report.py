"""The gate's verdict: for each case, for each kind, and as text."""

import textwrap
from collections.abc import Callable, Iterator, Sequence
from typing import Literal

import msgspec

from headroom_probes.analyzer.checks.floors import Check, Status
from headroom_probes.analyzer.checks.policy import ALL, Floor, FloorPolicy, as_percent, found_against, reaches
from headroom_probes.analyzer.model.figures import count
from headroom_probes.analyzer.render import markdown, sentences
from headroom_probes.analyzer.render.floors import as_junit
from headroom_probes.analyzer.render.tables import text_table
from headroom_probes.records.model import Record
from headroom_probes.records.text.printable import one_line
from headroom_probes.records.text.secrets import mask_secrets

type Outcome = Literal["kept", "recovered", "lost", "unmeasured"]

MEASURES = ("accuracy", "savings", "net_savings")
_HEADER = ("Kind", "Kept", "Recovered", "Lost", "Accuracy", "Floor", "Saved", "Floor", "Net", "Status")
_ALIGN = "lrrrrrrrrl"
_LEGEND = "Net is what was saved after the tokens that retrievals brought back."
_WIDTH = 80


class CaseResult(msgspec.Struct, kw_only=True):
    id: str
    kind: str
    outcome: Outcome = "unmeasured"
    reason: str = ""
    """Why it is lost or unmeasured."""
    answer: str = ""
    """The answer from the compressed content."""
    correct_whole: bool | None = None
    """Whether the answer from the whole content was right. None when there was none."""
    pass_through: bool
    tokens_before: int
    tokens_after: int
    tokens_expanded: int = 0
    unknown_markers: list[str] = []
    """For each of its markers that no style describes, the configuration lines that would."""


class KindResult(msgspec.Struct, frozen=True):
    """The cases of one kind, against its floor."""

    kind: str
    floor: Floor | None
    cases: list[CaseResult]

    @property
    def accuracy(self) -> float:
        """The share of cases that are kept or recovered."""
        return self._share("accuracy")

    @property
    def savings(self) -> float:
        return self._share("savings")

    @property
    def net_savings(self) -> float:
        return self._share("net_savings")

    @property
    def pass_through(self) -> int:
        return sum(case.pass_through for case in self.cases)

    @property
    def passed(self) -> bool:
        return not self.missed() and not self.count("unmeasured")

    def count(self, outcome: Outcome) -> int:
        return sum(case.outcome == outcome for case in self.cases)

    def _share(self, measure: str) -> float:
        part, whole = _fraction(measure, self.cases)
        return part / whole

    def missed(self) -> list[str]:
        limits = self.floor.limits() if self.floor else []
        return [measure for measure in limits if not self.meets(measure, self.cases)]

    def meets(self, measure: str, cases: Sequence[CaseResult]) -> bool:
        return reaches(*_fraction(measure, cases), getattr(self.floor, measure))


class CompressionReport(msgspec.Struct, frozen=True, kw_only=True):
    fixtures: str
    fixtures_version: str
    floors_version: str
    compressor: str
    solver: str
    kinds: dict[str, KindResult]
    """With `all` last, where there is a floor for it."""
    cases: list[CaseResult]
    notices: list[str]
    records: list[Record]
    """The run as a recording, for `write_recording`."""

    @property
    def exit_code(self) -> int:
        return int(bool(self.failing()))

    @property
    def pass_through(self) -> int:
        """How many cases the compressor left as they were."""
        return sum(case.pass_through for case in self.cases)

    def failing(self) -> dict[str, list[str]]:
        """Each kind that fails, with the ids of the cases that make it fail."""
        return {
            kind: list(_failure_reasons(result)) for kind, result in self.kinds.items() if not result.passed
        }

    def table(self) -> str:
        blocks = [self._title(), text_table(_HEADER, self._rows(), align=_ALIGN)]
        blocks.append("\n".join(textwrap.fill(one_line(note), _WIDTH) for note in self._notes()))
        warning, settings = sentences.unknown_markers(self.cases)
        if warning:
            blocks.append(
                "\n".join([textwrap.fill(warning, _WIDTH), *(f"  {one_line(s)}" for s in settings)])
            )
        for kind in self.failing():
            lines = textwrap.wrap(one_line(f"{kind}: {_faults(self.kinds[kind])}"), _WIDTH)
            for reason, ids in _by_reason(self.kinds[kind]).items():
                said = one_line(f"{reason}: {', '.join(ids)}")
                lines += textwrap.wrap(
                    said, _WIDTH, initial_indent="  ", subsequent_indent="    ", break_on_hyphens=False
                )
            blocks.append("\n".join(lines))
        return "\n\n".join([*blocks, one_line(self._verdict())])

    def markdown(self, *, mask: bool = True) -> str:
        def code(text: str) -> str:
            return markdown.code(text, mask=mask, width=300)

        faults = [
            f"- {code(kind)}: {_faults(self.kinds[kind])}"
            + "".join(
                f"\n  - {code(reason)}: {', '.join(map(code, ids))}"
                for reason, ids in _by_reason(self.kinds[kind]).items()
            )
            for kind in self.failing()
        ]
        warning, settings = sentences.unknown_markers(self.cases)
        return markdown.document(
            "## Compression gate",
            f"**{self._verdict(code)}**",
            self._title(code),
            markdown.table(_HEADER, [[code(kind), *cells] for kind, *cells in self._rows()], align=_ALIGN),
            " ".join(self._notes(code)),
            markdown.settings(warning, map(mask_secrets, settings) if mask else settings),
            "\n".join(faults),
        )

    def junit(self) -> bytes:
        checks = [check for result in self.kinds.values() for check in _checks(result)]
        return as_junit(checks)

    def _title(self, quote: Callable[[str], str] = one_line) -> str:
        version = f" (version {quote(self.fixtures_version)})" if self.fixtures_version else ""
        floors = f" Floors: version {quote(self.floors_version)}." if self.floors_version else ""
        return (
            f"Compressor: {quote(self.compressor)}. Solver: {quote(self.solver)}.\n"
            f"Fixtures: {quote(self.fixtures)}{version}, "
            f"{count(len(self.cases), 'case')}.{floors}"
        )

    def _rows(self) -> Iterator[list[str]]:
        for kind, result in self.kinds.items():
            row = [kind, *(str(result.count(outcome)) for outcome in ("kept", "recovered", "lost"))]
            for measure in MEASURES:
                least = getattr(result.floor, measure, None)
                row += [found_against(*_fraction(measure, result.cases), least), as_percent(least)]
            yield [*row[:-1], "FAIL" if not result.passed else "pass" if result.floor else "no floor"]

    def _notes(self, quote: Callable[[str], str] = str) -> Iterator[str]:
        yield _LEGEND
        cases = count(len(self.cases), "case")
        right = sum(bool(case.correct_whole) for case in self.cases)
        yield f"From the whole content, the solver got {right:,} of {cases} right."
        if self.pass_through:
            yield f"{self.pass_through:,} of {cases} passed through unchanged."
        if unmeasured := sum(case.outcome == "unmeasured" for case in self.cases):
            yield f"{unmeasured:,} of {cases} could not be measured."
        yield from (f"{quote(notice)}." for notice in self.notices)

    def _verdict(self, quote: Callable[[str], str] = str) -> str:
        if failing := self.failing():
            return f"FAIL: {', '.join(map(quote, failing))}."
        if ALL not in self.kinds and (free := [kind for kind, each in self.kinds.items() if not each.floor]):
            return f"PASS: every floor is met, but there is none for {', '.join(map(quote, free))}."
        return "PASS: every floor is met."


def by_kind(cases: list[CaseResult], floors: FloorPolicy) -> dict[str, KindResult]:
    groups: dict[str, list[CaseResult]] = {}
    for case in cases:
        groups.setdefault(case.kind, []).append(case)
    if floors.for_kind(ALL):
        groups[ALL] = cases
    return {kind: KindResult(kind, floors.for_kind(kind), group) for kind, group in groups.items()}


def _fraction(measure: str, cases: Sequence[CaseResult]) -> tuple[int, int]:
    if measure == "accuracy":
        return sum(case.outcome in ("kept", "recovered") for case in cases), len(cases)
    before = sum(case.tokens_before for case in cases)
    expanded = sum(case.tokens_expanded for case in cases) if measure == "net_savings" else 0
    return before - sum(case.tokens_after for case in cases) - expanded, before


def _checks(result: KindResult) -> Iterator[Check]:
    for measure in result.floor.limits() if result.floor else ():
        least = getattr(result.floor, measure)
        found = found_against(*_fraction(measure, result.cases), least)
        ids = ", ".join(case.id for case in result.cases if not result.meets(measure, [case]))
        status: Status = "fail" if measure in result.missed() else "pass"
        yield Check(result.kind, measure, as_percent(least), found, status, ids)
    if unmeasured := [case for case in result.cases if case.outcome == "unmeasured"]:
        detail = "; ".join(f"{case.id}: {case.reason}" for case in unmeasured)
        yield Check(result.kind, "unmeasured", "max 0", str(len(unmeasured)), "unmeasured", detail)


def _faults(result: KindResult) -> str:
    return "; ".join(
        f"{check.found} unmeasured"
        if check.status == "unmeasured"
        else f"{check.measure} {check.found} (floor {check.floor})"
        for check in _checks(result)
        if check.status != "pass"
    )


def _failure_reasons(result: KindResult) -> dict[str, str]:
    """By id, why a case counts against a kind that fails."""
    missed, reasons = result.missed(), {}
    for case in result.cases:
        short = [measure for measure in missed if not result.meets(measure, [case])]
        if case.outcome == "unmeasured" or "accuracy" in short:
            if case.correct_whole is False and case.outcome == "lost":
                reasons[case.id] = "wrong from the whole content too, so check the case or the solver"
            else:
                reasons[case.id] = case.reason
        elif short:
            reasons[case.id] = "passed through" if case.pass_through else "saved too little"
    return reasons


def _by_reason(result: KindResult) -> dict[str, list[str]]:
    groups: dict[str, list[str]] = {}
    for id, reason in _failure_reasons(result).items():
        groups.setdefault(reason, []).append(id)
    return groups
