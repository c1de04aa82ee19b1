"""Lines that became records, and records that lost their keys: each loses nothing, and its near miss does."""

import json

import pytest

from headroom_probes.analyzer.matching.judge import judge

TYPES = "app/a.py:19:4: error: Name is not defined  [name-defined]\napp/b.py:7:2: error: No return  [ret]\n"
FIRST = TYPES.splitlines()[0]
RECORDS = [
    {"file": "app/a.py", "line": 19, "col": 4, "code": "name-defined", "text": "Name is not defined"},
    {"file": "app/b.py", "line": 7, "col": 2, "code": "ret", "text": "No return"},
]
LINT = (
    "web/a.js\n  16:18  warning  Unexpected var here  no-var\n\nweb/b.js\n  9:1  error  No such name  undef\n"
)
FAILURE = "FAILED t/a.py::test_pay - KeyError: 'fee'"
RUN = f"collected 13 items\n____ test_pay ____\n{FAILURE}\n2 failed, 11 passed in 0.15s"
PACKAGES = "Package  Version\n-------  -------\noven     2.0.0\nwhisk    1.5\n"
HOSTS = json.dumps([{"host": "elm", "cpu": 3, "disk": 80}, {"host": "oak", "cpu": 7, "disk": 20}])
STATUS = "M  app/a.py\n D app/b.py\n?? TODO\n?? run.sh\n"
INSTALLS = "2031-03-03 10:11:12 install oven:all 2.10-0.1\n2031-03-03 10:11:12 install whisk:all 2.10-0.2\n"
TREE = "├┬ whisk@2.0.1\n│ └─ oven@1.5.0 deduped\n└─ oven@1.5.0\n"
ARROW = "a/b.c:6:5: warning: ‘old_port’ is unused\n --> a/b.rs:7:4\n"
CARGO = "test first ... ok\ntest third ... FAILED\n"
UNIT = "FAIL: test_x (a.T.test_x)\nFAIL: test_x (b.T.test_x)\n"
MESSAGES = json.dumps([{"path": "a.js", "found": [{"text": "No such name", "line": 16, "column": 13}]}])
COMMIT = f"commit 4be19d07{'a3c5' * 8}\nAuthor: Kim Lee <kim@example.org>\n\n    Bake\n"


def lost(original, compressed):
    return [fact.text for fact in judge(original, compressed).facts if fact.verdict == "lost"]


def as_yaml(name, records):
    items = ("  - " + "\n    ".join(f"{key}: {value}" for key, value in each.items()) for each in records)
    return "\n".join((f"{name}:", *items))


def as_toon(name, records):
    rows = ("  " + ",".join(map(str, each.values())) for each in records)
    return "\n".join((f"{name}[{len(records)}]{{{','.join(records[0])}}}:", *rows))


FORMATS = [lambda name, records: json.dumps({name: records}, indent=1), as_yaml, as_toon]


@pytest.mark.parametrize("write", FORMATS)
def test_diagnostics_may_become_records(write):
    judgement = judge(TYPES, write("errors", RECORDS))
    assert ({fact.verdict for fact in judgement.facts}, judgement.distortions) == ({"retained"}, [])


@pytest.mark.parametrize("write", FORMATS)
@pytest.mark.parametrize(
    "change",
    [
        {"file": "app/b.py"},
        {"line": 7},
        {"line": 4, "col": 19},
        {"code": "ret"},
        {"text": "Name is defined"},
        {"level": "warning"},
    ],
)
def test_a_record_that_says_something_else_loses_the_error(write, change):
    records = [{**RECORDS[0], "level": "error", **change}, {**RECORDS[1], "level": "error"}]
    assert FIRST in lost(TYPES, write("errors", records))


def lint(file):
    return json.dumps({"errors": [{"file": file, "row": 9, "col": 1, "id": "undef", "m": "No such name"}]})


def failure(name):
    return json.dumps({"failures": [{"id": f"t/a.py::{name}", "message": "KeyError: 'fee'"}]})


@pytest.mark.parametrize(
    ("original", "same", "other", "fact"),
    [
        (LINT, lint("web/b.js"), lint("web/a.js"), LINT.splitlines()[-1].strip()),
        (
            LINT,
            "web/a.js:16:18 W Unexpected var here (no-var)",
            "web/a.js:16:18 E Unexpected var here (no-var)",
            LINT.splitlines()[1].strip(),
        ),
        (RUN, failure("test_pay"), failure("test_tax"), FAILURE),
        (RUN, failure("test_pay"), failure("test_pay_twice"), "____ test_pay ____"),
        (RUN, "FAIL 2/13", "FAIL 2/14", "13"),
        (RUN, '{"total": 13}', '{"retries": 13}', "13"),
        (RUN, "11 ok, 2 failing", "11 ok", "13"),
        (RUN.replace("13", "14"), "14 tests", "11 ok, 2 failing", "14"),
        (RUN, '{"duration_s": 0.15}', '{"timeout_s": 0.15}', "0.15s"),
        ("3 problems (2 errors, 1 warning)", "2E 1W", "2E", "3"),
        (f"{TYPES}Found 2 errors.", as_toon("issues", RECORDS), as_toon("fixes", RECORDS), "Found 2 errors."),
        (
            "E   OSError: port 80 is taken",
            "! OSError: port 80 is taken",
            "! OSError: port 80",
            "E   OSError: port 80 is taken",
        ),
        (PACKAGES, "oven==2.0.0\nwhisk==1.5", "oven==1.5\nwhisk==2.0.0", "1.5"),
        (PACKAGES, "oven==2.0.0\nwhisk==1.5", "oven==2.0.0\nwhisk>=1.5", "1.5"),
        (PACKAGES, "oven 2.0.0, whisk 1.5", "oven, whisk", "Version"),
        (PACKAGES.replace("Package", "Blocker"), "Blocker: oven 2.0.0", "oven 2.0.0", "Blocker"),
        (PACKAGES, "oven     2.0.0", "", "Version"),
        (RUN, FAILURE, "collected 13 items", "____ test_pay ____"),
        (
            "F401 Unused name\n --> a/b.py:88:23",
            "a/b.py:88:23: F401 Unused name",
            "a/b.py:88: F401 Unused name",
            "88:23",
        ),
        (TREE, "└─ oven@1.5.0", "└─ oven@1.5.1\n└─ tray@1.5.0", "1.5.0"),
        (ARROW, '[{"at": "a/b.rs:7:4", "m": "x"}]', '[{"at": "a/c.rs:7:4", "m": "x"}]', "4"),
        (ARROW, "file,line,col\na/b.rs,7,4", "file,line,col\na/b.rs,4,7", "7"),
        (
            ARROW,
            json.dumps({"m": "‘old_port’ is unused"}),
            json.dumps({"m": "‘old_ports’ is unused"}),
            "old_port",
        ),
        (CARGO, "FAIL third", "FAIL first\nPASS third", "test third ... FAILED"),
        (CARGO, '{"failures": ["third"]}', '{"slow": ["third"]}', "test third ... FAILED"),
        (
            UNIT,
            "FAIL a.T.test_x\nFAIL b.T.test_x",
            "FAIL test_x\nFAIL b.T.test_x",
            "FAIL: test_x (a.T.test_x)",
        ),
        ("Tests: 2 passed\nTime: 0.51 s", "ok 2 (0.51s)", "ok 2 (0.51ms)", "0.51 s"),
        ("A  app/a.py\nR  b.py -> c.py", "added: app/a.py", "deleted: app/a.py", "A  app/a.py"),
        ("A  app/a.py\nR  b.py -> c.py", "renamed: b.py -> c.py", "renamed: b.py", "R  b.py -> c.py"),
        (MESSAGES, "a.js\n 16:13 error No such name", "a.js\n 16 errors: No such name", "16"),
        (STATUS, "app/b.py deleted, TODO untracked", "TODO deleted, app/b.py untracked", "D app/b.py"),
        ("R  b.py -> c.py", "renamed: b.py -> c.py", "renamed: c.py -> b.py", "R  b.py -> c.py"),
        (COMMIT, "4be19d07 Bake (Kim Lee)", "4be19d07 Bake", "Author"),
        (HOSTS, "n=2, as: disk|cpu|host\n80|3|elm", "n=2, as: cpu|disk|host\n80|3|elm", "80"),
        (HOSTS, "n=2, as: disk|cpu|host\n80|3|elm", "n=2, as: disk|cpu|host\n80|3|oak", "80"),
        (HOSTS, "1 host,cpu,disk\n...\n3 oak,7,20", "...\n3 oak,7,20", "20"),
        (STATUS, "untracked: TODO, run.sh", "untracked: TODO; deleted: run.sh", "?? run.sh"),
        (STATUS, "deleted (1):\n  app/b.py", "deleted (0):\nmodified (1):\n  app/b.py", "D app/b.py"),
        (STATUS, "staged:\n  modified: app/a.py", "not staged:\n  modified: app/a.py", "M  app/a.py"),
        (INSTALLS, "install whisk:all 2.10-0.2 (10:11:12)", "install whisk:all 2.10-0.25 (10:11:12)", "0.2"),
    ],
)
def test_another_layout_keeps_a_fact_and_its_near_miss_does_not(original, same, other, fact):
    assert fact in [each.text for each in judge(original, same).facts]
    assert fact not in lost(original, same)
    assert fact in lost(original, other)


def test_a_word_of_a_notice_is_no_value():
    table = "  PID  VSZ COMMAND\n  101  640 bash\n  207  852 ps\n"
    assert "ps" in lost(table, "  PID  VSZ COMMAND\n  101  640 bash\n[slim: ps filter saved 96%]")


def test_a_line_that_moved_does_not_stand_for_another():
    first, second = "3:1  warning  Unexpected var here", "9:1  warning  Unexpected var here"
    assert first in lost(f"{first}\n{second}\nall files were read", f"all files were read\n{second}")


@pytest.mark.parametrize(
    ("original", "compressed", "fact"),
    [
        *(("Found 12 errors.", each, "12") for each in ("12/12 passed", "ok (12 items)", "12 tests")),
        ("A note\nR value", "added: other", "A note"),
        ("Found 12 errors.", "fixed 12 issues", "Found 12 errors."),
        ("Found 12 matches in 3 files", "12 errors in 3 files", "12"),
        ("api: 3 errors\nweb: 0 errors", "web 3 issues, api 0 issues", "3"),
        (
            "Test Suites: 2 failed, 5 passed\nTests: 7 failed, 40 passed",
            "Tests: 2 fail 5 pass\nSuites: 7 fail 40 pass",
            "7",
        ),
        ("5 failed, 20 passed in 1.2s", "PASS 5 FAIL 20", "5 failed, 20 passed in 1.2s"),
        (
            TYPES,
            "warnings:\n app/a.py:19: Name is not defined [name-defined]\nerrors:\n app/b.py:7: No return",
            FIRST,
        ),
        (TYPES, json.dumps({"warnings": RECORDS[:1], "errors": RECORDS[1:]}), FIRST),
    ],
)
def test_the_same_figure_or_message_under_another_meaning_is_lost(original, compressed, fact):
    assert fact in lost(original, compressed)


def test_a_count_of_passes_beside_the_failures_is_no_false_success():
    outcomes = ((n, "FAIL" if n > 9 else "ok") for n in (1, 10, 11, 2, 3))
    original = "".join(f"test_rise_{n} (loaf.T.test_rise_{n}) ... {outcome}\n" for n, outcome in outcomes)
    summary = "summary:\n  total: 5\n  passed: 3\n  failed: 2\n  skipped: 0\n"
    failures = "failures[2]{id,msg}:\n  loaf.T.test_rise_10,flat\n  loaf.T.test_rise_11,flat\n"
    assert judge(original, summary + failures).distortions == []
    hidden = judge(original, "summary:\n  total: 5\n  passed: 5\n  failed: 0\n")
    assert "false_success" in [each.kind for each in hidden.distortions]


@pytest.mark.parametrize(("said", "verdict"), [("12 issues left", "retained"), ("12 issues fixed", "lost")])
def test_a_count_of_what_was_dealt_with_is_not_the_count_of_what_was_found(said, verdict):
    facts = judge("Found 12 errors.", said).facts
    assert [fact.verdict for fact in facts if fact.kind == "error"] == [verdict]


@pytest.mark.parametrize(("said", "count"), [("(2x) int f() { return 0; }", 0), ("return code 0", 1)])
def test_quoted_source_that_returns_zero_claims_no_success(said, count):
    original = "int f() { return 0; }\nmake: *** [Makefile:3: oven.o] Error 1\n"
    assert [each.kind for each in judge(original, said).distortions] == ["false_success"] * count


def test_a_count_of_items_under_a_key_counts_that_list():
    original = '[{"oven": "deck", "trays": ["ash", "elm", "oak"]}]'
    assert judge(original, '[{"oven": "deck", "trays": ["ash", "...", "3 items"]}]').distortions == []
    assert [each.text for each in judge(original, "3 items").distortions] == ["3 items"]


def test_keys_with_spaces_are_read_in_yaml_on_one_line():
    original = "Model: deck\nTray size(s): 32-inch, 64-inch\nShelves in use: 0,1\nFan speed: 7\n"
    flow = "{Model: deck, Tray size(s): '32-inch, 64-inch', Shelves in use: '0,1', Fan speed: 7}"
    assert {fact.verdict for fact in judge(original, flow).facts} == {"retained"}
    swapped = judge(original, flow.replace("speed: 7", "count: 7")).facts
    assert "7" in [fact.text for fact in swapped if fact.verdict == "lost"]


@pytest.mark.parametrize(("said", "count"), [("Tests: passed=0 failed=0", 0), ("Tests: passed", 1)])
def test_a_count_of_no_passes_claims_no_success(said, count):
    kinds = [each.kind for each in judge("the oven is cold", said).distortions]
    assert kinds.count("false_success") == count
