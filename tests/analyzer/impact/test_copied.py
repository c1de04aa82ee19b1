"""Needed names and quoted lines, the turns that lacked them, and what ranks first."""

import json

import pytest
from msgspec.structs import replace

from headroom_probes.analyzer.impact import ranking
from headroom_probes.analyzer.model.report import Turns
from headroom_probes.records.model import Message, Reply, ToolCall
from tests.builders import analyze_records, exchange, write_recording

OLD = "def total(items):\n    # Refunds count too.\n\n    return sum(items)"
FILE = f"import math\n\n{OLD}\n\nprint('done')\n"
NUMBERED = "".join(f"{at:>6}→{line}\n" for at, line in enumerate(FILE.splitlines(), 1))
HUNK = "\n".join(f" {line}" for line in OLD.splitlines()[:-1]) + "\n-    return sum(items)\n+    return 0\n"
PATCH = f"*** Begin Patch\n*** Update File: a.py\n@@\n{HUNK}*** End Patch"
MARKER = f"[9 lines compressed to 0. Retrieve more: hash={'ab12' * 6}]"


def turn(*pairs, given, id="r1", **fields):
    arguments = given if isinstance(given, str) else json.dumps(given)
    return exchange(
        *pairs, id=id, mode="replay", reply=Reply(calls=(ToolCall("next", "tool", arguments),)), **fields
    )


def needed(*records):
    return {fact.text: fact.verdict for fact in analyze_records(records).report.needed_facts}


EDITS = {
    "Claude Code, Gemini CLI": {"file_path": "a.py", "old_string": OLD, "new_string": "pass"},
    "several at once": {"edits": [{"old_string": OLD, "new_string": "pass"}]},
    "OpenHands, Copilot": {"command": "str_replace", "old_str": OLD, "new_str": "pass"},
    "pi, the filesystem server": {"oldText": OLD, "newText": "pass"},
    "opencode": {"oldString": OLD, "newString": "pass"},
    "SWE-agent": {"search": OLD, "replace": "pass"},
    "Cline": {"diff": f"------- SEARCH\n{OLD}\n=======\npass\n+++++++ REPLACE"},
    "Aider": {"diff": f"<<<<<<< SEARCH\n{OLD}\n=======\npass\n>>>>>>> REPLACE"},
    "Codex's own tool": PATCH,
    "Codex's shell": {"command": ["bash", "-lc", f"apply_patch <<'P'\n{PATCH}\nP"]},
    "git apply": {"command": f"git apply <<'P'\n--- a/a.py\n+++ b/a.py\n@@ -3,4 +3,4 @@\n{HUNK}P"},
    "a script": {"command": f"python - <<'P'\nold = '''{OLD}'''\ntext = text.replace(old, 'pass')\nP"},
}


@pytest.mark.parametrize("given", EDITS.values(), ids=EDITS)
def test_an_edit_needs_the_lines_that_it_quotes(given):
    assert needed(turn((NUMBERED, "     1→import math"), given=given)) == {OLD: "lost"}


def test_sed_needs_a_literal_pattern_only():
    command = r"sed -i 's/return sum(items)/return 0/' a.py; sed -i 's/def .*:/x/' a.py"
    assert needed(turn((FILE, "gone"), given={"command": command})) == {"return sum(items)": "lost"}


@pytest.mark.parametrize(
    ("original", "compressed", "verdict"),
    [
        (NUMBERED, FILE, "retained"),
        (json.dumps({"output": FILE}), OLD, "retained"),
        (FILE.replace("\n", "\r\n"), FILE, "retained"),
        (FILE, FILE.replace("\n\n", "\n"), "lost"),
        (FILE, FILE.replace("    ", " "), "lost"),
        (FILE, FILE.replace("    # Refunds count too.\n", ""), "lost"),
        (f"{FILE}limit = 512", MARKER, "recoverable"),
    ],
)
def test_an_edit_needs_its_text_exactly(original, compressed, verdict):
    assert needed(turn((original, compressed), given=EDITS["opencode"])) == {OLD: verdict}


def test_an_edit_does_not_need_the_lines_that_the_agent_wrote_itself():
    given = {"old_string": "    log_call(items)\n    return sum(items)", "new_string": ""}
    late = turn((FILE, "gone"), given=given)
    wrote = Message("assistant", calls=(ToolCall("e", "edit", json.dumps({"new": "    log_call(items)"})),))
    sides = {
        side: replace(getattr(late, side), messages=(*getattr(late, side).messages, wrote))
        for side in ("original", "compressed")
    }
    assert needed(replace(late, **sides)) == {"    return sum(items)": "lost"}


@pytest.mark.parametrize(
    ("result", "given", "name"),
    [
        (
            "web-7d9f6c5b4d-x2k9p  Running",
            {"command": "kubectl logs web-7d9f6c5b4d-x2k9p"},
            "web-7d9f6c5b4d-x2k9p",
        ),
        ("def parse_header(line):", {"pattern": "parse_header"}, "parse_header"),
        ("* main\n  hotfix", {"command": "git checkout hotfix"}, "hotfix"),
        ('{"codes": ["QXWZPL"]}', {"reservation": "QXWZPL"}, "QXWZPL"),
        ('{"owner": "priya"}', {"user": "priya"}, "priya"),
        ("usage: sync [--skip-lock]", {"command": "sync --skip-lock"}, "--skip-lock"),
    ],
)
def test_a_name_that_the_agent_copied_is_needed(result, given, name):
    assert needed(turn((result, "gone"), given=given)) == {name: "lost"}
    assert needed(turn((f"{result}\nmore", result), given=given)) == {name: "retained"}


@pytest.mark.parametrize(
    ("result", "given"),
    [
        ("cmd\nmain.go", {"content": 'func TestOpen() {\n\topen("main.go")\n}'}),
        ("raise ValueError(x.to_string())", {"content": "raise ValueError(y.to_string())\n"}),
        ("row_count = 1", {"content": "row_count = 0\nprint(row_count)"}),
        ("a read-only view", {"description": "Make it read-only"}),
        ("issue 298", {"offset": 298}),
        ("issue 298", {"command": "sed -n '298,340p' a.py"}),
        ("the cache is cold", {"search": "the cache is cold"}),
    ],
)
def test_what_an_agent_writes_unaided_is_not_needed(result, given):
    assert needed(turn((result, "gone"), given=given)) == {}


def test_a_line_number_that_a_result_names_is_needed():
    assert needed(turn(('File "a.py", line 298, in f', "gone"), given={"offset": 298})) == {"298": "lost"}


@pytest.mark.parametrize("value", ["parse_header", "src/shop/cart.py"])
@pytest.mark.parametrize("prompt_now", [("Go on", "Go on"), ("Look at {}", "Look")], ids=["gone", "changed"])
def test_a_value_is_needed_once_the_prompt_no_longer_shows_it(value, prompt_now):
    def with_prompt(id, *texts):
        sent = turn((f"found {value}", "gone"), given={"pattern": value}, id=id)
        sides = {
            side: replace(request, messages=(*request.messages, Message("user", text.format(value))))
            for side, request, text in zip(
                ("original", "compressed"), (sent.original, sent.compressed), texts, strict=True
            )
        }
        return replace(sent, **sides)

    shown = with_prompt("r1", "Look at {}", "Look at {}")
    assert needed(shown, replace(shown, id="r2")) == {}
    assert needed(shown, with_prompt("r2", *prompt_now)) == {value: "lost"}


def test_a_name_behind_an_escape_is_needed():
    result = json.dumps({"output": "found:\nparse_header"})
    assert needed(turn((result, "gone"), given={"pattern": "parse_header"})) == {"parse_header": "lost"}


def four_turns(**fields):
    forms = ["gone", MARKER, "pid=45127 port=7311", "pid=45127"]
    turns = [
        turn(
            ("pid=45127 port=7311", form),
            given={"command": "kill 45127 7311"},
            id=f"r{at}",
            session=f"s{at}",
            **fields,
        )
        for at, form in enumerate(forms)
    ]
    return [*turns, replace(turns[0], id="live", mode="live")]


def test_a_turn_counts_once_under_its_worst_needed_fact():
    other = turn(("pid=45127", "pid=45127 "), given={"command": "kill 45127"}, compressor="b")
    report = analyze_records([*four_turns(compressor="a"), other]).report
    assert report.turns == Turns(total=5, lacking=2, retrieving=1, unmeasured=1)
    assert report.by_compressor["a"].turns == Turns(total=4, lacking=2, retrieving=1, unmeasured=1)
    assert report.by_compressor["b"].turns == Turns(total=1)


def test_a_turn_whose_source_is_unmeasured_does_not_pass():
    failed = turn(("pid=45127", "pid=45127"), given={"command": "kill 45127"}, failures={"call_0": "crashed"})
    assert analyze_records([failed]).report.turns == Turns(unmeasured=1)


@pytest.mark.parametrize(
    ("floor", "live", "status"),
    [
        ("turns = 0.5", False, 0),
        ("turns = 0.51", False, 1),
        ("turns = 0.5\nretained_only = true", False, 1),
        ("turns = 0", True, 1),
    ],
)
def test_the_floor_on_turns(cli, tmp_path, floor, live, status):
    (tmp_path / "floors.toml").write_text(f"[floors.all]\n{floor}")
    recording = write_recording(tmp_path / "run", *four_turns()[-1 if live else 0 :])
    assert cli("analyze", recording, "--floors", tmp_path / "floors.toml").exit_code == status


def test_turns_lead_the_report(cli, tmp_path):
    out = " ".join(cli("analyze", write_recording(tmp_path, *four_turns()[:4])).stdout.split())
    assert out.startswith("2 of 4 turns would have lacked something they used; 1 more needed a retrieval.")
    assert "1 of 3 changed results hidden whole behind a marker" in out


def wrapped(text):
    return json.dumps({"output": text, "metadata": {"exit_code": 0, "duration_seconds": 0.2}})


@pytest.mark.parametrize(
    ("original", "compressed", "hidden"),
    [
        (FILE, MARKER, True),
        (wrapped(FILE), wrapped(MARKER), True),
        (FILE, f"import math\n{MARKER}", False),
        (wrapped(FILE), wrapped(f"import math\n{MARKER}"), False),
        (FILE, "", False),
    ],
)
def test_a_result_is_hidden_whole_if_only_a_marker_is_left(original, compressed, hidden):
    assert analyze_records([exchange((original, compressed))]).report.summary.hidden_whole == hidden


@pytest.mark.parametrize(
    "line",
    ["2026-01-02T10:11:{0}Z", "{0}. ", "ok (0.{0}s)", "-rw-r--r-- {0}"],
    ids=["times", "a list", "durations", "modes"],
)
def test_many_minor_losses_rank_below_one_that_matters(line):
    noise = "\n".join(f"{line.format(number)} step" for number in range(10, 40))
    left = "\n".join(["ok step" if "ok" in line else "step"] * 30)
    report = analyze_records([exchange((noise, left), ("balance=4512\nend", "end"))]).report
    worst, second = ranking.worst_first(report)
    assert worst.tool_call_id == "call_1" and second.tally.lost > worst.tally.lost
