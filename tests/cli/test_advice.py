"""The advice is checked by following it."""

import json
import shlex

import pytest

from headroom_probes.records.model import Exchange, Message, Reply, Request, ToolCall
from tests.builders import analyze_records, exchange, write_recording


def listing(name, lines):
    return "\n".join(f"/srv/{name}/part_{number}/main.py" for number in range(lines))


def work(*steps):
    """Each step is a command and its lines of output. A path from the middle of a short one is then used."""
    messages, turns = (Message("user", "Go"),), []
    for number, (command, lines) in enumerate(steps):
        call = ToolCall(f"c{number}", "shell", json.dumps({"command": command}))
        output = Message("tool", listing(f"job{number}", lines), call_id=call.id)
        messages += (Message("assistant", calls=(call,)), output)
        reply = Reply(f"See /srv/job{number}/part_20/main.py" if lines < 100 else "Fine")
        turns.append(
            Exchange(id=call.id, original=Request(messages), compressed=None, mode="capture", reply=reply)
        )
    return turns


@pytest.fixture
def replay(cli, tmp_path):
    def run(*options):
        return cli("replay", tmp_path, "--compressor", "truncate:200", "--jobs", 1, *options)

    return run


def test_it_names_commands_not_the_whole_shell_and_following_it_gives_what_it_said(replay, tmp_path):
    steps = [
        ("git log", 400),
        ("cd app && git diff", 40),
        ("sed -n 1,40p a", 40),
        ("git diff b", 40),
        ("make", 400),
    ]
    write_recording(tmp_path, *work(*steps))
    before = json.loads(replay("--json-output").stdout)
    advice = before["advice"]
    assert [(each["kind"], each["name"]) for each in advice["exemptions"]] == [
        ("command", "git diff"),
        ("command", "sed"),
    ]
    assert advice["prevents"]["turns_lacking"] == before["turns"]["lacking"] == 3
    (flags,) = [line for line in replay().stdout.splitlines() if "--protect" in line]
    after = json.loads(replay("--json-output", *shlex.split(flags)).stdout)
    assert after["turns"]["lacking"] == 0 and after["advice"] is None
    assert after["traffic"]["tokens_after"] - before["traffic"]["tokens_after"] == advice["tokens"]


def test_switching_it_off_is_not_given_as_advice(replay, tmp_path):
    write_recording(tmp_path, *work(("ls", 40)))
    said = replay().stdout
    assert "No short list of exemptions helps" in said and "--protect" not in said


def test_protection_that_leaves_nothing_says_so_and_does_not_blame_the_set_up(
    replay, cli, tmp_path_factory, tmp_path
):
    write_recording(tmp_path, *work(("ls", 40)))
    kept = tmp_path_factory.mktemp("kept")
    for result in (replay("--protect", "shell", "--output", kept), cli("analyze", kept)):
        assert result.exit_code == 2 and "Protection left nothing to compress" in result.stderr
        assert "Check that" not in result.stderr


def test_lost_names_and_text_count_where_needs_are_unknown_and_headroom_gets_its_flag(cli, tmp_path):
    prose = exchange(
        ("The parser rejects empty input.\nIt retries.", "It retries."), tool="notes", compressor="headroom"
    )
    padding = exchange(("ok\n" + "\n" * 9 + "= " * 900, "ok"), task="Other", id="r2", compressor="headroom")
    advice = analyze_records([prose, padding]).report.advice
    assert [each.name for each in advice.exemptions] == ["notes"] and advice.prevents.lost == 1
    assert (
        "headroom proxy --protect-tool-results notes"
        in cli("analyze", write_recording(tmp_path, prose, padding)).stdout
    )


def test_many_distortions_do_not_crowd_out_a_lacking_turn():
    sizes = "\n".join(f"queue_{name} size={1000 + n}" for n, name in enumerate("abcdefghij"))
    texts = {"stats": (sizes, sizes.replace("=10", "=20")), "find": (listing("job", 30), listing("job", 3))}
    calls = tuple(ToolCall(tool, tool, "{}") for tool in texts)
    original, compressed = (
        Request(
            (Message("assistant", calls=calls), *(Message("tool", texts[t][side], call_id=t) for t in texts))
        )
        for side in (0, 1)
    )
    reply = Reply("See /srv/job/part_20/main.py")
    turn = Exchange(id="r", original=original, compressed=compressed, mode="replay", reply=reply)
    advice = analyze_records([turn]).report.advice
    assert (advice.prevents.turns_lacking, advice.prevents.distortions) == (1, 10)
