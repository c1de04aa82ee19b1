import json
import runpy
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from headroom_probes.records.model import Exchange, Message, Request, Tool, ToolCall
from tests.builders import exchange, write_recording
from tests.views import ESCAPES, KEY, LISTING, MARKED, SERVICE

COMPRESSOR = r"""
import re

def shorten(text):
    text = re.sub(r"\n+", "\n", text)
    if "addresses" in FAULTS:
        text = re.sub(r"(\d+\.\d+\.\d+\.\d)\d+", r"\1", text)
    if "decimals" in FAULTS:
        text = re.sub(r"(?<![\d.])\d+\.\d{2,}(?![\d.])", lambda found: f"{float(found[0]):.1f}", text)
    if "errors" in FAULTS:
        text = "".join(line for line in text.splitlines(True) if "ERROR" not in line)
    if "raises" in FAULTS and "\t" in text:
        raise ValueError(f"a tab in {len(text)} characters")
    return text
"""
CAUSES = {"IP address cut short": "addresses", "Number rounded": "decimals", "Error lines dropped": "errors"}
NAME = "py:shrink:shorten"


def log(service):
    """All three faults meet in each result, and two of them on each line."""
    lines = [f"INFO {service} peer=10.42.{n}.{120 + n} load={n}.375 ok\n\n" for n in range(12)]
    for at in (3, 8):
        lines[at] = f"ERROR {service} cannot open /srv/{service}/shard{at}.db: permission denied\n"
    return "".join(lines)


def plant(*faults):
    Path("shrink.py").write_text(f"FAULTS = {faults!r}\n{COMPRESSOR}")


def run_test(folder):
    """Calls the generated test in this process, which is quicker than starting pytest."""
    [file] = Path(folder).glob("test_*.py")
    runpy.run_path(str(file))[file.stem]()


@pytest.fixture(autouse=True)
def in_a_project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")


def replayed(cli, *texts, compressor=NAME):
    write_recording("source", exchange(*((text, text) for text in texts)))
    done = cli("replay", "source", "--compressor", compressor, "--jobs", "1", "-o", "trial", "--json-output")
    return json.loads(done.stdout)


def test_three_faults_become_three_small_tests_that_pass_once_each_is_fixed(cli):
    plant(*CAUSES.values())
    causes = replayed(cli, *map(log, ("billing", "search", "mailer")))["causes"][:3]
    assert {cause["description"] for cause in causes} == set(CAUSES)
    for cause in causes:
        fault = CAUSES[cause["description"]]
        plant(*CAUSES.values())
        done = cli("extract", "trial", cause["result"], "-o", fault, "--minimize", "--compressor", NAME)
        assert done.stdout.startswith(cause["description"]), done.stderr
        assert len(Path(fault, "original.txt").read_text().splitlines()) <= 3
        with pytest.raises(AssertionError, match="lost"):
            run_test(fault)
        plant(*set(CAUSES.values()) - {fault})
        run_test(fault)


@pytest.mark.slow
def test_pytest_runs_the_test_of_a_whole_result_which_is_about_one_cause_only(cli):
    plant(*CAUSES.values())
    replayed(cli, log("billing"))
    assert (
        cli("extract", "trial", "call_0", "-o", "case", "--cause", "rounded", "--compressor", NAME).exit_code
        == 0
    )
    command = [sys.executable, "-m", "pytest", "-q", "case"]
    assert "1 failed" in subprocess.run(command, capture_output=True, text=True, check=False).stdout
    plant("addresses", "errors")
    assert "1 passed" in subprocess.run(command, capture_output=True, text=True, check=False).stdout


def test_the_input_that_raised_is_extracted_and_shrunk(cli):
    plant("raises")
    replayed(cli, log("billing"), log("search") + "name\tsize\n" + log("mailer"))
    done = cli("extract", "trial", "call_1", "-o", "case", "--minimize", "--compressor", NAME)
    assert "ValueError" in done.stdout, done.stderr
    assert Path("case/original.txt").read_text() == "name\t\n"
    with pytest.raises(AssertionError, match="a tab"):
        run_test("case")
    plant()
    run_test("case")


def test_json_on_one_line_is_shrunk_by_its_items(cli):
    plant("addresses")
    replayed(cli, json.dumps({"pods": [{"id": n, "ip": f"10.0.0.{n}"} for n in range(12)]}))
    cli("extract", "trial", "call_0", "-o", "case", "--minimize", "--compressor", NAME)
    assert json.loads(Path("case/original.txt").read_text()) == {"pods": [{"ip": "10.0.0.11"}]}


def test_a_fault_that_needs_the_later_messages_keeps_them(cli):
    replayed(cli, log("billing"), SERVICE, compressor="mask:1")
    assert cli("extract", "trial", "call_0", "-o", "case", "--compressor", "mask:1").exit_code == 0
    with pytest.raises(AssertionError, match="lost"):
        run_test("case")


@pytest.mark.parametrize("name", ["cmd:touch ran", "py:stranger:shorten", "our gateway"])
def test_the_compressor_that_a_recording_names_is_never_run(cli, name):
    Path("stranger.py").write_text("open('ran', 'w').close()\nshorten = str")
    write_recording("trial", exchange((SERVICE, "state=running"), compressor=name))
    assert "judges compressed.txt" in cli("extract", "trial", "call_0", "-o", "case").stdout
    with pytest.raises(AssertionError, match="lost"):
        run_test("case")
    assert not Path("ran").exists()


def test_no_file_is_replaced(cli):
    write_recording("trial", exchange((SERVICE, "state=running")))
    cli("extract", "trial", "call_0", "-o", "case")
    for number, name in enumerate(file.name for file in Path("case").iterdir()):
        (mine := Path(f"mine{number}", name)).parent.mkdir()
        mine.write_text("mine")
        assert cli("extract", "trial", "call_0", "-o", mine.parent).exit_code == 2
        assert [file.read_text() for file in mine.parent.iterdir()] == ["mine"]


REWRITER = r"""
import re
from msgspec.structs import replace
from headroom_probes.compressors import Compressed

def cut(text):
    return re.sub(r"(\d+\.\d+\.\d+\.\d)\d+", r"\1", text) if FAULTY else text

class Rewriter:
    name = "rewriter"

    def compress(self, request, *, model=""):
        user, call, *rest = request.messages
        calls = tuple(replace(each, arguments=cut(each.arguments)) for each in call.calls)
        tools = tuple(replace(each, definition=cut(each.definition)) for each in request.tools)
        messages = (replace(user, text=cut(user.text)), replace(call, calls=calls), *rest)
        return Compressed(replace(request, messages=messages, tools=tools))

    def expand(self, handle):
        return None
"""


@pytest.mark.parametrize("name", ["user:0", "arguments:c1", "definition:ping"])
def test_a_message_or_a_definition_is_tested_in_its_own_place(cli, name):
    Path("rewrite.py").write_text(f"FAULTY = True\n{REWRITER}")
    messages = (
        Message("user", "Good morning.\nCheck host 10.42.0.133 today."),
        Message("assistant", calls=(ToolCall("c1", "ping", '{"host": "10.42.0.133", "count": 3}'),)),
        Message("tool", "ok", call_id="c1"),
        Message("user", "Is 10.42.0.133 up?"),
    )
    tools = (Tool("ping", '{"name": "ping", "description": "Pings 10.42.0.133 by default."}'),)
    write_recording("source", Exchange(id="r1", original=Request(messages, tools), compressed=None))
    compressor = ("--compressor", "py:rewrite:Rewriter")
    cli("replay", "source", *compressor, "--jobs", "1", "-o", "trial")
    done = cli("extract", "trial", name, "-o", "case", "--minimize", *compressor)
    assert done.exit_code == 0, done.stderr
    with pytest.raises(AssertionError, match="lost"):
        run_test("case")
    Path("rewrite.py").write_text(f"FAULTY = False\n{REWRITER}")
    run_test("case")


def test_a_timeout_gives_a_command_whose_test_keeps_the_limit(cli):
    Path("slow.sh").write_text("exec sleep 5")
    write_recording("source", exchange((SERVICE, SERVICE)))
    said = cli("replay", "source", "--compressor=cmd:sh slow.sh", "--timeout=0.2", "-o", "trial").stderr
    command = shlex.split(next(line for line in said.splitlines() if "headroom-probes extract" in line))
    assert cli(*command[1:]).exit_code == 0
    with pytest.raises(AssertionError, match=r"no answer in 0\.2 s"):
        run_test(command[command.index("--output") + 1])


def test_users_text_stays_text_and_secrets_are_masked(cli):
    error = f"ValueError: \"\"\" ''' {{{{ 7*7 }}}} \\ {ESCAPES} \ud800 broke"
    write_recording("trial", exchange((f"api_key={KEY}\r\n{error}\r\nport=80", "port=80"), task=f"use {KEY}"))
    assert cli("extract", "trial", "call_0", "-o", "case").exit_code == 0
    assert not any(KEY[8:].encode() in file.read_bytes() for file in Path("case").iterdir())
    with pytest.raises(AssertionError, match="lost"):
        run_test("case")
    Path("case/compressed.txt").write_bytes(Path("case/original.txt").read_bytes())
    run_test("case")
    cli("extract", "trial", "call_0", "-o", "plain", "--no-mask")
    assert Path("plain/original.txt").read_bytes().startswith(f"api_key={KEY}\r\n".encode())


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["call_0", "--minimize"], "needs --compressor"),
        (["call_0", "--compressor", "passthrough"], "a test would not fail"),
        (["call_0", "--cause", "rounded"], "It has: End of the text cut off"),
        (["call_1"], "no fault to test"),
        (["call_9"], "No result"),
    ],
)
def test_no_test_is_written_that_could_not_fail(cli, arguments, message):
    write_recording("trial", exchange((SERVICE, "state=running"), (LISTING, MARKED)))
    done = cli("extract", "trial", *arguments, "-o", "case")
    assert done.exit_code == 2
    assert message in " ".join(done.stderr.split())
    assert not Path("case").exists()
