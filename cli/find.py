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
    """Search the tool results for a value, and show what compression did to it in each.

    TEXT is plain text, not a pattern. If no result has it as a whole value, the search ignores case and
    also looks inside longer values.

    \b
    Examples:
      headroom-probes find recording/ 45127
      headroom-probes find recording/ 'connection refused'
      headroom-probes find recording/ -- -17.5
    """
    from headroom_probes.analyzer.render.scope import Scope
    from headroom_probes.analyzer.render.terminal.traceview import draw_trace
    from headroom_probes.analyzer.render.trace import trace

    if not (text := text.strip()):
        raise click.UsageError("TEXT is empty. Give the value to look for.")
    analysis = reporting.look_at(paths, config)
    with progress() as update:
        found = trace(text, analysis, update)
    screen = reporting.new_screen()
    draw_trace(screen, text, found, analysis.report, Scope(paths, config), everything=everything)
    reporting.print_screen(screen)
