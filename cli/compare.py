"""`compare`: did this change make it worse?"""

import click

from headroom_probes.analyzer.analysis import analyze
from headroom_probes.analyzer.checks.compare import compare
from headroom_probes.analyzer.model.config import load_config
from headroom_probes.analyzer.render import comparison as changes
from headroom_probes.analyzer.render import sentences
from headroom_probes.cli import reporting
from headroom_probes.cli.console import progress
from headroom_probes.cli.options import config_option, jobs_option, tokenizer_option, write_output
from headroom_probes.records.text.printable import printable


@click.command("compare")
@click.argument("before", type=click.Path(readable=False))
@click.argument("after", type=click.Path(readable=False))
@click.option(
    "--fail-on-regression",
    is_flag=True,
    help="Exit 1 on a new loss or distortion, or on a result of BEFORE that cannot be compared.",
)
@reporting.all_option
@reporting.markdown_option
@reporting.mask_option
@config_option
@tokenizer_option
@jobs_option
def command(
    *,
    before: str,
    after: str,
    fail_on_regression: bool,
    everything: bool,
    markdown: str | None,
    mask: bool,
    config: str | None,
    tokenizer: str | None,
    jobs: int | None,
) -> None:
    """List the facts that AFTER lost and BEFORE kept, and the other way round.

    BEFORE and AFTER are recordings of the same work, such as two replays of it.

    \b
    Examples:
      headroom-probes compare main/ branch/
      headroom-probes compare main/ branch/ --fail-on-regression --markdown pr.md

    Exit status: 0 done; 1 a regression, with --fail-on-regression; 2 wrong usage or nothing to compare.
    """
    settings = load_config(config)
    with progress() as update:
        analyses = [
            analyze(path, config=settings, tokenizer=tokenizer, jobs=jobs, progress=update)
            for path in (before, after)
        ]
    for analysis in analyses:
        reporting.warn_of_gaps(analysis.report)
    comparison = compare(*analyses)
    names = [sentences.place(before), sentences.place(after)]
    if names[0] == names[1] or not all(names):
        names = ["before", "after"]
    if markdown:
        write_output(markdown, changes.as_markdown(comparison, names, mask=mask))
    if not reporting.takes_stdout(markdown):
        click.echo(changes.as_text(comparison, names, everything=everything))
        if found := comparison.worse.facts or comparison.worse.distortions:
            arguments = (found[0].result.id, *(("--config", config) if config else ()))
            click.echo(f"\nNext\n  {printable(sentences.command('show', [after], *arguments))}")
    raise click.exceptions.Exit(int(fail_on_regression and comparison.regressed))
