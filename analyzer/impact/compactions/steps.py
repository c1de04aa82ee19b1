"""Reads an agent's calls for what they did: edited a file, looked at something, or ran a command."""

import contextlib
import functools
import json
import re
from collections.abc import Iterable

from headroom_probes.analyzer.facts.failures import find_errors
from headroom_probes.analyzer.impact import written
from headroom_probes.records.model import Message, ToolCall
from headroom_probes.records.text.escapes import unescape

_EDITING_TOOL = re.compile(r"(?i)write|edit|create|replace|patch|insert|apply_?diff")
_FILE_KEY = re.compile(r"(?i)(?:path|file|filename)$")
_PATCHED = re.compile(r"\*\*\* (?:(?:Add|Update) File|Move to): (.+?)(?:\\n[-+@ *]|$)", re.MULTILINE)
_REDIRECTED = re.compile(
    r"""(?x) (?: \b(?:cat|echo|printf)\b [^|;&\n>]*+ (?<!\d)>>?\ * | \btee\ (?:-a\ )?
               | \bsed\ -i\S*+\ (?:''\ )? (?:'[^']++'|"[^"]++")\ )
    ["']? ( [\w./~-]+ \.\w++ )"""
)
_SCRATCH = re.compile(r"/tmp/[^/]+")
_COMMAND_IN_A_SCRIPT = re.compile(r'cmd(?<!\wcmd)"?: ?("(?:\\.|[^"\\])*+")')
_QUOTED = re.compile(r"""'[^']*+'|"[^"]*+"|\d?>>?&?\ ?[^\s;|&]++|<<.*""", re.DOTALL)
_PREAMBLE = re.compile(r"(?:\w+=\S*+ +|(?:sudo|time|timeout \S+|(?:ba|z)?sh -l?c) +)*+")
_LOOKS = re.compile(
    r"(?:cat|cd|echo|find|grep|head|jq|ls|nl|pwd|rg|sed|sort|tail|tree|true|uniq|wc|which|diff|awk|xargs"
    r"|git (?:blame|diff|grep|log|show|status)|gh \w+ (?:view|diff|list))\b"
)
_NO_FAULT = re.compile(r"The user doesn't want|\[Request interrupted|Sibling tool call errored|^aborted$")
"""The call was stopped, which says nothing of whether it would have worked."""
_EXIT = re.compile(r"(?im)^(?:process |command )?exit(?:ed with)?[ _](?:code|status):? (\d{1,3})\W?$")
_MOST_ERROR_LINES = 3
"""A summary should say what failed, and need not repeat the whole log."""

CHECKS = {
    "test": re.compile(r"(?i)(?:\b|py|unit|vi)tests?\b|\b(?:jest|rspec|tox|specs?)\b"),
    "lint": re.compile(r"(?i)lint|\b(?:ruff|mypy|clippy|vet|pyright|type ?check\w*)\b"),
    "build": re.compile(r"(?i)\b(?:buil[dt]s?|compil\w+|tsc)\b"),
}
"""The runs that pass or fail, by the words that name them in a command or in prose."""


class Step:
    """A call with its result."""

    def __init__(self, call: ToolCall, result: Message) -> None:
        self.call, self.result = call, result
        self.pieces = list(written.arguments(call.name, call.arguments))
        self.file = next((piece.text for piece in self.pieces if _FILE_KEY.search(piece.key)), "")

    @functools.cached_property
    def command(self) -> str:
        """The shell command, if it is one."""
        if not self.file and (words := [p.text for p in self.pieces if p.key in ("command", "cmd")]):
            return " ".join(words)
        with contextlib.suppress(ValueError):
            return "; ".join(map(json.loads, _COMMAND_IN_A_SCRIPT.findall(self.call.arguments)))
        return ""

    @functools.cached_property
    def runs(self) -> list[str]:
        """The parts of its command that do more than look, without what they quote or redirect."""
        parts = (part.strip(" ()") for part in re.split(r"[|;&\n]+", _QUOTED.sub("", self.command)))
        bare = (" ".join(_PREAMBLE.sub("", part, count=1).split()) for part in parts)
        return [part for part in bare if part and not _LOOKS.match(part)]

    @functools.cached_property
    def checks(self) -> set[str]:
        # Only the first words: `rm tests/a.py` is no test run.
        heads = [" ".join(w for w in run.split()[:4] if "/" not in w[2:]) for run in self.runs]
        return {name for name, words in CHECKS.items() if any(map(words.search, heads))}

    @functools.cached_property
    def edited(self) -> list[str]:
        """The files that it created or changed."""
        if self.result.is_error:
            return []
        if self.file and _EDITING_TOOL.search(self.call.name):
            return [self.file] * all((p.key, p.text) != ("command", "view") for p in self.pieces)
        patched = [file.strip() for piece in self.pieces for file in _PATCHED.findall(piece.text)]
        redirected = _REDIRECTED.findall(self.command.partition("\n")[0])
        return patched or [file for file in redirected if not _SCRATCH.fullmatch(file)]

    @functools.cached_property
    def output(self) -> str:
        """The result's text. Some clients wrap it in JSON."""
        text = self.result.text
        return unescape(text) if text.startswith("{") and "\n" not in text else text

    @functools.cached_property
    def errors(self) -> list[str]:
        """The first lines that say what failed. Empty if it worked, or was stopped."""
        text, flagged = self.output, self.result.is_error
        if not (flagged or self.runs) or _NO_FAULT.search(text):
            return []
        codes = _EXIT.findall(text)
        # A pipe or one of Codex's scripts hides the exit status. Other commands may only print errors.
        if not (flagged or self.checks or any(map(int, codes)) or text.startswith("Script completed")):
            return []
        found = (
            text[start:end].removeprefix("Output: ") for start, end in find_errors(text, flagged=flagged)
        )
        lines = list(dict.fromkeys(found))
        # An exit status alone says that a check failed, and of any other command next to nothing.
        messages = [line for line in lines if not _EXIT.fullmatch(line)]
        return (messages or lines * bool(self.checks))[:_MOST_ERROR_LINES]

    @property
    def was_stopped(self) -> bool:
        return bool(_NO_FAULT.match(self.result.text))

    @property
    def said(self) -> str:
        """The call in a few words."""
        return f"{self.call.name} {self.command or self.file or self.call.arguments}"


def steps_of(messages: Iterable[Message]) -> list[Step]:
    calls: dict[str, ToolCall] = {}
    steps = []
    for message in messages:
        calls.update((call.id, call) for call in message.calls)
        if message.role == "tool" and message.call_id in calls:
            steps.append(Step(calls[message.call_id], message))
    return steps
