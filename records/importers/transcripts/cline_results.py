"""Cline 3 stores results whole. Before each request it cuts long texts and clears outdated reads of files."""

import re
from collections import defaultdict
from typing import Any, NamedTuple

from headroom_probes.records.importers.transcripts.entries import version_numbers
from headroom_probes.records.model import Attachment, Message
from headroom_probes.records.protocols.bodies import Object, compact, mapping, string
from headroom_probes.records.protocols.content import attachment
from headroom_probes.records.storage.schema import to_bytes

LONGEST_FILE, _LONGEST_RESULT = 50_000, 8_000
_READ_TOOLS = ("read", "read_files")
_WORTH_CLEARING = 65_536
"""Clearing a read breaks the provider's cache, so Cline waits until it saves this many bytes."""
_OUTDATED = "[outdated - see the latest file content]"
_LINE_RANGE = re.compile(r":\d+-(?:EOF|\d+)\Z")


class Rules(NamedTuple):
    """What differs between versions. The session does not store it."""

    longest_read: int = LONGEST_FILE
    saves_mcp_results: bool = True
    is_known: bool = True

    def may_be_wrong_for(self, result: Object) -> bool:
        if self.is_known or not _is_read(result):
            return False
        return as_sent(result, self) != as_sent(result, _EARLY)


_EARLY = Rules(_LONGEST_RESULT, saves_mcp_results=False)


def rules_of(origin: Object) -> Rules:
    """The rules changed after 3.0.65 and by 3.0.76. Only the CLI's versions were compared."""
    version = version_numbers(string(origin.get("version")))
    if origin.get("source") == "cli" and (3, 0, 57) <= version <= (3, 0, 65):
        return _EARLY
    return Rules(is_known=origin.get("source") == "cli" and version >= (3, 0, 76))


def as_sent(result: Object, rules: Rules) -> Message:
    """A `tool_result` block. Anything but a string goes to the model as JSON."""
    if not (id := string(result.get("tool_use_id"))):
        raise ValueError("a tool result names no call")
    content, is_mcp = result.get("content", ""), "__" in string(result.get("name"))
    images: list[Attachment] = []
    sent = _shortened(content, rules.longest_read if _is_read(result) else _LONGEST_RESULT, images)
    # For an MCP tool a second part follows, with a random address that is not stored.
    if is_mcp and rules.saves_mcp_results and isinstance(sent, str) and sent != content:
        sent = [{"type": "text", "text": sent}]
    text = sent if isinstance(sent, str) else compact(sent)
    return Message("tool", text, (), id, result.get("is_error") is True, tuple(images))


def cut(text: str, limit: int) -> str:
    """Within `limit` characters as JavaScript counts them, where an emoji is two."""
    data = text.encode("utf-16-le", "surrogatepass")
    length = len(data) // 2
    if length <= limit:
        return text
    # The notice's own length decides how much is cut, so Cline works it out twice.
    notice = _notice(length - (limit - len(_notice(length - limit))) // 2 * 2)
    kept = (limit - len(notice)) // 2 * 2
    start, end = (part.decode("utf-16-le", "replace") for part in (data[:kept], data[-kept:]))
    return start + notice + end


def _is_read(result: Object) -> bool:
    return string(result.get("name")).lower() in _READ_TOOLS


def _notice(characters: int) -> str:
    return f"\n\n...[truncated {characters} chars]...\n\n"


def _shortened(value: Any, limit: int, images: list[Attachment]) -> Any:
    """Each text in `value` within the limit. Its images move to `images`."""
    if isinstance(value, str):
        return cut(value, limit)
    if isinstance(value, dict):
        return {key: _shortened(item, limit, images) for key, item in value.items()}
    if not isinstance(value, list):
        return value
    if any(mapping(item).get("type") == "image" for item in value):
        images += filter(None, map(attachment, value))
        value = [mapping(item).get("text", item) for item in value if not attachment(item)]
    return [_shortened(item, limit, images) for item in value]


class _Read(NamedTuple):
    call: str
    query: str
    """A path, or a path and its lines, as in `a.py:1-20`."""

    @property
    def path(self) -> str:
        return _LINE_RANGE.sub("", self.query)


class FileReads:
    """Which reads of files are cleared. It must be shown the history's results and files in order."""

    def __init__(self, rules: Rules) -> None:
        self._limit = rules.longest_read
        self._cleared: set[_Read] = set()
        self.start_again()

    def start_again(self) -> None:
        """For a compacted history, in which what was cleared stays so if it is still outdated."""
        self._sizes: dict[_Read, int] = {}
        self._latest: dict[str, str] = {}
        """By query, the last call that read it."""
        self._current: defaultdict[str, set[_Read]] = defaultdict(set)
        """By query, the reads that another read of it would outdate."""
        self._to_check: set[_Read] = set()
        self._waiting: dict[_Read, int] = {}
        """The sizes of the reads that are outdated and not yet cleared."""

    def add_file(self, path: str) -> None:
        self._add_latest(_Read("", path))

    def add(self, result: Object) -> None:
        if not _is_read(result) or result.get("is_error"):
            return
        for entry in result["content"] if isinstance(result.get("content"), list) else ():
            if (read := _read_in(result, entry)).query:
                self._add_latest(read)
                self._sizes[read] = len(to_bytes(compact(_shortened(entry, self._limit, []))))
                self._to_check.add(read)

    def update(self) -> set[str]:
        """Call it before each request. Gives the calls whose results `without_outdated` must make anew."""
        outdated = set(filter(self._is_outdated, self._to_check))
        current, self._to_check = self._to_check - outdated, set()
        for read in current:
            self._current[read.query].add(read)
            self._current[read.path].add(read)
            self._waiting.pop(read, None)
        self._waiting |= {read: self._sizes[read] for read in outdated - self._cleared}
        changed = current & self._cleared
        self._cleared -= changed
        if sum(self._waiting.values()) >= _WORTH_CLEARING:
            changed.update(self._waiting)
            self._cleared.update(self._waiting)
            self._waiting = {}
        return {read.call for read in changed}

    def without_outdated(self, result: Object) -> Object:
        if not isinstance(content := result.get("content"), list):
            return result
        cleared = [e | {"result": _OUTDATED} if _read_in(result, e) in self._cleared else e for e in content]
        return result | {"content": cleared}

    def _add_latest(self, read: _Read) -> None:
        self._latest[read.query] = read.call
        self._to_check |= self._current.pop(read.query, set())

    def _is_outdated(self, read: _Read) -> bool:
        # A read of the whole file outdates those of its parts, even later ones.
        whole = self._latest.get(read.path, read.call)
        return whole != read.call or self._latest[read.query] != read.call


def _read_in(result: Object, entry: Any) -> _Read:
    return _Read(string(result.get("tool_use_id")), string(mapping(entry).get("query")))
