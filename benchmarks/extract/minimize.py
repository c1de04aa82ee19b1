"""Shrinks a text for as long as it still shows a fault."""

import json
import re
import time
from collections.abc import Callable, Sequence
from typing import Any

MOST_TRIES, MOST_SECONDS = 3000, 120
"""A fault that needs a long text, such as a cut at 2,000 characters, could be shrunk for hours."""
_DEEPEST = 50
"""Levels of JSON that are shrunk. It stays well inside Python's limit on recursion."""
_WORD = re.compile(r"[^\s,]+[\s,]*|[\s,]+")


class Minimizer:
    """Takes away JSON items, then lines, then words, by delta debugging."""

    def __init__(self, shows_fault: Callable[[str], bool]) -> None:
        self.gave_up = False
        """The limit was reached, so a smaller text may exist."""
        self._shows_fault = shows_fault
        self._tried: dict[int, bool] = {}
        self._deadline = time.monotonic() + MOST_SECONDS

    def shrink(self, text: str) -> str:
        if (smaller := self._shrink_json(text)) is not None:
            return smaller
        text = "".join(self._fewest(text.splitlines(keepends=True), "".join))
        # Line ends stay, so that two lines do not become one that no tool ever printed.
        for at in range(len(lines := text.splitlines(keepends=True))):
            body = lines[at].rstrip("\r\n")
            head, tail = "".join(lines[:at]), lines[at][len(body) :] + "".join(lines[at + 1 :])

            def build(words: Sequence[str], head: str = head, tail: str = tail) -> str:
                return head + "".join(words) + tail

            lines[at] = "".join(self._fewest(_WORD.findall(body), build)) + lines[at][len(body) :]
        return "".join(lines)

    def _shrink_json(self, text: str) -> str | None:
        """None unless the text is JSON that still shows the fault when it is written out again."""
        try:
            value = json.loads(text)
        except (ValueError, RecursionError):
            return None

        def write(value: Any) -> str:
            return json.dumps(value, indent=2 if "\n" in text.strip() else None, ensure_ascii=False)

        if not (isinstance(value, dict | list) and self._holds(write(value))):
            return None
        return write(self._shrink_value(value, write, _DEEPEST))

    def _shrink_value(self, value: Any, write: Callable[[Any], str], depth: int) -> Any:
        """`write` gives the whole text, with its argument in the place of `value`."""
        if not (depth and isinstance(value, dict | list)):
            return value
        is_object = isinstance(value, dict)

        def build(items: Sequence[tuple[Any, Any]]) -> Any:
            return dict(items) if is_object else [item for _, item in items]

        items = list(value.items() if isinstance(value, dict) else enumerate(value))
        items = self._fewest(items, lambda some: write(build(some)))
        for at, (key, item) in enumerate(items):

            def write_with(new: Any, at: int = at, key: Any = key) -> str:
                return write(build([*items[:at], (key, new), *items[at + 1 :]]))

            items[at] = key, self._shrink_value(item, write_with, depth - 1)
        return build(items)

    def _fewest[T](self, parts: list[T], build: Callable[[Sequence[T]], str]) -> list[T]:
        """Tries the text without each half of the parts, then each quarter, down to single parts."""
        size = (len(parts) + 1) // 2
        while size and not self.gave_up:
            at, before = 0, len(parts)
            while at < len(parts) and not self.gave_up:
                if self._holds(build(rest := parts[:at] + parts[at + size :])):
                    parts = rest
                else:
                    at += size
            size = (size + 1) // 2 if size > 1 else int(len(parts) < before)
        return parts

    def _holds(self, text: str) -> bool:
        if hash(text) not in self._tried:
            self.gave_up = len(self._tried) >= MOST_TRIES or time.monotonic() > self._deadline
            self._tried[hash(text)] = not self.gave_up and bool(text.strip()) and self._shows_fault(text)
        return self._tried[hash(text)]
