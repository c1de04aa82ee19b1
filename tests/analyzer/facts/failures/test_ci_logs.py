"""Failures of several lines as CI prints them, and what only looks like a fact there."""

import pytest

from headroom_probes.analyzer import diff

# A line that starts with `!` holds an error, and no other does.
LOGS = {
    "colour codes spelled out": "^[[32mok^[[0m\n!^[[1m^[[31merror^[[0m: no oven",
    "a specification": """!• [FAILED] [0.204 seconds]
!Oven [It] should get hot
/src/oven_test.go:14

!  [FAILED] Expected
!      <int>: 20
!  to equal
!      <int>: 220
  In [It] at: /src/oven_test.go:19
------------------------------""",
    "a hook": """check yaml..........Passed
!ruff................^[[41mFailed^[[m
!- hook id: ruff
!- files were modified by this hook
mypy................Passed""",
    "a doctest": """File "oven.py", line 4, in oven.heat
!Failed example:
!    heat(2)
!Expected:
!    220
!Got:
!    20
**********""",
    "a dumped object": """!Error: push failed
    at run (/src/push.js:4:9) {
  command: 'git push',
!  exitCode: 128,
!  stderr: 'remote: Permission to shop/oven.git denied to robot.\\n' +
!    "fatal: unable to access the remote",
  killed: false
}""",
    "an audit": """┌──────────┬──────────────────────────┐
!│ high     │ yeast runs any command   │
├──────────┼──────────────────────────┤
│ More info │ see the advisory        │
└──────────┴──────────────────────────┘
!1 vulnerabilities found""",
    "notes": """oven.c:2:1: warning: unused variable
oven.c:1:1: note: declared here
!oven.c:9:3: error: too few arguments to function 'heat'
    9 |   heat();
      |   ^~~~
!oven.c:3:6: note: 'heat' is declared here""",
    "a code above its place": "!SIM102 Use a single `if` statement\n --> oven.py:3:5\n  |",
    "a numbered list": """!  2 failing

!  1) Oven
!       gets hot:
!     AssertionError: 20 is too cold
      at Context.run (oven.js:4:9)

!  2) keeps time
  7) is no entry of this list""",
    "a list of specifications": "!  1 failed\n!    [webkit] › oven.spec.ts:3:1 › heats\n  4 passed",
    "a list after a colon": "!These steps failed:\n!  knead\n!  bake\nsee you tomorrow",
    "plain words before the end of a run": """The tray is missing, so one was made
$ bake --all
Checking for missing trays
0 trays were rejected
src/invalid/tray.c
warning: the timer is not set
!bake: unsupported flour
    if flour is not None:
See the manual for a list of errors
!The command "bake --all" exited with 3.""",
    "plain words where no run ends": "bake: unsupported flour\nThe command exited with 0.",
    "a file shown before a failure": """The tray is not washed between two loaves.
A loaf that does not rise is thrown away at once.
!Exit Code: 1""",
    "a step's last words": """Forno pronto
!Sem farinha
Cleaning up project directory and file based variables
!ERROR: Job failed: exit code 1""",
    "last words after the reason": "!error: no flour\nGoodbye\n!##[error]Process completed with exit code 1.",
    "a step that fails in silence": "Heat the oven...\n!##[error]Process completed with exit code 1.",
    "a step that fails on warnings": """!Warning: `tray` has no type
  on oven.tf line 3:
!Error: Process completed with exit code 2.""",
}


@pytest.mark.parametrize("prefix", ["", "2026-03-12T10:11:12.1234567Z "])
@pytest.mark.parametrize("log", LOGS.values(), ids=list(LOGS))
def test_each_line_of_a_failure_is_found(log, prefix):
    lines = log.split("\n")
    text = "\n".join(prefix + line.removeprefix("!") for line in lines)
    spans = [span for fact in diff(text, "").facts if fact.dimension == "errors" for span in fact.spans]
    found = {text.count("\n", 0, start) for start, _ in spans}
    assert found == {at for at, line in enumerate(lines) if line.startswith("!")}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("| Oven | Steam |\n|---|---|\n| deck | ✅ Yes |\n| fan | ❌ No |", []),
        ("help: Remove it\n   |\n11 - import os\n12 + import sys", []),
        ("11 - 4", ["11", "4"]),
        ("It runs on node.js and Next.js, see app.js", ["app.js"]),
        ("index.js\nnode.js", ["index.js", "node.js"]),
    ],
)
def test_what_only_looks_like_a_fact_is_none(text, expected):
    exact = ("numerics", "artifacts", "errors")
    assert [fact.text for fact in diff(text, "").facts if fact.dimension in exact] == expected
