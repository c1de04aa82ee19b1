"""rtk wraps shell commands. A replay cannot run them again, so their output goes through `rtk pipe`."""

import contextlib
import re
import shlex
import shutil
import sysconfig
from collections.abc import Callable, Iterable

import msgspec

from headroom_probes.compressors.command import Ended, run
from headroom_probes.compressors.offline import scratch_environment
from headroom_probes.compressors.per_result import PerCall, Shortened
from headroom_probes.compressors.protocol import Compressed
from headroom_probes.records.errors import MissingExtra
from headroom_probes.records.markers.retrievals import is_shell, shell_command
from headroom_probes.records.model import Request, ToolCall

# Not git log, go test or vitest: rtk runs those with another output format, and their filters read only that.
_FILTERS = {
    "pytest": r"(?:uv run |python3? -m )?pytest",
    "mypy": r"(?:uv run |python3? -m )?mypy",
    "ruff-check": r"(?:uv run )?ruff check",
    "cargo-test": r"cargo test",
    "go-build": r"go build",
    "tsc": r"(?:npx )?tsc",
    "git-diff": r"git (?:-C \S+ )?diff(?!.* --(?:\w*stat|name-|raw|summary|check|word-diff))",
    "git-status": r"git (?:-C \S+ )?status",
    "grep": r"(?:grep|rg)(?=.* (?:-[a-zA-Z]*n|--line-number))",
    "find": r"find(?!.* -(?:exec|ls|printf|print0))",
}
_BEFORE_THE_COMMAND = re.compile(r"""(?:cd (?:"[^"]*"|'[^']*'|[^\s;&|]+) *(?:&&|;) *)*(?:\w+=[^\s;&|]* +)*""")
_ERROR_REDIRECT = re.compile(r" 2>(?:&1| ?/dev/null)")
# What mini-swe-agent and Codex put around a command's output.
_WRAPPERS = (
    re.compile(r"(?s)<returncode>-?\d+</returncode>\n<output>\n(.*)</output>\s*"),
    re.compile(r"(?s)(?:Exit code|Chunk ID|Wall time): (?:[^\n]*\n){1,5}?Output:\n(.*)"),
)
_LONGEST_COMMAND = 10_000
"""Characters. A longer one writes a file or runs a script, and might not fit in a program's arguments."""
_NOT_IMITATED = "rtk would have run this command itself, and none of its pipe filters stands in for that"
_IMITATION = (
    "rtk's pipe filters were run on recorded output. When rtk runs a command itself it may add flags, cut "
    "at other places and offer more recall handles, so record a live run before you judge it"
)


def filter_for(command: str) -> str | None:
    """The pipe filter for the output of a command that stands alone: `pytest` for `cd app && pytest -q`."""
    start = _BEFORE_THE_COMMAND.match(command)
    command = _ERROR_REDIRECT.sub("", command[start.end() if start else 0 :])
    lexer = shlex.shlex(command, punctuation_chars=True)
    lexer.whitespace_split = True
    try:
        words = list(lexer)
    except ValueError:
        return None
    if "\n" in command or any(not word.strip(";&|<>()") for word in words):
        return None
    return next(
        (name for name, form in _FILTERS.items() if re.match(f"{form}(?: |$)", " ".join(words))), None
    )


def _within_wrapper(text: str, change: Callable[[str], str]) -> str:
    """Changes only what the command printed, since rtk never sees what the client adds."""
    with contextlib.suppress(msgspec.DecodeError, UnicodeError):
        fields = msgspec.json.decode(text, type=dict[str, msgspec.Raw])
        output = msgspec.json.decode(fields.get("output", b""), type=str)
        if (changed := change(output)) == output:
            return text
        return msgspec.json.encode({**fields, "output": changed}).decode()
    found = next(filter(None, (wrapper.fullmatch(text) for wrapper in _WRAPPERS)), None)
    start, end = found.span(1) if found else (0, len(text))
    return text[:start] + change(text[start:end]) + text[end:]


def _command(call: ToolCall) -> str:
    return shell_command(call) if is_shell(call.name) else ""


class Rtk(PerCall):
    expands_every_handle = True

    def __init__(self, name: str, timeout: float) -> None:
        super().__init__(name)
        program = shutil.which("rtk", path=sysconfig.get_path("scripts")) or shutil.which("rtk")
        if not program:
            raise MissingExtra.named("rtk", "The compressor 'rtk'")
        self._program, self._timeout = program, timeout
        self._environment = scratch_environment(self) | {"RTK_TELEMETRY_DISABLED": "1"}

    def compress(self, request: Request, *, model: str = "") -> Compressed:
        return msgspec.structs.replace(super().compress(request), notices=(_IMITATION,))

    def shorten_call(self, text: str, call: ToolCall) -> Shortened:
        command = _command(call)
        if not command or len(command) > _LONGEST_COMMAND or "\0" in command:
            return Shortened(text)
        if name := filter_for(command):
            return Shortened(
                _within_wrapper(text, lambda output: self._filtered(output, name)), f"rtk:{name}"
            )
        # This prints what rtk's hook would run in the command's place. It runs nothing.
        if self._run("rewrite", "--", command).output.strip() not in ("", command):
            return Shortened(text, failure=_NOT_IMITATED)
        return Shortened(text)

    def expand(self, handle: str) -> str | None:
        ended = self._run("recall", "--full", "--", handle)
        return None if "no matching entry" in ended.last_error else ended.check_output("rtk recall")

    def survey(self, calls: Iterable[ToolCall]) -> list[str]:
        commands = [command for call in calls if (command := _command(call))]
        if not commands:
            return ["rtk shortens only the output of shell commands, and these conversations have none"]
        imitated = sum(len(each) <= _LONGEST_COMMAND and bool(filter_for(each)) for each in commands)
        return [
            f"rtk could be imitated for {imitated:,} of {len(commands):,} shell commands "
            f"({imitated * 100 // len(commands)}%). Those others that it would have run itself are unmeasured"
        ]

    def _filtered(self, output: str, name: str) -> str:
        filtered = self._run("pipe", "--filter", name, text=output).check_output("rtk")
        return output if filtered.rstrip("\n") == output.rstrip("\n") else filtered

    def _run(self, *arguments: str, text: str = "") -> Ended:
        # In the scratch folder, as rtk reads filters and rules from the project that it stands in.
        home = self._environment["HOME"]
        return run([self._program, *arguments], text, self._timeout, env=self._environment, cwd=home)
