"""Makes users' text safe to put on a terminal."""

import re

# Controls, bidirectional overrides, line separators and lone surrogates: all but the line feed and the tab.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """The text with each character that a terminal would act on spelled out, as `\\x1b`."""
    return _UNSAFE.sub(lambda match: ascii(match[0])[1:-1], text)


def one_line(text: str, width: int | None = None) -> str:
    """Printable text on one line, cut to `width` characters."""
    if width is not None:
        text = text[: width + 1]
    line = printable(text).replace("\n", "\\n").replace("\t", "\\t")
    return line if width is None or len(line) <= width else line[: width - 1] + "…"
