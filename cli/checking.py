"""`--floors` and `--baseline`, which `analyze` and `replay` share."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import click

from headroom_probes.cli.options import require_writable, write_output
from headroom_probes.cli.reporting import OutputFile
from headroom_probes.records.errors import ProbesError

if TYPE_CHECKING:
    from headroom_probes.analyzer.analysis import Analysis
    from headroom_probes.analyzer.checks.floors import Check
    from headroom_probes.analyzer.model.selection import Selection

_OPTIONS = (
    click.option(
        "--floors", type=click.Path(), metavar="FILE", help="Exit 1 if a limit in this TOML file is not met."
    ),
    click.option(
        "--baseline",
        type=click.Path(dir_okay=False),
        metavar="FILE",
        help="Exit 1 on any loss or distortion that this file does not accept.",
    ),
    click.option("--update-baseline", is_flag=True, help="Write --baseline so that it accepts this run."),
    click.option("--junit", type=OutputFile(), help="Write the outcome of the checks as JUnit XML."),
)


def check_options[F: Callable[..., Any]](function: F) -> F:
    """Adds the options that `Checker` takes."""
    for option in reversed(_OPTIONS):
        function = option(function)
    return function


class Checked(NamedTuple):
    checks: "list[Check]"
    text: str
    markdown: str


class Checker:
    """Takes its options out of a command's. It reads their files at once, so that a typo costs no wait."""

    def __init__(self, options: dict[str, Any]) -> None:
        floors, self._path = options.pop("floors"), options.pop("baseline")
        self._update, self.junit = options.pop("update_baseline"), options.pop("junit")
        self.has_floors, self.is_wanted = bool(floors), bool(floors or self._path)
        for name, value in (("--floors", floors), ("--baseline", self._path)):
            if value == "":
                # An unset variable in a CI script must not switch the check off.
                raise click.UsageError(f"{name} needs the name of a file.")
        if self.junit and not self.is_wanted:
            raise click.UsageError("--junit reports on checks, so it needs --floors FILE or --baseline FILE.")
        if self._update and not self._path:
            raise click.UsageError("--update-baseline needs --baseline FILE.")
        if floors:
            from headroom_probes.analyzer.checks.policy import load_floors

            self._policy = load_floors(floors)
        if self._path:
            outputs = [self.junit, *(options.get(name) for name in ("json_output", "html", "markdown"))]
            if self._path == "-" or os.path.realpath(self._path) in map(
                os.path.realpath, filter(None, outputs)
            ):
                raise click.UsageError("--baseline needs a file of its own.")
            self._load_baseline(Path(self._path))

    def check(self, analysis: "Analysis", select: "Selection", *, everything: bool = False) -> Checked:
        """Raises `NothingMeasured` if there is nothing to check. Updates the baseline, if that was asked."""
        parts = []
        if self.has_floors:
            from headroom_probes.analyzer.checks.floors import check_floors
            from headroom_probes.analyzer.render import floors

            checks = check_floors(analysis, self._policy, select)
            parts.append(Checked(checks, floors.as_text(checks), floors.as_markdown(checks)))
        if self._update or not self.has_floors:
            analysis.require_measured()
        if self._path:
            parts.append(self._check_baseline(analysis, select, everything))
        return Checked(
            [check for part in parts for check in part.checks],
            "\n\n".join(part.text for part in parts),
            "\n".join(part.markdown for part in parts),
        )

    def finish(self, checked: Checked, *, quiet: bool) -> None:
        """Prints the outcome, and exits with 1 if a check failed."""
        if not self.is_wanted:
            return
        from headroom_probes.analyzer.checks.floors import failing
        from headroom_probes.analyzer.render.floors import as_junit

        if self.junit:
            write_output(self.junit, as_junit(checked.checks))
        click.echo(f"\n{checked.text}", err=quiet)
        raise click.exceptions.Exit(1 if failing(checked.checks) else 0)

    def _load_baseline(self, path: Path) -> None:
        from headroom_probes.analyzer.checks import baseline_file

        self._baseline = baseline_file.Baseline()
        if self._update:
            require_writable(path)
        if not path.exists():
            if self._update:
                return
            raise ProbesError(f"There is no baseline at {path}. To make one, add --update-baseline.")
        try:
            self._baseline = baseline_file.load_baseline(path)
        except baseline_file.BadBaseline:
            if not self._update:
                raise
            baseline_file.require_replaceable(path)

    def _check_baseline(self, analysis: "Analysis", select: "Selection", everything: bool) -> Checked:
        from headroom_probes.analyzer.checks.baseline import check_baseline, make_baseline
        from headroom_probes.analyzer.checks.baseline_file import as_file
        from headroom_probes.analyzer.render import baseline as render

        outcome = check_baseline(analysis, self._baseline, select)
        if not self._update:
            text = render.as_text(outcome, everything=everything)
            return Checked(outcome.checks(), text, render.as_markdown(outcome))
        if outcome.is_complete:
            baseline = make_baseline(analysis, select)
            write_output(self._path, as_file(baseline))
            said = f"Updated the baseline: {render.updated(outcome)}."
            outcome = check_baseline(analysis, baseline, select)
        else:
            said = f"FAIL: the baseline was not updated: {'; '.join(render.incomplete(outcome))}."
        return Checked(outcome.checks(), said, f"**{said}**\n")
