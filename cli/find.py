"""`find`: where a value went."""

from collections.abc import Iterator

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
    """Tell where a value went: the results that held it, and what compression did to it in each.

    TEXT is plain text, not a pattern. If no result has it as a whole value, it is looked for in any case and
    inside longer values.

    \b
    Examples:
      headroom-probes find recording/ 45127
      headroom-probes find recording/ 'connection refused'
      headroom-probes find recording/ -- -17.5
    """
    from headroom_probes.analyzer.render.scope import Scope
    from headroom_probes.analyzer.render.terminal.traceview import draw_trace
    from headroom_probes.analyzer.render.trace import trace
    from headroom_probes.records.importers.sources import find_sources, read_source
    from headroom_probes.records.model import Record

    if not (text := text.strip()):
        raise click.UsageError("TEXT is empty. Give the value to look for.")
    analysis = reporting.look_at(paths, config)
    sources = find_sources(paths)
    with progress() as update:

        def records() -> Iterator[Record]:
            for done, source in enumerate(sources):
                update("Searching", done, len(sources))
                yield from read_source(source)

        found = trace(text, analysis, records())
    if not found.sightings and not analysis.report.summary.untouched:
        analysis.require_measured()
    screen = reporting.new_screen()
    draw_trace(screen, text, found, analysis.report, Scope(paths, config), everything=everything)
    reporting.print_screen(screen)
