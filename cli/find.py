"""`find`: where a value went."""

import click

from headroom_probes.cli import reporting
from headroom_probes.cli.console import progress
from headroom_probes.cli.options import config_option


@click.command("find")
@click.argument("paths", nargs=-1, required=True, metavar="PATH...", type=click.Path(readable=False))
@click.argument("text")
@reporting.all_option
@config_option
def command(paths: tuple[str, ...], text: str, everything: bool, config: str | None) -> None:
    """Search the tool results for a value, and show what compression or a compaction did to it.

    TEXT is plain text, not a pattern. If no result has it as a whole value, the search ignores case and
    also looks inside longer values.

    \b
    Examples:
      headroom-probes find recording/ 45127
      headroom-probes find recording/ 'connection refused'
      headroom-probes find recording/ -- -17.5
    """
    from headroom_probes.analyzer.analysis import has_no_compressor
    from headroom_probes.analyzer.render.scope import Scope
    from headroom_probes.analyzer.render.terminal.compactions import draw_fates, fates_in_compactions
    from headroom_probes.analyzer.render.terminal.traceview import draw_trace
    from headroom_probes.analyzer.render.trace import trace

    if not (text := text.strip()):
        raise click.UsageError("TEXT is empty. Give the value to look for.")
    analysis = reporting.look_at(paths, config)
    screen, scope = reporting.new_screen(), Scope(paths, config)
    fates = fates_in_compactions(text, analysis)
    if not (fates and has_no_compressor(analysis) and not analysis.report.results):
        with progress() as update:
            found = trace(text, analysis, update)
        draw_trace(screen, text, found, analysis.report, scope, everything=everything)
    draw_fates(screen, fates, scope, everything=everything)
    reporting.print_screen(screen)
