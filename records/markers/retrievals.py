"""Reads the tool calls that follow markers, and what came back."""

import functools
import json
import re
import shlex
from typing import Any

from headroom_probes.records.files import parse_json
from headroom_probes.records.model import Message, ToolCall

_SHELL_TOOL = re.compile(
    r"(?:^|_)(?:bash|shell|sh|zsh|powershell|pwsh|terminal|cmd|commands?|ipython|python|interpreter)(?:_|$)"
    r"|(?:^|__|container_|unified_|code_)(?:run|exec|execute|execution)(?:_code|_process|_script)?$"
)
_FILE_TOOL = re.compile(
    r"(?:^|_)(?:read|view|open|get|cat|show)_(?:[a-z]+_)?files?(?:_|$)"
    r"|(?:^|__|file_|fs_|ctx_)(?:read|view|viewer|open|cat|grep)$|editor$|edit_tool$"
)

_REFUSAL = re.compile(
    r"\W{0,3}(?:(?:tool_use_)?error\b|(?:\w+ ){0,3}(?:failed|unknown (?:hash|handle|key|id|ref)))"
    r"|.{0,120}\b(?:not found|no such|no longer available|(?:has|have|or|is) expired|no (?:entry|content))\b",
    re.IGNORECASE,
)
_NO_TOOL = re.compile(
    r"\b(?:no such|unknown|unsupported|invalid|unavailable|unrecogni[sz]ed) (?:tool|function|call)\b"
    r"(?! (?:arg|input|param|call arg))"
    r"|\b(?:tool|function) \S{1,100} (?:(?:is|was) )?(?:not (?:found|available|registered)|does not exist)"
    r"|\btool not (?:found|available)|\bis not a valid tool|\bcommand not found",
    re.IGNORECASE,
)
_NO_FILE = re.compile(
    r"no such file|file (?:does not exist|not found)|path .{1,400} does not exist|ENOENT", re.IGNORECASE
)
_LONGEST_REFUSAL = 500
"""Nothing this short was worth compressing, so it may be the store's own message and not the content."""
_LONGEST_JSON_REFUSAL = 2000
"""An error in JSON may carry hints. A longer object with an `error` field is the content itself."""
_HANDLE_KEYS = ("hash", "handle", "hash_key", "key", "id", "ref")
_NARROWING_KEYS = (
    "query",
    "search",
    "pattern",
    "offset",
    "limit",
    "start_line",
    "end_line",
    "head",
    "tail",
    "view_range",
    "line_start",
    "line_end",
)


@functools.lru_cache(maxsize=1024)
def is_shell(tool: str) -> bool:
    return _SHELL_TOOL.search(_snake_case(tool)) is not None


def reads_files(tool: str) -> bool:
    return _FILE_TOOL.search(_snake_case(tool)) is not None


def may_retrieve(tool: str) -> bool:
    """Whether a tool's name sounds like a compressor's way back."""
    return re.search("retriev|expand|recall|restore|rehydrate|unfold|original", tool.lower()) is not None


def retrieved_text(result: Message) -> str | None:
    """The content that a retrieval gave, out of its wrapper. None when the retrieval failed."""
    text = result.text.strip()
    if result.is_error or not text or lacks_tool(result):
        return None
    wrapper = _json(text) if text.startswith("{") else None
    if isinstance(wrapper, dict):
        if "original_content" in wrapper:
            content = wrapper["original_content"]
            return content if content is None or isinstance(content, str) else json.dumps(content)
        return None if wrapper.get("error") and len(text) <= _LONGEST_JSON_REFUSAL else result.text
    is_short = len(text) <= _LONGEST_REFUSAL and text.count("\n") < 2
    return None if is_short and _REFUSAL.match(text) else result.text


def lacks_tool(result: Message) -> bool:
    """Whether the client answered that it has no such tool, so that the store was never asked."""
    return len(result.text) <= _LONGEST_REFUSAL and _NO_TOOL.search(result.text) is not None


def lacks_file(result: Message) -> bool:
    """Whether a read found no file. One that was refused for its size can still be read in parts."""
    is_refusal = result.is_error or len(result.text) <= _LONGEST_REFUSAL
    return is_refusal and _NO_FILE.search(result.text) is not None


def names_handle(call: ToolCall, handle: str) -> bool:
    """Whether an argument holds the handle whole, and not as a part of a longer name or path."""
    whole = re.compile(rf"(?<![\w./-]){re.escape(handle)}(?![\w/-]|\.\w)")
    values = (
        each
        for value in _arguments(call).values()
        for each in (value if isinstance(value, list) else [value])
    )
    return any(isinstance(value, str) and whole.search(value) for value in values)


def reads_whole_file(call: ToolCall, path: str) -> bool:
    """Whether a call asks for all of a file. What a search or a slice leaves out says nothing about it."""
    if is_shell(call.name):
        try:
            words = shlex.split(shell_command(call))
        except ValueError:
            return False
        return words in (["cat", path], ["cat", "-n", path])
    arguments = _arguments(call)
    is_part = any(arguments.get(key) for key in _NARROWING_KEYS)
    return reads_files(call.name) and not is_part and arguments.get("command", "view") == "view"


def is_named(name: str, tool: str) -> bool:
    """Whether `name` is that tool, perhaps behind its server's name: `mcp__headroom__headroom_retrieve`."""
    return name.endswith(tool) and not name.removesuffix(tool)[-1:].isalnum()


def _snake_case(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|\W", "_", name).lower()


def _json(text: str) -> Any:
    try:
        return parse_json(text)
    except ValueError:
        return None


def _arguments(call: ToolCall) -> dict[str, Any]:
    arguments = _json(call.arguments)
    if isinstance(arguments, dict):
        return arguments
    return {"input": arguments if isinstance(arguments, str) else call.arguments}


def handle_argument(call: ToolCall) -> str | None:
    """The handle that a call of a retrieval tool asks for. None if it asks for only a part."""
    arguments = _arguments(call)
    # What a search or a slice leaves out says nothing about what the store holds.
    if any(arguments.get(key) for key in _NARROWING_KEYS):
        return None
    values = [arguments[key] for key in _HANDLE_KEYS if key in arguments] or list(arguments.values())
    return next((value.strip() for value in values if isinstance(value, str) and value.strip()), None)


def shell_command(call: ToolCall) -> str:
    arguments = _arguments(call)
    command = arguments.get("command") or arguments.get("cmd") or arguments.get("input") or ""
    if isinstance(command, list):
        words = [str(word) for word in command]
        command = words[-1] if words[-2:-1] in (["-c"], ["-lc"]) else " ".join(words)
    return str(command).strip()
