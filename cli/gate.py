"""`gate`: fails if accuracy or savings on test cases fall below a minimum."""

import asyncio
from pathlib import Path
from typing import Literal

import click

from headroom_probes.analyzer.checks.policy import EvalIncompleteError, load_floors
from headroom_probes.analyzer.model.config import load_config
from headroom_probes.benchmarks.gate.cases import Solver
from headroom_probes.benchmarks.gate.defaults import DEFAULT_FIXTURES, DEFAULT_FLOORS
from headroom_probes.benchmarks.gate.files import load_fixtures
from headroom_probes.benchmarks.gate.measure import SOLVER_TIMEOUT, measure_compression
from headroom_probes.benchmarks.gate.reading import ReadingSolver
from headroom_probes.benchmarks.replay.turns import write_recording
from headroom_probes.cli import reporting
from headroom_probes.cli.compressor_options import NAMES, require_no_recording, timeout_option
from headroom_probes.cli.console import progress
from headroom_probes.cli.options import config_option, output_option, tokenizer_option, write_output
from headroom_probes.compressors import load_router


@click.command("gate")
@click.option("--compressor", default="reference", metavar="NAME", help=f"{NAMES}  [default: reference]")
@click.option("--fixtures", type=click.Path(), metavar="FILE", help="Your test cases, as TOML or JSON.")
@click.option("--floors", type=click.Path(), metavar="FILE", help="Your minimums, as TOML.")
@click.option(
    "--budget",
    type=click.FloatRange(0, 1, min_open=True),
    metavar="SHARE",
    help="The share of each tool result to keep, for a compressor that takes a budget.",
)
@click.option("--model", metavar="NAME", help="Have this model answer. Default: a keyword search.")
@click.option(
    "--provider",
    type=click.Choice(["openai", "anthropic"]),
    help="The API to use for --model. Default: anthropic for a claude model, else openai.",
)
@output_option("Keep the run as a recording.")
@reporting.markdown_option
@click.option("--junit", type=reporting.OutputFile(), help="Write each check's outcome as JUnit XML.")
@reporting.mask_option
@timeout_option
@click.option(
    "--solver-timeout",
    type=click.FloatRange(min=0, max=86400, min_open=True),
    default=SOLVER_TIMEOUT,
    metavar="SECONDS",
    help=f"Give up on an answer after this long. Its case is unmeasured.  [default: {SOLVER_TIMEOUT:g}]",
)
@config_option
@tokenizer_option
def command(
    *,
    compressor: str,
    fixtures: str | None,
    floors: str | None,
    budget: float | None,
    model: str | None,
    provider: Literal["openai", "anthropic"] | None,
    output: Path | None,
    markdown: str | None,
    junit: str | None,
    mask: bool,
    timeout: float,
    solver_timeout: float,
    config: str | None,
    tokenizer: str | None,
) -> None:
    """Fail if accuracy or savings on test cases fall below a minimum.

    Each test case (fixture) is a tool result and a question about it. Each kind of content, such as JSON
    or code, has its own minimum (floor).

    \b
    Examples:
      headroom-probes gate --compressor reference
      headroom-probes gate --compressor py:shrink:Router --fixtures cases.toml --floors floors.toml
      headroom-probes gate --compressor headroom --model gpt-6-luna --markdown pr.md

    Exit status: 0 every floor is met; 1 a floor is missed, or a case could not be measured; 2 wrong usage,
    or a floor has no test case.
    """
    if provider and not model:
        raise click.UsageError("--provider is that of a model, so it needs --model NAME.")
    quiet = reporting.takes_stdout(markdown, junit)
    cases = load_fixtures(fixtures) if fixtures is not None else DEFAULT_FIXTURES
    policy = load_floors(floors) if floors is not None else DEFAULT_FLOORS
    settings = load_config(config)
    require_no_recording(output)
    router = load_router(compressor, timeout=timeout)
    solver: Solver = ReadingSolver(router)
    if model:
        from headroom_probes.benchmarks.gate.model_solver import ModelSolver

        solver = ModelSolver(router, model, provider)

    with progress() as update:
        measuring = measure_compression(
            cases,
            router,
            solver,
            floors=policy,
            budget_fraction=budget,
            scorer="strict" if model else "contains",
            solver_timeout=solver_timeout,
            config=settings,
            tokenizer=tokenizer,
            progress=update,
        )
        try:
            report = asyncio.run(measuring)
        except EvalIncompleteError as error:
            if floors is None:
                raise EvalIncompleteError(
                    f"{error} The default floors need all five kinds: give your own with --floors FILE."
                ) from None
            raise
    click.echo(report.table(), err=quiet)
    if output:
        write_recording(report.records, output)
    if markdown:
        write_output(markdown, report.markdown(mask=mask))
    if junit:
        write_output(junit, report.junit())
    raise click.exceptions.Exit(report.exit_code)
