"""`analyze`: the report on a recording."""

from functools import partial
from typing import Any

import click

from headroom_probes.cli import reporting
from headroom_probes.cli.checking import Checker, check_options
from headroom_probes.cli.console import progress
from headroom_probes.cli.options import (
    config_option,
    jobs_option,
    scheduler_option,
    since_option,
    tokenizer_option,
    until_option,
)


@click.command("analyze")
@click.argument("paths", nargs=-1, metavar="PATH...", type=click.Path(readable=False))
@click.option(
    "--recordings", multiple=True, metavar="DIR", type=click.Path(readable=False), help="The same as a PATH."
)
@reporting.output_options
@reporting.all_option
@reporting.monthly_spend_option
@check_options
@since_option
@until_option
@click.option(
    "--conversation",
    "sessions",
    multiple=True,
    metavar="NAME",
    help="Only conversations whose name starts with NAME. Repeatable.",
)
@click.option("--tool", "tools", multiple=True, metavar="NAME", help="Only this tool's results. Repeatable.")
@click.option(
    "--model", "models", multiple=True, metavar="NAME", help="Only this model's requests. Repeatable."
)
@click.option(
    "--compressor", "compressors", multiple=True, metavar="NAME", help="Only this compressor's requests."
)
@config_option
@tokenizer_option
@jobs_option
@click.option("--no-cache", is_flag=True, help="Neither read nor write the cache of earlier runs.")
@scheduler_option
def command(
    *,
    paths: tuple[str, ...],
    recordings: tuple[str, ...],
    config: str | None,
    no_cache: bool,
    everything: bool,
    monthly_spend: float | None,
    **options: Any,
) -> None:
    """Report what compression saved and what it lost.

    A PATH is a folder, a file or a URL: a recording, Headroom's JSONL, a mitmproxy dump or a HAR file.
    On an agent's transcripts, it reports what each compaction forgot.

    \b
    Examples:
      headroom-probes analyze ~/.claude/projects
      headroom-probes analyze recording/
      headroom-probes analyze recording/ --html report.html
      headroom-probes analyze recording/ --since 2h --tool bash
      headroom-probes analyze recording/ --json-output | jq .aggregate
      headroom-probes analyze recording/ --floors floors.toml --markdown pr.md

    Exit status: 0 done; 1 a floor or the baseline failed; 2 wrong usage, unreadable input or
    nothing measured.
    """
    from headroom_probes.analyzer.analysis import analyze
    from headroom_probes.analyzer.checks.runs import holds_alternatives, separate_runs
    from headroom_probes.analyzer.model.config import load_config
    from headroom_probes.analyzer.model.selection import Selection
    from headroom_probes.analyzer.render.scope import Scope

    paths += recordings
    if not paths:
        raise click.UsageError("Name a recording to analyze. To see one made, run: headroom-probes demo")
    checker = Checker(options)
    select = Selection(**{name: options.pop(name) for name in Selection.__struct_fields__})
    outputs = {name: options.pop(name) for name in ("json_output", "html", "markdown")}
    mask = options.pop("mask")
    quiet = reporting.takes_stdout(checker.junit, *outputs.values())

    with progress() as update:
        read = partial(
            analyze, paths, config=load_config(config), cache=not no_cache, progress=update, **options
        )
        analysis = read(select=select)
        if select.tools and holds_alternatives(analysis.report):
            raise click.UsageError("This holds several compressors. With --tool, name one with --compressor.")
        is_choice = holds_alternatives(analysis.report) and not checker.is_wanted
        runs = separate_runs(analysis.report, select, lambda one: read(select=one)) if is_choice else []
    reporting.warn_about(analysis)
    checked = checker.check(analysis, select, everything=everything)

    scope = Scope(paths, config, select, monthly_spend)
    if runs:
        from headroom_probes.cli.deciding import show_decision

        results_page, outputs["html"] = (outputs["html"], None) if everything else (None, outputs["html"])
        json_output = outputs.pop("json_output")
        reporting.write_outputs(analysis, scope, json_output=json_output, html=results_page, mask=mask)
        show_decision(runs, mask=mask, quiet=quiet, monthly_spend=monthly_spend, **outputs)
        if not quiet:
            click.echo("\nFor the report on one of them, add --compressor NAME.")
            click.echo("For a page of each result under each compressor, add --all --html FILE.")
        return
    reporting.write_outputs(analysis, scope, mask=mask, appendix=checked.markdown, **outputs)
    if not quiet:
        reporting.print_terminal_report(analysis, scope, page=outputs["html"], everything=everything)
    reporting.keep_until_exit(analysis)
    checker.finish(checked, quiet=quiet)
