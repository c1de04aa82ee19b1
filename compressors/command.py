"""`cmd:COMMAND`: each result goes to a shell command's standard input, and its output takes its place."""

import re
import shutil
import subprocess
import tempfile

from headroom_probes.compressors.guard import within
from headroom_probes.compressors.per_result import PerResult, Shortened
from headroom_probes.compressors.protocol import CompressorError
from headroom_probes.compressors.worker import kill, start

MAX_OUTPUT_BYTES = 256 * 2**20
"""Far above any tool result. It stops a command that prints without end."""
_ERROR_TAIL_BYTES = 1000
"""Enough of standard error to hold its last line."""
_SHELL_WORDS = frozenset(
    {".", "case", "cd", "eval", "exec", "exit", "export", "for", "if", "read", "set", "while"}
)


class Command(PerResult):
    def __init__(self, name: str, command: str, timeout: float) -> None:
        super().__init__(name)
        if not command.strip():
            raise CompressorError("cmd: needs a command, such as 'cmd:head -n 50'.")
        program = command.split()[0]
        if re.fullmatch(r"[\w./-]+", program) and program not in _SHELL_WORDS and not shutil.which(program):
            raise CompressorError(f"Cannot load {name}: {program} was not found, or is not executable.")
        self._command = command
        self._timeout = timeout

    def shorten(self, text: str) -> Shortened:
        # Unnamed files, not pipes: a command may leave its input unread, or flood standard error.
        with tempfile.TemporaryFile() as source, tempfile.TemporaryFile() as stderr:
            source.write(text.encode("utf-8", "surrogatepass"))
            source.seek(0)
            process = start(self._command, shell=True, stdin=source, stdout=subprocess.PIPE, stderr=stderr)
            try:
                output = within(self._timeout, lambda: _output(process))
            except BaseException:
                kill(process)
                raise
            if process.returncode:
                stderr.seek(max(stderr.seek(0, 2) - _ERROR_TAIL_BYTES, 0))
                last_line = (
                    stderr.read(_ERROR_TAIL_BYTES).decode(errors="replace").strip().rpartition("\n")[2]
                )
                raise CompressorError(f"the command ended with status {process.returncode}: {last_line}")
        try:
            shortened = output.decode("utf-8", "surrogatepass")
        except UnicodeDecodeError:
            shortened = output.decode("utf-8", "replace")
        # Line tools end their output with a line feed, which is no change to judge.
        return Shortened(text if shortened == f"{text}\n" else shortened)


def _output(process: subprocess.Popen[bytes]) -> bytes:
    assert process.stdout
    with process.stdout:
        output = process.stdout.read(MAX_OUTPUT_BYTES + 1)
    if len(output) > MAX_OUTPUT_BYTES:
        raise CompressorError(f"the command wrote more than {MAX_OUTPUT_BYTES // 2**20} MB")
    process.wait()
    return output
