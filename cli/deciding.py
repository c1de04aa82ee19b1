"""Prints the choice between compressors and writes its files, for `replay`, `compare` and `analyze`."""

from collections.abc import Sequence

import click
import msgspec

from headroom_probes.analyzer.checks.decision import decide
from headroom_probes.analyzer.checks.runs import Run
from headroom_probes.analyzer.model.report import Report
from headroom_probes.analyzer.render import decision as views
from headroom_probes.cli import reporting
from headroom_probes.cli.options import write_output
from headroom_probes.records.model import Gap


def warn_of_all_gaps(reports: Sequence[Report], remarks: Sequence[Gap] = ()) -> None:
    """Each replay repeats its source's gaps, so each gap is shown only once."""
    gaps = dict.fromkeys(gap for report in reports for gap in report.gaps)
    reporting.warn_of_gaps(msgspec.structs.replace(reports[0], gaps=[*gaps, *remarks]))


def show_decision(
    runs: Sequence[Run],
    *,
    html: str | None,
    markdown: str | None,
    mask: bool,
    quiet: bool,
    monthly_spend: float | None,
) -> None:
    decision = decide(runs, monthly_spend)
    if html:
        from headroom_probes.analyzer.render.page.decision import page

        write_output(html, page(decision, mask=mask))
    if markdown:
        write_output(markdown, views.as_markdown(decision, mask=mask))
    if not quiet:
        click.echo(views.as_text(decision))
