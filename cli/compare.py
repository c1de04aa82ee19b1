"""`compare`: did this change make it worse?"""

from functools import partial

import click

from headroom_probes.analyzer.analysis import analyze
from headroom_probes.analyzer.checks.compare import compare
from headroom_probes.analyzer.checks.runs import named_runs
from headroom_probes.analyzer.model.config import load_config
from headroom_probes.analyzer.render import comparison as changes
from headroom_probes.analyzer.render import sentences
from headroom_probes.cli import reporting
from headroom_probes.cli.console import progress
from headroom_probes.cli.deciding import show_decision, warn_of_all_gaps
from headroom_probes.cli.options import config_option, jobs_option, tokenizer_option, write_output
from headroom_probes.records.text.printable import printable


@click.command("compare")
@click.argument("before", type=click.Path(readable=False))
@click.argument("after", type=click.Path(readable=False))
@click.argument("more", nargs=-1, metavar="[MORE]...", type=click.Path(readable=False))
@click.option(
    "--fail-on-regression",
    is_flag=True,
    help="Exit 1 on a new loss or distortion, or on a result of BEFORE that cannot be compared.",
)
@reporting.all_option
@click.option(
    "--html", type=reporting.OutputFile(), help="Write the choice between them as one printable page."
)
@reporting.markdown_option
@reporting.mask_option
@reporting.monthly_spend_option
@config_option
@tokenizer_option
@jobs_option
def command(
    *,
    before: str,
    after: str,
    more: tuple[str, ...],
    fail_on_regression: bool,
    everything: bool,
    html: str | None,
    markdown: str | None,
    mask: bool,
    monthly_spend: float | None,
    config: str | None,
    tokenizer: str | None,
    jobs: int | None,
) -> None:
    """List the facts that AFTER lost and BEFORE kept, and the other way round.

    BEFORE and AFTER are recordings of the same work, such as two replays of it. With three or more, it prints
    one table instead, and says which compressors are worth having.

    \b
    Examples:
      headroom-probes compare main/ branch/
      headroom-probes compare main/ branch/ --fail-on-regression --markdown pr.md
      headroom-probes compare runs/* --html decision.html

    Exit status: 0 done; 1 a regression, with --fail-on-regression; 2 wrong usage or nothing to compare.
    """
    if more and fail_on_regression:
        raise click.UsageError("--fail-on-regression compares two recordings.")
    paths, quiet = (before, after, *more), reporting.takes_stdout(html, markdown)
    settings = load_config(config)
    with progress() as update:
        analyses = [
            analyze(path, config=settings, tokenizer=tokenizer, jobs=jobs, progress=update) for path in paths
        ]
    warn_of_all_gaps([analysis.report for analysis in analyses])
    show = partial(show_decision, html=html, mask=mask, monthly_spend=monthly_spend)
    if more:
        show(named_runs(paths, analyses), markdown=markdown, quiet=quiet)
        return
    comparison = compare(*analyses)
    if html:
        show(named_runs(paths, analyses), markdown=None, quiet=True)
    names = [sentences.place(before), sentences.place(after)]
    if names[0] == names[1] or not all(names):
        names = ["before", "after"]
    if markdown:
        write_output(markdown, changes.as_markdown(comparison, names, mask=mask))
    if not quiet:
        click.echo(changes.as_text(comparison, names, everything=everything))
        if found := comparison.worse.facts or comparison.worse.distortions:
            arguments = (found[0].result.id, *(("--config", config) if config else ()))
            click.echo(f"\nNext\n  {printable(sentences.command('show', [after], *arguments))}")
    raise click.exceptions.Exit(int(fail_on_regression and comparison.regressed))
