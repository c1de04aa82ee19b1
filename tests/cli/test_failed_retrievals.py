"""Who is blamed when an agent follows a marker and does not get the text."""

import json

import pytest

from headroom_probes.records.model import Exchange, Message, Request, ToolCall
from tests.builders import analyze_records, request, write_recording

LINES = [f"job{n} took={n + 100}ms" for n in range(40)]
ROWS = "\n".join(LINES)
STORED = f"{LINES[0]}\n[40 items compressed to 1. Retrieve more: hash=abcdef0123456789abcdef01]"
FILE = "/tmp/tool-results/b7.txt"
SAVED = f"{LINES[0]}\nFull output saved to: {FILE}"
RETRIEVE = ("headroom_retrieve", {"hash": "abcdef0123456789abcdef01"})
READ = ("Read", {"file_path": FILE})


def following(marker, *steps):
    """Each step is a call, its answer, and perhaps that answer as it was sent on."""
    sides = [list(request(text).messages) for text in (ROWS, marker)]
    for number, ((tool, arguments), *answers) in enumerate(steps):
        call = ToolCall(f"back_{number}", tool, json.dumps(arguments))
        for side, text in zip(sides, (answers[0], answers[-1]), strict=True):
            side += [Message("assistant", calls=(call,)), Message("tool", text, call_id=call.id)]
    return Exchange(id="r1", original=Request(tuple(sides[0])), compressed=Request(tuple(sides[1])))


def numbered(lines):
    return "\n".join(f"{number:>6}\t{line}" for number, line in enumerate(lines, 1))


@pytest.mark.parametrize(
    ("marker", "steps", "faults", "reason"),
    [
        (STORED, [(RETRIEVE, ROWS)], [], "verified"),
        (STORED, [(RETRIEVE, "Error: entry not found or expired")], ["store"], "dangling"),
        (STORED, [(RETRIEVE, "\n".join(LINES[:9]))], ["store"], "dangling"),
        (STORED, [(RETRIEVE, "Error: No such tool available: headroom_retrieve")], ["client"], "dangling"),
        (STORED, [(RETRIEVE, "unsupported call: headroom_retrieve")], ["client"], "dangling"),
        (STORED, [(RETRIEVE, ROWS, STORED)], ["compressed_again"], "dangling"),
        (STORED, [((RETRIEVE[0], RETRIEVE[1] | {"query": "job3"}), LINES[3])], [], "claimed"),
        (SAVED, [(READ, numbered(LINES))], [], "verified"),
        (SAVED, [(READ, numbered(LINES[:9]))], ["store"], "dangling"),
        (SAVED, [(("Bash", {"command": f"cat {FILE}"}), "\n".join(LINES[:9]))], ["store"], "dangling"),
        (SAVED, [(READ, "File does not exist: " + FILE)], ["store"], "dangling"),
        (
            SAVED,
            [(("Bash", {"command": f"tail {FILE}"}), f"tail: {FILE}: No such file")],
            ["store"],
            "dangling",
        ),
        (SAVED, [(("Bash", {"command": f"grep job3 {FILE}"}), LINES[3])], [], "claimed"),
        (SAVED, [(READ, "Error: the file exceeds 25000 tokens. Use offset and limit.")], [], "claimed"),
        (
            SAVED,
            [(READ, numbered(LINES[:9])), (("Read", READ[1] | {"offset": 9}), numbered(LINES[9:]))],
            [],
            "verified",
        ),
    ],
)
def test_the_fault_and_the_verdict(marker, steps, faults, reason):
    report = analyze_records([following(marker, *steps)], facts="all", jobs=1).report
    found = report.retrievals
    assert [failure.fault for failure in found.failures] == faults
    assert (found.total, found.failed, found.markers, found.never_followed) == (len(steps), len(faults), 1, 0)
    assert next(fact.reason for fact in report.results[0].facts if "139" in fact.text) == reason


def test_reading_another_file_follows_no_marker():
    steps = [(("Read", {"file_path": f"{FILE}.bak"}), "x"), (("Bash", {"command": f"rm {FILE}"}), "")]
    report = analyze_records([following(SAVED, *steps)], jobs=1).report
    assert (report.retrievals.total, report.retrievals.never_followed) == (0, 1)
    assert "dangling" not in report.by_reason


def test_every_view_blames_the_client_and_not_the_store(cli, tmp_path):
    refused = following(STORED, (RETRIEVE, "Error: No such tool available: headroom_retrieve"))
    unused = Exchange(id="r2", original=request(ROWS, task="B"), compressed=request(SAVED, task="B"))
    folder, files = (
        write_recording(tmp_path / "run", refused, unused),
        [tmp_path / "r.md", tmp_path / "r.html"],
    )
    printed = cli("analyze", folder, "--jobs=1", "--markdown", files[0], "--html", files[1]).stdout
    for view in (" ".join(printed.split()), *(file.read_text() for file in files)):
        assert "1 of 1 retrieval failed: the client has no such tool." in view
        assert "1 of 2 markers never followed." in view
        assert "Give the client the retrieval tool" in view and "store keeps" not in view
    failure = json.loads(cli("analyze", folder, "--json-output").stdout)["retrievals"]["failures"][0]
    assert "back_0 failed: the client has no such tool" in cli("show", folder, failure["result"]).stdout
