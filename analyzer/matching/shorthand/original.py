"""The original, in the forms that a reading of shorthand is checked against."""

import functools
import re
from itertools import pairwise

_LAYOUT = str.maketrans("", "", " \t\r\n\"'")
_KEY = re.compile(r'"([^"\\\n]{1,200}+)" ?:')
_WORD = re.compile(r"[^\W_]++")
_OPENING = r"""\{(?:\r?\n\s*+)?["']|\[(?:\r?\n\s*+)?(?:[\[{"']|-?\d[\d.]*+(?:,|\]\s*+\Z))"""
_ONE_STRING = r'(?:"[^"\n]*+": ?)?"(?:[^"\\\n]|\\.)*+"?,?\s*+\Z'
_DATA = re.compile(rf"\s*+(?:{_OPENING}|{_ONE_STRING})")


def is_data(text: str) -> bool:
    """Whether it starts as an object or an array does, or is one quoted string, perhaps with its key."""
    return bool(_DATA.match(text))


def squeezed(line: str) -> str:
    """With single spaces, since shorthand seldom keeps the padding."""
    return " ".join(line.split())


def packed(text: str) -> str:
    """Without spaces, line breaks and quotes, which a change of format may take too."""
    return text.translate(_LAYOUT)


class Original:
    """Each form is worked out on first use."""

    def __init__(self, text: str) -> None:
        self.text = text

    @functools.cached_property
    def in_order(self) -> list[str]:
        """Its lines, squeezed."""
        return [squeezed(line) for line in self.text.split("\n")]

    @functools.cached_property
    def lines(self) -> set[str]:
        return set(self.in_order)

    @functools.cached_property
    def squeezed(self) -> str:
        """Every line ends in a line break."""
        return "\n".join(self.in_order) + "\n"

    @functools.cached_property
    def packed(self) -> str:
        return packed(self.text)

    @functools.cached_property
    def words(self) -> set[str]:
        return set(_WORD.findall(self.text))

    @functools.cached_property
    def keys(self) -> set[str]:
        """Those of its JSON objects."""
        return set(_KEY.findall(self.text))

    @functools.cached_property
    def seams(self) -> set[tuple[str, str]]:
        """The last word of each line, with the first of the next."""
        lines = pairwise(filter(None, self.in_order))
        return {(line.rpartition(" ")[2], following.partition(" ")[0]) for line, following in lines}

    def has_line(self, line: str) -> bool:
        return squeezed(line) in self.lines
