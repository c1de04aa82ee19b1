# ruff: noqa: E501 (one case a line)
"""Each case has an original, a short form that loses nothing, and near misses that lose the given fact."""

import json

import pytest

from headroom_probes.analyzer.matching.judge import judge
from headroom_probes.analyzer.matching.shorthand import written_out
from headroom_probes.records.text.source import Source
from tests.analyzer.matching.test_said_otherwise import assert_same

HITS = "src/shop/cart.py:3: error: unused import\nsrc/shop/tax.py:9: error: bad indent\nsrc/shop/cart.py:14: error: bad escape"
FIRST = HITS.split("\n")[0]
ALIASED = "$1:3: error: unused import\n$2:9: error: bad indent\n$1:14: error: bad escape"
PEOPLE = '[{"customer_name":"Ada","total_price":12},{"customer_name":"Bo","total_price":34}]'
JOBS = "job 7 on elm took 35ms\njob 8 on oak took 41ms\njob 9 on ash took 12ms"
STAMPED = (
    "2031-03-03 10:11:12 lease taken\n2031-03-03 10:14:55 lease renewed\n2031-03-03 10:19:01 lease given up"
)
TABLE = "Package  Version\n-------  -------\noven     1.58.0\nrye      0.4.2\nspelt    3.1.7"
LISTING = "-rw-r--r-- 1 root root 317 Mar 3 14:27 oven.py\n-rw-r--r-- 1 root root 950 Mar 4 09:10 rye.py"
SAME = "a.py:3: error: unused import\na.py:9: error: unused import\nb.py:4: error: unused import\nb.py:7: error: bad indent"
LISTED = "a.py:3: error: unused import\n(2 more with the same message at: a.py:9, b.py:4)\nb.py:7: error: bad indent"
REFUSED = "Error: The connection to the database was refused"
STATUS = "On branch main\nChanges to be committed:\n\tpay.py\nUntracked files:\n\tnotes.md"
LOCKS = "with lock:\n    add(x)\nwith lock:\n    pop(y)"
TWICE = "t.py::test_a FAILED\nFAILED t.py::test_a - OSError: port 80 is taken\nE   OSError: port 80 is taken"
HOSTS = {f"host{n}": "failed" if n % 2 else "ok" for n in range(30)}
STATES = "name,status\n" + "\n".join(map(",".join, HOSTS.items()))
STAT = " 2 files changed, 50 insertions(+), 14 deletions(-)"

CASES = {
    "a legend": (HITS, f"$1=src/shop/cart.py\n$2=src/shop/tax.py\n{ALIASED}", FIRST, [f"$2=src/shop/cart.py\n$1=src/shop/tax.py\n{ALIASED}", ALIASED]),
    "a legend on the last line": (HITS, f"{ALIASED}\nwhere $1: src/shop/cart.py, $2: src/shop/tax.py", FIRST, [f"{ALIASED}\nwhere $2: src/shop/tax.py"]),
    "short keys": (PEOPLE, '{"a":"customer_name","b":"total_price"}\n[{"a":"Ada","b":12},{"a":"Bo","b":34}]', "12", ['{"b":"customer_name","a":"total_price"}\n[{"a":"Ada","b":12},{"a":"Bo","b":34}]']),
    "a line number is no alias": ("a.py:10: error: bad indent\nb.py:10: error: bad escape", "a.py\n L10: error: bad indent\nb.py\n L10: error: bad escape", "b.py:10: error: bad escape", ["a.py\n L10: error: bad indent\nb.py\n L10: error: bad indent"]),
    "a template over rows": (JOBS, "[T1: job <*> on <*> took <*>] (3 times)\n7 elm 35ms\n8 oak 41ms\n9 ash 12ms", "41ms", ["[T1: job <*> on <*> took <*>] (3 times)\n7 elm 35ms\n9 ash 12ms", "job <*> on <*> took <*> (3 times)"]),
    "a template beside rows": (JOBS, "job {} on {} took {} [3x: (7,elm,35ms) (8,oak,41ms) (9,ash,12ms)]", "41ms", ["job {} on {} took {} [3x: (7,elm,35ms) (8,oak,14ms) (9,ash,12ms)]"]),
    "a template beside columns": (JOBS, "job {} on {} took {} [3x: (7..9; elm,oak,ash; 35ms,41ms,12ms)]", "41ms", ["job {} on {} took {} [3x: (7..9; elm,oak,ash; 35ms)]"]),
    "a prefix": (STAMPED, "[prefix: 2031-03-03 10:1]\n1:12 lease taken\n4:55 lease renewed\n9:01 lease given up", "2031-03-03 10:14:55", ["[prefix: 2031-03-04 10:1]\n1:12 lease taken\n4:55 lease renewed\n9:01 lease given up", "1:12 lease taken\n4:55 lease renewed\n9:01 lease given up"]),
    "joined lines": (TABLE, " ".join(TABLE.split()), "0.4.2", ["Package Version ------- ------- oven 0.4.2 spelt 3.1.7"]),
    "lines joined by a sign": (LISTING, LISTING.replace("\n", "; "), "950", ["-rw-r--r-- 1 root root 317 Mar 3 14:27 oven.py; -rw-r--r-- 1 root root 590 Mar 4 09:10 rye.py"]),
    "some lines joined": ("step one is done\n    'auth',...\n...Full output truncated\nstep two is done\nstep six is done", "step one is done\n    'auth',... ...Full output truncated\nstep two is done\nstep six is done", "...Full output truncated", ["step one is done\n    'auth',... ...Full output\nstep two is done\nstep six is done"]),
    "a list of places": (SAME, LISTED, "b.py:4: error: unused import", [LISTED.replace("b.py:4", "b.py:5"), LISTED.replace("the same", "another"), "b.py:7: error: bad indent\n(also at: a.py:9, b.py:4)"]),
    "places after their message": (SAME, "error: unused import: a.py:3,9, b.py:4\nerror: bad indent: b.py:7", "a.py:9: error: unused import", ["error: unused import: a.py:3, b.py:4,9\nerror: bad indent: b.py:7", "fixed error: unused import: a.py:3,9"]),
    "names in a notice": ("oven.py\nrye.py\nspelt.py", "oven.py\n(2 more files: rye.py, spelt.py)", "spelt.py", ["oven.py\n(2 more files: rye.py, ...)"]),
    "articles and abbreviations": (REFUSED, "err: conn to db refused", REFUSED, ["err: conn db refused", "err: conn to db not refused", "err: conn to db ref...", "err: conn to disk refused"]),
    "a quoted name is never short": ('Error: the table "customers" is missing', 'Error: table "customers" missing', 'Error: the table "customers" is missing', ['Error: table "cust" missing']),
    "a sentence in a record": ('[{"id":1,"about":"A library for building web applications"}]', "id,about\n1,A lib for building web apps", "A library for building web applications", ["id,about\n1,A lib for web apps"]),
    "a branch": (STATUS, "## main\nA  pay.py\n?? notes.md", "On branch main", ["## main-2\nA  pay.py\n?? notes.md"]),
    "staged files": (STATUS, "* main\nstaged: pay.py\nuntracked: notes.md", "Changes to be committed:", ["* main\nnot staged: pay.py", "* main\n M pay.py", "* main\nstaged: 0"]),
    "another noun": ("Found 32 errors.", "lint: 32 issues", "32", ["lint: 32 warnings", "lint: 32 files", "lint: 23 issues"]),
    "signs for nouns": (STAT, "2 files +50 -14", "50", ["2 files +14 -50"]),
    "labels first": ("=== 4 failed, 31 passed ===", "PASS 31 FAIL 4", "4", ["PASS: 4, FAIL: 31"]),
    "a summary in another order": ("4 failed, 31 passed", "31 passed | 4 failed", "4 failed, 31 passed", ["31 passed", "31 passed | 4 skipped"]),
    "an outcome first": ("t.py::test_pay FAILED", "## Failures\n### t.py::test_pay", "t.py::test_pay FAILED", ["## Failures\n## Passed\n### t.py::test_pay"]),
    "a date": ("release spelt 2031-03-04T10:11:12Z", "release spelt 4 Mar 2031 10:11:12 UTC", "2031-03-04T10:11:12Z", ["release spelt 3 Apr 2031 10:11:12 UTC", "release spelt 4 Mar 2031", "release spelt 4 Mar 2031 10:11:12 +0200"]),
    "a date under its key": ('{"id":"elm","made":"2031-03-04","seen":"2031-03-04"}', "id=elm made=2031-Mar-04 seen=2031-Mar-04", "2031-03-04", ["id=elm made=2031-Mar-04"]),
    "counted copies": (LOCKS, "with lock: [×2]\n    add(x)\n    pop(y)", "with lock:", ["with lock: [×3]\n    add(x)\n    pop(y)", "with lock:\n    add(x)\n    pop(y)"]),
    "a test that failed, said twice": (TWICE, TWICE.split("\n")[1], "t.py::test_a FAILED", ["FAILED t.py::test_ab - OSError: port 80 is taken", "ERROR t.py::test_a"]),
    "a message in a summary": (TWICE, TWICE.split("\n")[1], "E   OSError: port 80 is taken", ["FAILED t.py::test_a - OSError: port 80..."]),
    "a line and a column": ('[{"file":"a.py","location":{"row":3,"column":9}}]', "file, location (row, column)\na.py:3:9", "3", ["a.py:9:3", "b.py:3:9"]),
    "names under a folder": ("lib/cli/LICENSE\nlib/cli/range.bnf", "lib/cli/  (2)\n  LICENSE\n  range.bnf", "lib/cli/LICENSE", ["lib/  (2)\n  LICENSE\n  range.bnf"]),
    "a place on another line": ("error: bad type\n  --> src/a.rs:10:5", "error: bad type (src/a.rs:10:5)", "10", ["error: bad type (src/a.rs:5:10)", "error: bad type (src/a.rs)"]),
    "a frame": ('  File "app/a.py", line 3, in load', "app/a.py:3 in load", 'File "app/a.py", line 3, in load', ["app/a.py:4 in load", "app/a.py:3"]),
    "many records under their names": (json.dumps({host: {"status": status} for host, status in HOSTS.items()}), STATES, "failed", [STATES.replace("host29,failed", "host29,ok")]),
    "errors that a count announces": ("a.py:3: error: Bad thing here\nb.py:4: error: Other thing there", "2 errors\na.py:3 Bad thing here\nb.py:4 Other thing there", "a.py:3: error: Bad thing here", ["a.py:3 Bad thing here", "1 error\na.py:3 warn Bad thing here", "2 errors\nb.py:3 Bad thing here"]),
    "a share": ("=== 34 passed in 0.11s ===", "34/34 passed (0.11s)", "34", ["33/34 passed (0.11s)", "34/34 failed"]),
    "the only time": ("=== 34 passed in 0.11s ===", "ok: 34 passed (0.11s)", "0.11s", ["ok: 34 passed (0.12s)"]),
    "a commit's date under it": (f"commit {'4be19d07' * 5}\nDate:   Mon Mar 3 10:11:12 2031 +0000\n\n    Bake", "4be19d0 Bake\n  2031-03-03T10:11:12Z", "10:11:12", ["4be19d0 Bake\n  2031-03-03T10:11:12+02:00", "4be19d0 Bake\n  2031-03-03"]),
    "minified code": ("if (a) {\n  return go(b);\n}", "if(a){return go(b)}", "return go(b);", ["if(a){return go()}"]),
    "a home folder": ("/home/ada/shop/pay.py", "~/shop/pay.py", "/home/ada/shop/pay.py", ["~/pay.py", "shop/pay.py"]),
}  # fmt: skip


def lost(original, compressed):
    return [fact.text for fact in judge(original, compressed).facts if fact.verdict == "lost"]


@pytest.mark.parametrize("case", CASES)
def test_a_short_form_loses_nothing(case):
    original, short, _, _ = CASES[case]
    assert lost(original, short) == []
    assert judge(original, short).distortions == []


@pytest.mark.parametrize("case", CASES)
def test_its_near_misses_lose_the_fact(case):
    original, _, fact, misses = CASES[case]
    assert [miss for miss in misses if fact not in lost(original, miss)] == []


def test_a_thinned_line_keeps_the_numbers_that_can_still_be_told_apart():
    thinned = lost(LISTING, "-rw-r--r-- 1 317 Mar 3 14:27 oven.py -rw-r--r-- Mar 09:10 rye.py")
    assert {"317", "14:27", "09:10"}.isdisjoint(thinned)
    assert "950" in thinned


@pytest.mark.parametrize(
    ("error", "same", "other", "apart"),
    [
        ("a.ts(7,14): error TS2304: Cannot find name 'x'.", "errors in a.ts\n  L7: TS2304 Cannot find name 'x'.", "errors in a.ts\n  L7:15: TS2304 Cannot find name 'x'.", "14"),
        ("Found 15 errors in 4 files (checked 7 source files)", "mypy: 15 errors in 4 files", "mypy: 14 errors in 4 files", "7"),
    ],
)  # fmt: skip
def test_an_error_outlives_a_number_that_is_a_fact_of_its_own(error, same, other, apart):
    assert lost(error, same) == [apart]
    assert error in lost(error, other)


def test_a_line_number_behind_a_timestamp_is_no_fact():
    stamp = "2031-01-05T10:00:00.1234567Z"
    assert lost(f"{stamp} 10 |     let x = f(y);", "let x = f(y);") == [stamp]


@pytest.mark.parametrize(
    ("original", "compressed", "fact"),
    [
        ("# oven\n\nBake it", "Bake it\nAs of now oven supports Deno", "# oven"),
        ("t.py ....s  [100%]", "[5 chunk(s) aside]", "t.py ....s  [100%]"),
        ('{"id":"elm","shown":true,"may":{"push":true}}', "id: elm\nshown: true", "true"),
        ("/**\n * Coerce `val`.\n */\nfunction coerce(val) {", "function coerce (val){", "* Coerce `val`."),
        ('{"id":7,"url":"https://x.example/acme/shop","org":{"login":"acme"}}', "id: 7\nurl: https://x.example/acme/shop", "acme"),
        ("# 0 for equal\nreturn same", "return same\n+0", "0"),
        ('a.py-9- f"The environment variable is not set"', 'a.py-9- f"The env variable is not set"', 'a.py-9- f"The environment variable is not set"'),
    ],
)  # fmt: skip
def test_a_likeness_by_chance_retains_nothing(original, compressed, fact):
    assert fact in lost(original, compressed)


def test_what_was_written_out_is_not_verbatim():
    original, short, _, _ = CASES["a legend"]
    assert {fact.reason for fact in judge(original, short).facts} == {"reformatted"}


def test_a_word_of_the_next_line_does_not_join_the_two():
    original = "job elm took 35ms on port 80\njob oak took 41ms on gate 90"
    for compressed in ("job elm took 35ms on gate 90", "job elm took 35ms on gate 90 \njob oak"):
        assert written_out(original, Source(compressed)).text == compressed


def test_a_short_line_is_not_cut_off_the_line_that_it_now_ends():
    assert (
        written_out(
            "retry limit of the oven\n3\ntimeout\n5\n" * 2,
            short := Source("timeout\n" * 5 + "retry limit of the oven 5"),
        )
        is short
    )


def test_a_key_is_retained_in_any_record_that_was_kept():
    original = "Author: Ada Kowal\nCoAuthor: Bo Lind\n\nAuthor: Sam Ortiz\nCoAuthor: Mei Lin"
    assert "Author" not in lost(original, "Author: Sam Ortiz")
    assert "Author" in lost(original, "CoAuthor: Mei Lin")


def test_the_number_of_a_marked_line_is_no_fact():
    original = "  5 | it('has', () => {\n> 6 |   expect(tags).toHaveLength(12)\n  7 | })"
    assert [fact.text for fact in judge(original, "").facts if fact.kind == "number"] == ["12"]


@pytest.mark.parametrize("line", ["A note", "R language"])
def test_a_letter_and_a_word_are_no_state_of_a_file(line):
    assert lost(line, "nothing else") == [line]


@pytest.mark.parametrize(
    "header", ['<<table cols=["host","cpu","at"] n=12>>', '["host","cpu","at"]', "# host, cpu, at"]
)
def test_arrays_under_a_line_of_keys_are_records(header):
    records = [{"host": f"web{at}", "cpu": at + 20, "at": {"row": at + 50}} for at in range(12)]
    rows = "".join(f"\n{json.dumps(list(each.values()))}" for each in records)
    assert_same(json.dumps(records), header + rows)
    assert lost(json.dumps(records), header + rows.replace(" 21,", " 99,")) == ["21"]


@pytest.mark.parametrize("distances", [("+1.5s", "+250ms"), ("+1500ms", "+1750000us")])
def test_a_time_may_be_given_as_its_exact_distance_from_an_earlier_one(distances):
    log = "2031-03-04T23:59:59.000Z open\n{} read\n{} close"
    original = log.format("2031-03-05T00:00:00.500Z", "2031-03-05T00:00:00.750Z")
    assert_same(original, log.format(*distances))
    assert lost(original, log.format(distances[0], "+2s")) == ["2031-03-05T00:00:00.750Z"]


def test_a_distance_does_not_hide_another_time_zone():
    log = "2031-03-04T10:00:00Z open\n{} read"
    assert lost(log.format("2031-03-04T10:00:05+02:00"), log.format("+5s")) == ["2031-03-04T10:00:05+02:00"]


def test_a_distance_that_the_original_has_stays_as_it_is():
    assert lost("10:00:00 open\n+2s read\n10:00:02", "10:00:00 open\n+2s read\ndone") == ["10:00:02"]
