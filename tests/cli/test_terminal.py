"""Terminal habits: width, colour, progress, completion, and users' text as text."""

import contextlib
import os
import pty
import re
import subprocess
import sys

import pytest
from rich.cells import cell_len

from tests.builders import exchange, write_recording
from tests.views import AS_SHOWN, ESCAPES, SPELLED_OUT, everyday, marked_up
from tests.views import recording as recording

COLOUR = re.compile(r"\x1b\[[\d;]*m")
VIEWS = [["analyze"], ["analyze", "--all"], ["show", "call_0"], ["find", "45127"]]


@pytest.fixture(autouse=True)
def ordinary_terminal(monkeypatch):
    for name in ("NO_COLOR", "FORCE_COLOR", "TTY_COMPATIBLE", "COLUMNS"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("TERM", "xterm-256color")


def on_terminal(stream, *arguments, **env):
    """What a terminal on one stream gets, and what a pipe on the other does."""
    screen, device = pty.openpty()
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, stream: device}
    command = [sys.executable, "-m", "headroom_probes.cli", *map(str, arguments)]
    with subprocess.Popen(command, env={**os.environ, **env}, **streams) as process:
        os.close(device)
        shown = b""
        # Linux ends a terminal's output with an error.
        with contextlib.suppress(OSError):
            while data := os.read(screen, 65536):
                shown += data
        os.close(screen)
        return shown.decode(), (process.stderr or process.stdout).read().decode()


def test_a_terminal_gets_colour_unless_no_color_is_set(recording):
    assert COLOUR.search(on_terminal("stdout", "analyze", recording)[0])
    plain, _ = on_terminal("stdout", "analyze", recording, NO_COLOR="1")
    assert plain.startswith("1 of 1 turn")
    assert "\x1b" not in plain


def test_progress_goes_to_standard_error_and_a_pipe_gets_plain_text(recording):
    bar, piped = on_terminal("stderr", "analyze", recording)
    assert "Judging" in bar
    assert piped.startswith("1 of 1 turn")
    assert "\x1b" not in piped


def test_an_ascii_terminal_gets_an_ascii_report(probes, recording):
    out = probes(
        "analyze", recording, env={**os.environ, "PYTHONIOENCODING": "ascii", "COLUMNS": "120"}
    ).stdout
    assert "####" in out
    assert "\\u" not in out


@pytest.mark.parametrize("colour", [{}, {"FORCE_COLOR": "1"}])
@pytest.mark.parametrize("columns", [60, 80])
@pytest.mark.parametrize("text", ["very_long_name_" * 20, "工具 名称" * 30], ids=["long", "wide"])
def test_every_view_fits_the_terminal(cli, tmp_path, text, columns, colour):
    write_recording(tmp_path, marked_up(text))
    for command, *rest in VIEWS:
        out = cli(command, tmp_path, *rest, env={"COLUMNS": str(columns), **colour}).stdout
        # A command is left whole, to be copied.
        lines = COLOUR.sub("", out).partition("\nNext\n")[0].splitlines()
        assert len(lines) > 5
        assert [line for line in lines if cell_len(line) > columns] == []


@pytest.mark.parametrize("colour", [{}, {"FORCE_COLOR": "1"}])
@pytest.mark.parametrize(("text", "shown"), AS_SHOWN)
def test_markup_and_escapes_are_shown_as_typed(cli, tmp_path, text, shown, colour):
    write_recording(tmp_path, marked_up(text))
    for command, *rest in VIEWS:
        out = COLOUR.sub("", cli(command, tmp_path, *rest, env={"COLUMNS": "200", **colour}).stdout)
        assert out.count(shown) >= 3
        assert out.replace("\n", "").isprintable()


def test_an_error_shows_users_text_as_text(cli, tmp_path):
    write_recording(tmp_path, exchange(("pid=45127", ""), tool=ESCAPES))
    assert SPELLED_OUT in cli("show", tmp_path, "zzz").stderr


def test_a_closed_pipe_ends_the_output_quietly(tmp_path):
    write_recording(
        tmp_path, *everyday(), exchange(("\n".join(f"id={n}" for n in range(4000)), ""), tool="big")
    )
    pipeline = '"$0" -m headroom_probes.cli find "$1" id --all | true'
    done = subprocess.run(["sh", "-c", pipeline, sys.executable, tmp_path], capture_output=True, text=True)
    assert done.stderr == ""


@pytest.mark.parametrize("command", ["analyze", "show", "find", "diff"])
def test_help_has_examples_and_fits_80_columns(cli, command):
    out = cli(command, "--help").stdout
    assert f"headroom-probes {command} " in out.partition("Examples:")[2]
    assert max(map(len, out.splitlines())) <= 80


def test_version(cli):
    assert re.fullmatch(r"headroom-probes \d+\.\d+\S*\n", cli("--version").stdout)


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("fi", ["plain,find"]),
        ("analyze --mark", ["plain,--markdown"]),
        ("analyze --facts l", ["plain,lost"]),
        ("analyze --html re", ["file,re"]),
        ("show re", ["file,re"]),
    ],
)
def test_the_shell_completes_commands_options_and_files(cli, typed, offered):
    words = {"COMP_WORDS": f"headroom-probes {typed}", "COMP_CWORD": str(len(typed.split()))}
    env = {"_HEADROOM_PROBES_COMPLETE": "bash_complete", **words}
    assert cli(env=env, prog_name="headroom-probes").stdout.split() == offered
