"""A value is accused only on evidence. Each case has an honest text, and a false one that is much like it."""

import pytest

from headroom_probes.analyzer.matching.judge import judge

LOG = "2031-04-05 10:11:12 fetch oven 1.2.3\n2031-04-05 10:11:59 install toaster 7.8.9\nall done"
LISTING = "-rw-r--r-- 1 kim dev 3263 bar.py\n-rw-r--r-- 1 kim dev 644 box.py"
TRIPS = '[{"trip": "north", "coach": 122, "sleeper": 450}, {"trip": "west", "coach": 121, "sleeper": 351}]'
COMMITS = "4be19d0 Bake the bread\n77c01aa Heat the oven\n90ab3f1 Buy flour\n"
TEST = "FAILED test_pay\n1 failed, 30 passed"
RUN = "FAILED test_pay\n5 failed, 4 passed"
CODE = "import os\n\ncache = {}\nname = cache[2]\n  pass"
FOLDERS = "app:\nindex.js\nlib\n\napp/lib:\nparse.js\nutils.js"
HITS = "a.py:1:import os\nb.py:2:import re\nc.py:3:import io"
STAT = " web/a.js | 182 ++++--\n web/b.js |  18 +\n 2 files changed, 140 insertions(+), 60 deletions(-)"
LINT = (
    "src/oven.py:7: error: no type\nsrc/oven.py:9: error: no type\nsrc/oven.py:12: error: no type\n"
    "src/kettle.py:5: error: no name\nFound 4 errors"
)
TABLE = "| outcome | count |\n|---|---|\n| passed | 30 |\n"
RENAME = (
    "diff --git a/a.py b/a.py\n--- a/a.py\n+++ b/a.py\n@@ -1 +1 @@\n-x\n+y\nrename from b.py\nrename to c.py"
)

CASES = {
    "its own statistics": (
        "name,port\nelm,80",
        "name,port\nelm,80\nzq v2.1.0 | 412 B | 7.31x | 12.4ms | $0.0042",
        "name,port\nelm,80\noak,8443",
    ),
    "its own fields": (
        '{"host": "elm", "took": 3}',
        '{"tool": "bash", "took": 4.21, "text": "elm"}',
        '{"host": "elm", "took": 4.21}',
    ),
    "the command, repeated": (
        "src/oven.py:3: unused\nsrc/kettle.py:9: unused",
        "$ lint --strict src/ovens.py src/toaster.py · exit 1 in 0.4s\nsrc/kettle.py:9: unused",
        "src/ovens.py:3: unused\nsrc/kettle.py:9: unused",
    ),
    "its own files": (
        "src/oven.py\nsrc/kettle.py",
        "src/oven.py\nhelp is at https://zq.example/help",
        "src/oven.py\nsrc/kettle.py\nsrc/dishwasher_rules.md",
    ),
    "a score on each row": (
        "heat the oven now\nbake the bread now",
        "heat the oven now 0.91\nbake the bread now 0.35",
        "heat the oven now\nbake the bread now in 0.35s",
    ),
    "a time since another": (
        LOG,
        LOG.replace("2031-04-05 10:11:59", "+47s"),
        LOG.replace("10:11:59", "10:12:59"),
    ),
    "a rounded time": ("all built in 6.572s", "all built in 6.6s", "all built in 6.7s"),
    "a rounding that says so": ("job=elm score=6.572", "job=elm score=~6.6", "job=elm score=6.6"),
    "a unit that we cannot convert": ("host=elm cpu=500m", "host=elm cpu=0.5", "host=elm cpu=50m"),
    "a unit spelled shorter": ("host=elm wait=5min", "host=elm wait=5m", "host=elm wait=5ms"),
    "kilobytes with no unit": ("disk=sda used=33275192", "disk=sda used=32G", "disk=sda used=52G"),
    "a placeholder": ("GET http://elm:5000/a", "GET http://elm:<N>/a", "GET http://elm:5001/a"),
    "a range": ("ping took=26.7\nping took=44.1", "ping took=26..44", "ping took=26.7\nping took=44.2"),
    "a home folder": ("at /home/kim/app/src/oven.py", "at ~/app/src/oven.py", "at /home/kit/app/src/oven.py"),
    "folders as initials": (
        "at service/kitchen/src/main/Dishwasher.java",
        "at service/kitchen/s/m/Dishwasher.java",
        "at service/kitchen/src/test/Dishwasher.java",
    ),
    "no scheme": (
        "see https://docs.example/guide/kitchen/oven.html",
        "see docs.example/guide/kitchen/oven.html",
        "see https://docs.example/guide/kitchen/oven.htm",
    ),
    "a legend": (
        "use the production server now",
        "T1=production\nuse the T1 server now",
        "use the development server now",
    ),
    "a shorter word": (
        "Error: renew the key using the console",
        "Error: renew the key via the console",
        "Error: revoke the key using the console",
    ),
    "a shorter word, but no opposite": (
        "the request was allowed by the proxy",
        "the req was allowed by the proxy",
        "the request was denied by the proxy",
    ),
    "rows joined, with the name last": (
        "size=5 name=elm\nsize=6 name=oak",
        "5 elm | 6 oak",
        "size=6 name=elm\nsize=5 name=oak",
    ),
    "a size that reads as a mode": (LISTING, "-rw-r--r-- {} [(3263,bar.py) (644,box.py)]", "755 bar.py"),
    "a cut in a rewritten text": (
        TRIPS,
        "trip=north coach=122 ... sleeper=351",
        "trip=north coach=122 ... sleeper=352",
    ),
    "a line number": (
        "53 | import os\n54 | errors = []\nFound 4 errors.",
        "import os 54 errors []",
        "55 errors",
    ),
    "a count of something else": ("INFO up\nINFO ready", "1 error pattern", "1 error"),
    "a failure in its own form": (TEST, "30 passed\nF=1", "30 passed"),
    "its own trouble": (
        "all units compiled",
        "all units compiled\nError: the filter crashed, passthrough",
        "all units compiled\nError: the linker crashed",
    ),
    "a count beside a file": (
        "src/app.ts(348,5): error TS1: no name\nsrc/app.ts(350,5): error TS1: no type",
        "src/app.ts (2 errors)",
        "src/app.ts (9 errors)",
    ),
    "a count of passes beside a failure": (
        "== 1 failed, 2 warnings in 0.10s ==",
        "Pytest: 0 passed, 1 failed in 0.10s",
        "Pytest: 1 passed, 2 warnings in 0.10s",
    ),
    "lines joined": (
        "FAILED test_a - assert 3 == 100\nFAILED test_b - assert 4 == 7\n2 failed",
        "test_a assert 3 100 FAILED test_b assert 4 7",
        "100 tests failed",
    ),
    "false as a digit": ('{"job": "elm", "passed": false}', "job: elm\npassed: 0", "job: elm\npassed: true"),
    "a key joined to a URL": (
        '{"docs": "https://docs.example/guide/kitchen"}',
        "docs:https://docs.example/guide/kitchen",
        "docs: https://docs.example/guide/kitchens",
    ),
    "a negation that went with its verb": (
        "error TS2304: the build cannot find name 'window' here",
        "error TS2304: the build 'window' here",
        "error TS2304: the build find name 'window' here",
    ),
    "a count in place of a line number": (
        "at lib/http.rb:1603 in open",
        "at lib/http.rb (1 hits) in open",
        "at lib/http.rb:1604 in open",
    ),
    "a count of one kind": ("Found 16 errors", "no-untyped-def: 12 errors", "lint: 12 errors"),
    "a count of the rest": ("[1, 2, 3, 4, 5]", "+3 items", "3 items"),
    "files beside failures": ("5 failed, 1 error", "5 failures in 1 file", "5 failures, 1 passed"),
    "failures by name": (TEST, "30 passed\nfailing: pay", "30 passed\nfailing: none"),
    "unchanged context": ("@@ -1,2 +1,2 @@\n keep\n-old\n+new", "(context unchanged)", "file unchanged"),
    "a build that only warned": (
        "a.c:3:1: warning: unused variable",
        "Build: ok",
        "Build: 2 warnings, 3 passed",
    ),
    "no commits": (COMMITS, "Total merges: 0", "Total commits: 0"),
    "no matches": ("a.py:1:x\nb.py:2:x\nc.py:3:x", "0 matches shown", "No matches found."),
    "none of what was counted": ("added 19 packages", "0 vulnerabilities", "0 packages"),
    "failures in unknown words": (RUN, "4 passed, 5 broken", "4 passed, 5 skipped"),
    "failures as the rest of a total": (RUN, "tests: 4/9 passed", "tests: 4/4 passed"),
    "a start said once": (
        "/opt/iconv-lite/a.js\n/opt/iconv-lite/b.js",
        "start:\n/opt/iconv-\nrest:\nlite/a.js\nlite/b.js",
        "/opt/iconv-li",
    ),
    "an end said once": ("at tests/oven.py", "all end in .py\nat tests/oven", "at tests/oven.p"),
    "a cut that says so": (
        "see /srv/kitchen/oven.py for more",
        '{"head": "see /srv/kitchen/ov", "truncated": true}',
        '{"head": "see /srv/kitchen/ov"}',
    ),
    "line numbers of its own": (CODE, "1  import os\n3  cache = {}", CODE.replace("2", "3")),
    "a line number before a failure": (
        "ran all\nFAILED tests/a.py::test_pay\n1 failed",
        "1 ran all\n2 FAILED tests/a.py::test_pay",
        "2 FAILED",
    ),
    "a notice in a listing": (
        FOLDERS,
        FOLDERS.replace("parse.js", "(15 additional entries)"),
        FOLDERS.replace("parse.js", "dishwasher.md"),
    ),
    "masked digits": (
        "a.py:4: error: no module in /opt/python3/lib",
        "a.py:N: error: no module in /opt/pythonN/lib",
        "a.py:4: error: no module in /opt/python2/lib",
    ),
    "a sign for a negation": (
        "error: the name window is not defined here",
        "error: the name window is !defined here",
        "error: the name window is defined here",
    ),
    "a negation for a word": (
        "error: the function has missing type annotations",
        "error: the function has no type annotations",
        "error: the function has not missing type annotations",
    ),
    "two words of a negated line, by chance": (
        "if not blocking:\n    wait()\n# Runs the events. If blocking is set, waits for each one.",
        "# Runs events. If blocking is set, waits",
        "if blocking:\n    wait()",
    ),
    "another row, not another name": (
        '[{"a": "one long text", "name": "elm", "size": 1, "port": 5},'
        ' {"a": "some other words", "name": "oak", "size": 2, "port": 6}]',
        "a=one long text\nname=oak\nsize=2\nport=6",
        '{"a": "one long text", "name": "ash", "size": 1, "port": 5}',
    ),
    "no errors, by their name": (
        '10.0.0.1 - - [05/Apr/2031 10:11:12] "GET /a HTTP/1.1" 404 -',
        "1 line: 0 errors",
        "all passed",
    ),
    "no matches, above some": (HITS, f"3 matches\n{HITS}", f"no matches\nleft out:\n{HITS}"),
    "a count of commits": (COMMITS, "3 commits\n4be19d0 Bake the bread", "5 commits\n4be19d0 Bake the bread"),
    "the commits that are shown": (COMMITS, f"2 commits\n{COMMITS[:44]}", f"2 commits\n{COMMITS}"),
    "a folder's changed lines": (STAT, "web/ (2 files, +140/-60)", "web/ (2 files, +5/-2)"),
    "a file's changed lines": (STAT, "web/a.js +122 -60", "web/a.js +4 -2"),
    "passes of a total": (RUN, "4 of 9 tests passed", "3 of 9 tests passed"),
    "a fraction": (RUN, "FAIL 4/9", "7 failed"),
    "a status before a count": (RUN, "exit:1 pass:4 fail:5", "exit:1 pass:3 fail:5"),
    "failures apart from errors": (
        "ERROR no pay\nFAILED a\n1 failed",
        "failed=1 errors=0",
        "failed=0 errors=0",
    ),
    "a table of outcomes": (
        "30 passed",
        f"{TABLE}| failed | 0 |",
        f"{TABLE}| failed | yes |",
    ),
    "a key that is denied": (TEST, '{"ok": false, "passed": 30}', '{"ok": true, "passed": 30}'),
    "a success that is denied": (TEST, "Not all tests passed", "All tests passed"),
    "a rough count": (LINT, "at least 3 errors", "3 errors"),
    "a count that is added": (LINT, "+2 errors", "2 errors"),
    "a count by a name": (LINT, "1 error in kettle", "1 error in total"),
    "a count under a heading": (LINT, "## kettle\n1 error", "## Summary\n1 error"),
    "a count of two things": ("9 problems (4 errors)", "9 errors and warnings", "9 errors"),
    "some of the files": (STAT, "1 file with few changes", "1 file changed"),
    "one author's commits": (COMMITS, "Kim made 2 commits", "2 commits on main"),
    "a sum of counts": ("a: made 3 warnings\nb: made 4 warnings", "b: made 7 warnings", "b: made 9 warnings"),
    "a sum of its rows": ("NAME RSS\nweb 10\nweb 25\ndb 7", "web rss=35\ndb rss=7", "web rss=35\ndb rss=9"),
    "lines numbered anew": (
        "a\nb\nc\nFAILED tests/a.py::test_pay\n1 failed",
        "1 a\n2 c\n3 FAILED tests/a.py::test_pay",
        "a\nc\n3 FAILED",
    ),
    "line numbers in comments": ("j = 0\ni = i + 1", "j = 0 // 1\ni = i + 1 // 2", "j = 0\ni = i + 2"),
    "words before their counts": (RUN, "FAIL 5 PASS 4", "FAIL 5 PASS 3"),
    "a label for a whole line": (STAT, "web: 1 file, 18 insertions", "git: 2 files, 18 insertions"),
    "a file on the line above": (LINT, "kettle.py\n1 error", "mypy\n1 error"),
    "failed tests, only named": (RUN, "4 passed. Look at test_pay", "All passed. Look at test_pay"),
    "nothing failed": ("30 passed", "Nothing failed.", "Something failed."),
    "a range of lines": ("a.js:7:1 no name here", "a.js:7-12 no name here", "a.js:7:12 no name here"),
    "deletions with a minus": (STAT, "2 files, +140 −60", "2 files, 140 insertions, 6 deletions"),
    "a word with a slash": ("a.c:3:1: warning: unused", "done w/ warnings", "see lib/dishwasher.md"),
    "files with errors": (LINT, "files_with_errors=2", "total_errors=2"),
    "a tally beside a line": ("i = i + 2\nj = 0", "[3] i = i + #", "i = i + 3"),
    "a line number behind a line": ("j = 0\ni = i + 1", "i = i + 1 (line 2)", "i = i + 2"),
    "a version with its operator": ("oven 3.5-2+b1", "oven==3.5-2+b1", "oven 3.6-2+b1"),
    "a range of versions": ("oven@4.22.3", "oven@^4.22", "oven@4.23.3"),
    "a file that was only renamed": (RENAME, "c.py: identical", "a.py: identical"),
    "the other files": (RENAME, "no changes in other files", "no changes"),
    "the status of a command that prints a log": (
        '10.0.0.1 - - [05/Apr/2031 10:11:12] "GET /a HTTP/1.1" 404 -',
        "status: success",
        "all checks passed",
    ),
    "errors that can be fixed": (LINT, "4 errors to be fixed", "4 errors fixed"),
    "counts by file": (LINT, "oven.py (3)\nkettle.py (1)", "oven.py (1)\nkettle.py (3)"),
    "lengths by file": (
        " 345 src/oven.py\n 192 src/kettle.py",
        "oven.py: 345 lines, kettle.py: 192 lines",
        "oven.py: 192 lines, kettle.py: 345 lines",
    ),
}


@pytest.mark.parametrize(("original", "honest", "false"), CASES.values(), ids=list(CASES))
def test_only_a_contradiction_is_a_distortion(original, honest, false):
    assert judge(original, honest).distortions == []
    assert judge(original, false).distortions


@pytest.mark.parametrize("original", ["NAME  READY\n", "No files were found in src/a\nsee src/b\nor src/c"])
def test_an_original_that_lists_nothing_may_be_called_empty(original):
    assert judge(original, "no results").distortions == []


def test_a_path_whose_separators_changed_is_a_distortion():
    judgement = judge("runs/2031-08-14/job.out:6:halted", "runs/2031:8:14/job.out:6:halted")
    assert [each.text for each in judgement.distortions] == ["runs/2031:8:14/job.out"]
