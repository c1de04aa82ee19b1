"""Runs a model's code against HumanEval's tests, in a subprocess with limits. This is not a sandbox."""

import contextlib
import os
import re
import secrets
import signal
import subprocess
import sys
import tempfile
import textwrap
import threading
from pathlib import Path

from headroom_probes.benchmarks.asking.errors import Unmeasured

NEEDS_CONSENT = "it runs code that the model wrote; allow that with --run-code"

_CPU_SECONDS = 10
_WALL_SECONDS = 30
_FENCED = re.compile(r"```[\w+-]*[ \t]*\r?\n(.*?)(?:```|\Z)", re.DOTALL)
# More programs than cores would slow each other into the time limit.
_CORES = threading.Semaphore(os.cpu_count() or 1)
_LAUNCHER = """
import pathlib, resource, sys
seconds, proof = int(sys.argv.pop(1)), sys.argv.pop(1)
for limit, most in (("CPU", seconds), ("AS", 2**31), ("FSIZE", 2**24), ("NOFILE", 64), ("CORE", 0)):
    try:
        resource.setrlimit(getattr(resource, "RLIMIT_" + limit), (most, most))
    except ValueError:
        pass  # Already lower, or not one that this system enforces.
proof = pathlib.Path(proof).resolve()
pathlib.Path("started").touch()
exec(compile(pathlib.Path("program.py").read_bytes(), "program.py", "exec"), {"__name__": "program"})
proof.touch()
"""


def program(answer: str, prompt: str, tests: str, entry_point: str) -> str:
    """A chat model may give the whole function or just its body, with or without a fence."""
    blocks = _FENCED.findall(answer) or [answer]
    defines = re.compile(rf"^def {re.escape(entry_point)}\b", re.MULTILINE)
    whole = next((block for block in blocks if defines.search(block)), None)
    code = whole or textwrap.indent(textwrap.dedent(blocks[0]), "    ")
    return f"{prompt}\n{code}\n\n{tests}\n\ncheck({entry_point})\n"


def passes(source: str, *, cpu_seconds: int = _CPU_SECONDS) -> bool:
    """Whether the program ran to its end. Exiting early with status 0 does not count."""
    if sys.platform == "win32":
        raise Unmeasured("generated code can be limited only on Linux and macOS")
    with _CORES, tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name:
        folder, proof = Path(name), secrets.token_hex(8)
        (folder / "program.py").write_text(source, encoding="utf-8", errors="replace")
        process = subprocess.Popen(
            [sys.executable, "-I", "-c", _LAUNCHER, str(cpu_seconds), proof],
            cwd=folder,
            env={},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        try:
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(_WALL_SECONDS)
        finally:
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
        if not (folder / "started").exists():
            raise Unmeasured("Python did not start, so the code was not run")
        return (folder / proof).exists()
