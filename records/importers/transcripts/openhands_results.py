"""The OpenHands SDK stores what a tool observed. This gives the parts of the result that it sent."""

import hashlib
from pathlib import PurePosixPath, PureWindowsPath

from headroom_probes.records.importers.transcripts.entries import Entries
from headroom_probes.records.importers.transcripts.openhands import command_output
from headroom_probes.records.importers.transcripts.turns import checked_parts
from headroom_probes.records.protocols.bodies import Object, mapping, string
from headroom_probes.records.storage.schema import to_bytes

_TERMINALS = ("TerminalObservation", "ExecuteBashObservation")
_WORDED_ELSEWHERE = ("ConsultTomObservation", "SleeptimeComputeObservation")
"""These tools make their results from fields that we do not read."""
_LONGEST_OUTPUT, _LONGEST_TEXT = 30_000, 50_000
"""The characters that the SDK sends of a command's output, and of any other text in a result."""
_CLIPPED = (
    "<response clipped><NOTE>Due to the max output limit, only part of the full response has been shown "
    "to you.{}</NOTE>"
)
_SAVED = (
    " The complete output has been saved to {} - you can use other tools to view the full content "
    "(truncated part starts around line {})."
)
_IMAGE_TYPES = {"/9j/": "jpeg", "R0lGODlh": "gif", "UklGR": "webp"}
"""By the start of an image's base64. Any other counts as PNG."""


def observed(observation: Object, entries: Entries) -> list[Object]:
    kind, folder = observation.get("kind"), string(observation.get("full_output_save_dir"))
    if kind in _WORDED_ELSEWHERE or not isinstance(observation.get("content"), list):
        raise entries.unknown(kind)
    parts = checked_parts(observation["content"])
    output = "".join(string(part.get("text")) for part in parts)
    if kind in _TERMINALS:
        output = command_output(output, mapping(observation.get("metadata")))
        parts = [_text(_clipped(output, _LONGEST_OUTPUT, _saved_as(folder, "terminal_output", output)))]
    elif kind == "BrowserObservation":
        output = _clipped(output, _LONGEST_TEXT, _saved_as(folder, "browser_output", output))
        parts = [_text(output)] if output else []
        parts += _screenshot(string(observation.get("screenshot_data")), folder)
    if observation.get("is_error") is True:
        parts = [_text("[An error occurred during execution.]\n"), *parts]
    if kind == "TaskObservation":
        task, agent, status = (string(observation.get(key)) for key in ("task_id", "subagent", "status"))
        parts = [_text(f"Task ID: {task}\nSubagent: {agent}\nStatus: {status}"), *parts]
    return parts


def within_limit(parts: list[Object]) -> list[Object]:
    return [
        part | {"text": _clipped(part["text"], _LONGEST_TEXT)} if string(part.get("text")) else part
        for part in parts
    ]


def _text(text: str) -> Object:
    return {"type": "text", "text": text}


def _screenshot(data: str, folder: str) -> list[Object]:
    if not data:
        return []
    kind = next((kind for start, kind in _IMAGE_TYPES.items() if data.startswith(start)), "png")
    path = _saved_as(folder, "browser_screenshot", data, kind.replace("jpeg", "jpg"))
    image: Object = {"image_urls": [f"data:image/{kind};base64,{data}"]}
    return [_text(f"Screenshot saved to: {path}"), image] if path else [image]


def _saved_as(folder: str, name: str, content: str, suffix: str = "txt") -> str:
    """Where the SDK saved the whole content, on the machine that it ran on."""
    if not folder:
        return ""
    path = PureWindowsPath(folder) if "\\" in folder else PurePosixPath(folder)
    return str(path / f"{name}_{hashlib.sha256(to_bytes(content)).hexdigest()[:8]}.{suffix}")


def _clipped(text: str, limit: int, path: str = "") -> str:
    if len(text) <= limit:
        return text
    # The start has its half whatever the notice says. A longer notice takes its room from the end.
    start = text[: (limit - len(_CLIPPED.format("")) + 1) // 2]
    start += _CLIPPED.format(_SAVED.format(path, len(start.splitlines()) + 1) if path else "")
    return start + text[len(text) - (limit - len(start)) :]
