r"""What the backslash escapes in a string stand for.

There are two readings, which differ. Facts are read through `ALL_ESCAPES`, and markers through
`COMMON_ESCAPES`, which leaves `\b` and `\f` alone, does not join surrogate pairs, and keeps a lone `\r`.
"""

import re

ALL_ESCAPES = re.compile(
    r"\\(?:u([dD][89abAB][0-9a-fA-F]{2})\\u([dD][c-fC-F][0-9a-fA-F]{2})|u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})"
    r"""|([nrtbf"'/\\]))"""
)
COMMON_ESCAPES = re.compile(r"""\\(?:u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|([nrt"'/\\]))""")
_CONTROLS = {"n": "\n", "r": "\r", "t": "\t", "b": "\b", "f": "\f"}


def decode_any(escape: re.Match[str]) -> str:
    """The character for a match of `ALL_ESCAPES`."""
    if letter := escape[5]:
        # A carriage return alone ends a line.
        is_alone = letter == "r" and not escape.string.startswith(("\\n", "\\r"), escape.end())
        return "\n" if is_alone else _CONTROLS.get(letter, letter)
    if escape[1]:
        return chr(0x10000 + ((int(escape[1], 16) & 0x3FF) << 10 | int(escape[2], 16) & 0x3FF))
    return chr(int(escape[3] or escape[4], 16))


def decode_common(escape: re.Match[str]) -> str:
    """The character for a match of `COMMON_ESCAPES`."""
    letter = escape[3]
    return _CONTROLS.get(letter, letter) if letter else chr(int(escape[1] or escape[2], 16))


def unescape(text: str) -> str:
    """The text with one layer of the common escapes undone."""
    return "\\".join(map(_without_escapes, text.split("\\\\"))) if "\\" in text else text


def _without_escapes(part: str) -> str:
    # These three are nearly all that JSON has, and `replace` needs no call for each.
    part = part.replace("\\n", "\n").replace("\\t", "\t").replace('\\"', '"')
    return COMMON_ESCAPES.sub(decode_common, part)
