"""Pieces of GitHub Markdown in which users' text stays text."""

import re
from collections.abc import Iterable, Sequence

from headroom_probes.records.text.printable import one_line
from headroom_probes.records.text.secrets import mask_secrets

_WIDTH = 120


def code(text: str, *, mask: bool = True, width: int = _WIDTH) -> str:
    """Users' text as inline code, where no markup, link, mention or emoji is read into it.

    It is masked before it is cut, since half a secret no longer looks like one.
    """
    line = one_line(mask_secrets(text) if mask else text, width)
    if not line.strip():
        return ""
    fence = "`" * (max(map(len, re.findall("`+", line)), default=0) + 1)
    # Markdown strips one space from each end when both have one.
    pad = " " if line[0] in "` " or line[-1] in "` " else ""
    return f"{fence}{pad}{line}{pad}{fence}"


def table(header: Sequence[str], rows: Iterable[Sequence[object]], *, align: str = "") -> str:
    """A table of cells that are already Markdown: pass users' text through `code`.

    `align` has an `l` or an `r` for each column. By default only the first is on the left.
    """
    rules = [":--" if side == "l" else "--:" for side in align or "l".ljust(len(header), "r")]
    lines = ([str(cell).replace("|", "\\|") for cell in row] for row in (header, rules, *rows))
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def settings(sentence: str, lines: Iterable[str]) -> str:
    """Our sentence over lines of TOML. Each starts with a key of ours, so none can close the fence."""
    return sentence and "\n".join([sentence, "", "```toml", *lines, "```"])


def details(summary: str, body: str) -> str:
    """A section that starts folded. `summary` is our own plain text."""
    return f"<details><summary>{summary}</summary>\n\n{body}\n\n</details>"


def document(*blocks: str) -> str:
    """The blocks that are not empty, as one text."""
    return "\n\n".join(block for block in blocks if block) + "\n"
