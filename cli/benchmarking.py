"""What `quick`, `benchmark`, `suite` and `report` share: their options, and printing the results."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from headroom_probes.cli.compressor_options import NAMES, timeout_option
from headroom_probes.cli.console import console, progress
from headroom_probes.cli.options import output_option, require_writable
from headroom_probes.records.text.printable import printable

if TYPE_CHECKING:
    from headroom_probes.benchmarks.tiers.results import SuiteResult
    from headroom_probes.benchmarks.tiers.run import Progress
    from headroom_probes.benchmarks.tiers.settings import Settings

_PROVIDERS = click.Choice(["openai", "anthropic"])
_COUNT = click.IntRange(min=1)

ci_option = click.option(
    "--ci", is_flag=True, help="Exit 1 if anything is unmeasured or skipped, or nothing was compressed."
)
strict_option = click.option("--strict", is_flag=True, help="Exit 1 on an inconclusive result too.")
data_option = click.option(
    "--data",
    type=click.Path(path_type=Path),
    metavar="PATH",
    help="Do not download datasets: read NAME.jsonl, NAME.parquet or NAME/ from this folder.",
)
run_code_option = click.option(
    "--run-code",
    is_flag=True,
    help="Let HumanEval run the model's code, with resource limits but no sandbox.",
)

_RUN_OPTIONS = (
    click.option(
        "--model",
        metavar="NAME",
        help="The model to ask. Default: gpt-6-luna, or claude-haiku-4-5 for anthropic.",
    ),
    click.option("--provider", type=_PROVIDERS, help="Default: anthropic for a claude model, else openai."),
    click.option("--compressor", metavar="NAME", help=f"{NAMES} Default: a running proxy, else reference."),
    click.option(
        "--port",
        type=click.IntRange(1, 65535),
        metavar="PORT",
        help="Use the Headroom proxy on this local port. Default: look for one on 8787.",
    ),
    click.option("--no-proxy", is_flag=True, help="Do not look for a Headroom proxy."),
    output_option("Write report_card.md, results.json, report.html and the recording here."),
    ci_option,
    strict_option,
    click.option(
        "--margin",
        type=float,
        metavar="POINTS",
        help="Accuracy loss to allow, in percentage points. Default: 5.",
    ),
    click.option(
        "--budget", "budget_usd", type=float, metavar="USD", help="Stop before the cost exceeds this."
    ),
    click.option(
        "--price", type=(float, float), metavar="IN OUT", help="Dollars for a million tokens, in and out."
    ),
    click.option("--dry-run", is_flag=True, help="Estimate the cost, and ask no model."),
    click.option("--seed", type=int, metavar="N", help="Seed for sampling cases. Default: 0."),
    click.option("--judge-model", metavar="NAME", help="The model that grades answers. Default: --model."),
    click.option("--judge-provider", type=_PROVIDERS, help="As --provider, for the judge."),
    click.option("--similarity", is_flag=True, help="Also report embedding similarity."),
    click.option("--concurrency", type=_COUNT, metavar="N", help="Cases to run at once. Default: 4."),
    click.option("--max-tokens", type=_COUNT, metavar="N", help="The longest reply. Default: 1024."),
    click.option("--no-cache", is_flag=True, help="Neither use nor keep cached replies."),
    timeout_option,
)


def cases_option(help: str, default: int | None = None) -> Callable[[Any], Any]:
    return click.option("-n", "--cases", "n", type=_COUNT, default=default, metavar="N", help=help)


def run_options[F: Callable[..., Any]](function: F) -> F:
    for option in reversed(_RUN_OPTIONS):
        function = option(function)
    return function


def run_and_report(
    work: Callable[["Settings", "Progress"], "SuiteResult"],
    *,
    output: Path | None,
    ci: bool,
    strict: bool,
    no_proxy: bool,
    no_cache: bool,
    **options: Any,
) -> None:
    from headroom_probes.benchmarks.tiers.reports import save_reports
    from headroom_probes.benchmarks.tiers.settings import Settings, new_folder

    given = {name: value for name, value in options.items() if value is not None}
    recording = new_folder(output / "recordings") if output else None
    settings = Settings(proxy=not no_proxy, cache=not no_cache, recording=recording, **given)
    if output and not settings.dry_run:
        require_writable(output, is_folder=True)
    # Hugging Face's progress bars and retry logs would overwrite our progress display.
    for name in ("HF_DATASETS_DISABLE_PROGRESS_BARS", "HF_HUB_DISABLE_PROGRESS_BARS"):
        os.environ.setdefault(name, "1")
    for name in ("DATASETS_VERBOSITY", "HF_HUB_VERBOSITY"):
        os.environ.setdefault(name, "critical")
    with progress() as update:
        result = work(settings, update)
    try:
        # A dry run must not replace results that were paid for.
        paths = save_reports(result, output) if output and not settings.dry_run else {}
    finally:
        show(result)
    if paths:
        click.echo(printable(f"Wrote {', '.join(map(str, paths.values()))}"))
    raise click.exceptions.Exit(result.exit_code(ci=ci, strict=strict))


def show(result: "SuiteResult") -> None:
    from headroom_probes.benchmarks.tiers.render.captions import next_step
    from headroom_probes.benchmarks.tiers.render.terminal import terminal

    out = console()
    if not out.is_terminal:
        # Do not wrap lines in a log, where a wrapped message cannot be searched for.
        out.width = 1000
    with out.capture() as captured:
        for part in terminal(result, out.width):
            out.print(part)
    click.echo("\n".join(line.rstrip() for line in captured.get().splitlines()), color=True)
    if step := next_step(result):
        click.echo(printable(f"\nTo see which facts went: {step}"))
