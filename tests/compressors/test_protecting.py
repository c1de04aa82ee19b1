import json

import pytest
from msgspec.structs import replace

from headroom_probes.compressors import Compressed, compress_safely, load_router
from headroom_probes.compressors.protecting import KEPT_WHOLE, Exemptions, protecting
from headroom_probes.records.model import Message, Request, ToolCall
from tests.compressors.samples import LOG


def shell(command, id="c"):
    return ToolCall(id, "Bash", json.dumps({"command": command}))


def answered(*calls):
    pairs = [(Message("assistant", calls=(call,)), Message("tool", LOG, call_id=call.id)) for call in calls]
    return Request((Message("user", "Go"), *(message for pair in pairs for message in pair)))


def whole(request):
    return [message.text == LOG for message in request.messages if message.role == "tool"]


@pytest.mark.parametrize(
    ("glob", "command", "covered"),
    [
        ("sed", "sed -n 1,9p a.py", True),
        ("sed", "sedate a.py", False),
        ("sed", "nl a.py | sed -n 1,9p", False),
        ("*| sed", "nl a.py | sed -n 1,9p", True),
        ("git diff", "cd app && PAGER=cat git  diff --stat 2>&1 | head", True),
        ("git diff", "git status || git diff", True),
        ("git diff", "git difftool", False),
        ("git diff", "echo 'a; git diff'", False),
        ("git diff", "cat > a.sh <<'END'\ngit diff\nEND", False),
        ("git diff", "cat > a.sh <<'END'\nls\nEND\ngit diff", True),
        ("cat *.py", "for f in a b; do cat $f.py; done", True),
    ],
)
def test_a_glob_covers_the_commands_that_start_like_it(glob, command, covered):
    assert Exemptions(commands=(glob,)).cover(shell(command)) == covered


@pytest.mark.parametrize("name", ["truncate:100", "reference", "mask:0", "cmd:head -n 1"])
def test_exempt_results_stay_whole_under_any_compressor_even_where_ids_repeat(name):
    calls = shell("sed x"), shell("ls"), ToolCall("r", "mcp__Read"), shell("ls", "last")
    compressor = protecting(load_router(name), Exemptions(("MCP__*",), ("sed",)))
    answer = compress_safely(compressor, answered(*calls))
    assert whole(answer.request)[:3] == [True, False, True] and KEPT_WHOLE in answer.notices


def test_a_failure_counts_only_for_results_that_are_not_exempt():
    compressor = protecting(load_router("cmd:exit 3"), Exemptions(commands=("sed",)))
    assert list(compress_safely(compressor, answered(shell("sed x", "a"), shell("ls", "b"))).failures) == [
        "b"
    ]


def test_a_compressor_that_removes_an_exempt_result_is_overruled_and_unmeasured():
    class Dropping:
        name = "dropping"

        def compress(self, request, *, model=""):
            return Compressed(replace(request, messages=request.messages[:1]))

    request = answered(shell("ls"))
    answer = compress_safely(protecting(Dropping(), Exemptions(("bash",))), request)
    assert answer.request == request and "protected" in answer.failures["c"]


def test_an_exemption_that_matches_nothing_is_named():
    compressor = protecting(load_router("truncate"), Exemptions(("Bsah", "Bash"), ("ls",)))
    assert compressor.survey([shell("ls")]) == ["--protect Bsah matched no call"]
