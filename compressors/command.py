"""`cmd:COMMAND`: each result goes to a shell command's standard input, and its output takes its place."""

import os
import re
import shutil
import subprocess
import tempfile
from typing import Any, NamedTuple

from headroom_probes.compressors.guard import within
from headroom_probes.compressors.per_result import PerCall, Shortened
from headroom_probes.compressors.protocol import CompressorError
from headroom_probes.compressors.tracebacks import bounded
from headroom_probes.compressors.worker import kill, start
from headroom_probes.records.markers.retrievals import is_shell, shell_command
from headroom_probes.records.model import ToolCall

MAX_OUTPUT_BYTES = 256 * 2**20
"""Far above any tool result. It stops a command that prints without end."""
_MAX_VARIABLE_BYTES = 100_000
"""Linux refuses to start a program with a variable of 128 KiB."""
_ERROR_TAIL_BYTES = 1000
"""Enough of standard error to hold its last line."""
_SHELL_WORDS = frozenset(
    {".", "case", "cd", "eval", "exec", "exit", "export", "for", "if", "read", "set", "while"}
)


class Command(PerCall):
    def __init__(self, name: str, command: str, timeout: float) -> None:
        super().__init__(name)
        if not command.strip():
            raise CompressorError("cmd: needs a command, such as 'cmd:head -n 50'.")
        program = command.split()[0]
        if re.fullmatch(r"[\w./-]+", program) and program not in _SHELL_WORDS and not shutil.which(program):
            raise CompressorError(f"Cannot load {name}: {program} was not found, or is not executable.")
        self._command = command
        self._timeout = timeout

    def shorten_call(self, text: str, call: ToolCall) -> Shortened:
        told = {
            "HEADROOM_PROBES_TOOL_NAME": call.name,
            "HEADROOM_PROBES_TOOL_ARGUMENTS": call.arguments,
            "HEADROOM_PROBES_TOOL_COMMAND": shell_command(call) if is_shell(call.name) else "",
        }
        environment = os.environ | {key: _variable(value) for key, value in told.items()}
        ended = run(self._command, text, self._timeout, shell=True, env=environment)
        shortened = ended.check_output("the command")
        # Line tools end their output with a line feed, which is no change to judge.
        return Shortened(text if shortened == f"{text}\n" else shortened)


def _variable(value: str) -> str:
    """The value, or nothing if a variable cannot hold it."""
    data = value.encode("utf-8", "replace")
    return "" if len(data) > _MAX_VARIABLE_BYTES or b"\0" in data else os.fsdecode(data)


class Ended(NamedTuple):
    status: int
    output: str
    errors: str
    """The end of standard error."""

    @property
    def last_error(self) -> str:
        return self.errors.rpartition("\n")[2]

    def check_output(self, program: str) -> str:
        if self.status:
            raise CompressorError(
                f"{program} ended with status {self.status}: {self.last_error}",
                traceback=bounded(self.errors) or f"Status {self.status}, and no message.",
            )
        return self.output


def run(command: str | list[str], text: str, timeout: float, **options: Any) -> Ended:
    """Runs a program with `text` as its input. `options` are those of `Popen`."""
    # Unnamed files, not pipes: a command may leave its input unread, or flood standard error.
    with tempfile.TemporaryFile() as source, tempfile.TemporaryFile() as stderr:
        source.write(text.encode("utf-8", "surrogatepass"))
        source.seek(0)
        process = start(command, stdin=source, stdout=subprocess.PIPE, stderr=stderr, **options)
        try:
            output = within(timeout, lambda: _output(process))
        except BaseException:
            kill(process)
            raise
        stderr.seek(max(stderr.seek(0, 2) - _ERROR_TAIL_BYTES, 0))
        errors = stderr.read(_ERROR_TAIL_BYTES).decode(errors="replace").strip()
    try:
        return Ended(process.returncode, output.decode("utf-8", "surrogatepass"), errors)
    except UnicodeDecodeError:
        return Ended(process.returncode, output.decode("utf-8", "replace"), errors)


def _output(process: subprocess.Popen[bytes]) -> bytes:
    assert process.stdout
    with process.stdout:
        output = process.stdout.read(MAX_OUTPUT_BYTES + 1)
    if len(output) > MAX_OUTPUT_BYTES:
        raise CompressorError(f"the command wrote more than {MAX_OUTPUT_BYTES // 2**20} MB")
    process.wait()
    return output
