"""Tables as plain text, which reads the same in a terminal and in a CI log."""

from collections.abc import Iterable, Sequence

from rich.cells import cell_len

from headroom_probes.records.text.printable import one_line

_CELL_WIDTH = 70


def text_table(header: Sequence[str], rows: Iterable[Sequence[object]], *, align: str = "") -> str:
    """`align` has an `l` or an `r` for each column. By default only the first is on the left."""
    lines = [[one_line(str(cell), _CELL_WIDTH) for cell in row] for row in (header, *rows)]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]

    def padded(cell: str, width: int, side: str) -> str:
        padding = " " * (width - cell_len(cell))
        return cell + padding if side == "l" else padding + cell

    sides = align or "l".ljust(len(header), "r")
    return "\n".join("  ".join(map(padded, line, widths, sides)).rstrip() for line in lines)
