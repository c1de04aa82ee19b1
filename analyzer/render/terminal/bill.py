"""The bill for a terminal: its parts, its clients and models, and the turns that broke the cache."""

from collections.abc import Sequence

from rich.cells import cell_len

from headroom_probes.analyzer.model.report import Report
from headroom_probes.analyzer.render.scope import Scope
from headroom_probes.analyzer.render.terminal.screen import Screen

_WIDTHS = (10, 10, 8, 17)
_SESSION_SHOWN = 12
"""Enough of a conversation's name for `--conversation`."""


def draw_bill(screen: Screen, report: Report, scope: Scope, rows: int | None) -> None:
    if tables := scope.bill_tables(report):
        screen.add()
    longest = max((cell_len(row[0]) for table in tables for row in table.rows), default=0)
    width = max(8, min(longest, screen.width - sum(_WIDTHS) - 2))
    for number, (header, table) in enumerate(tables):
        shown = table[:rows] if number else table
        heads = "" if number else _columns(tables[-1].header[1:]).lower()
        rest = f" ({len(shown)} of {len(table):,})" * (len(shown) < len(table))
        screen.add((header[0].ljust(width + 2) if heads else header[0], "bold"), (heads or rest, "dim"))
        for name, *cells in shown:
            name = screen.shorten(name, width)
            screen.add(f"  {name}{' ' * (width - cell_len(name))}{_columns(cells)}")
    if breaks := scope.cache_breaks(report):
        first = f" (first {rows})" * (rows is not None and len(breaks) > rows)
        screen.heading("Cache breaks", f"the dearest turns{first}")
    for each in breaks[:rows]:
        screen.say(f"{each.session[:_SESSION_SHOWN]} turn {each.turn:,}: {each.price}, {each.changed}")


def _columns(cells: Sequence[str]) -> str:
    return "".join(f" {cell:>{width - 1}}" for cell, width in zip(cells, _WIDTHS, strict=False)).rstrip()
