"""Reads the lines of a text through the string escapes around them."""

import bisect
import functools
import re
from collections.abc import Iterator

_ESCAPE = re.compile(r"""\\(?:u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|([nrt"'/\\]))""")


def _character(escape: re.Match[str]) -> str:
    if code := escape[1] or escape[2]:
        return chr(int(code, 16))
    return {"n": "\n", "r": "\r", "t": "\t"}.get(escape[3], escape[3])


def unescape(text: str) -> str:
    return _ESCAPE.sub(_character, text)


class Unescaped:
    """A line with up to `levels` layers of string escapes undone, and the way back to its offsets."""

    def __init__(self, line: str, levels: int) -> None:
        self._layers: list[str] = []
        self.text = line
        # Without a quote there is no string, and C:\new is a path.
        escaped = '"' in line
        while escaped and len(self._layers) < levels and "\\" in self.text:
            self._layers.append(self.text)
            self.text = unescape(self.text)
            escaped = '\\"' in self._layers[-1] and ('{"' in self.text or '["' in self.text)

    @functools.cached_property
    def _shifts(self) -> list[tuple[list[int], list[int]]]:
        """For each layer, innermost first: where each escape ends, after and before it was undone."""
        shifts = []
        for layer in reversed(self._layers):
            after, before = [0], [0]
            for escape in _ESCAPE.finditer(layer):
                after.append(after[-1] + escape.start() - before[-1] + 1)
                before.append(escape.end())
            shifts.append((after, before))
        return shifts

    def source(self, offset: int) -> int:
        for after, before in self._shifts:
            index = bisect.bisect_right(after, offset) - 1
            offset += before[index] - after[index]
        return offset


def lines_with(hint: str, text: str) -> Iterator[tuple[int, int]]:
    at = text.find(hint)
    while at >= 0:
        end = text.find("\n", at)
        end = len(text) if end < 0 else end
        yield text.rfind("\n", 0, at) + 1, end
        at = text.find(hint, end + 1)
