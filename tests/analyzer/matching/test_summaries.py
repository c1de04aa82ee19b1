"""What a compressor says of a text in its own words: true restatements pass, and false summaries do not."""

import json

import pytest

from headroom_probes.analyzer.matching.judge import judge

LISTING = (
    "-rwxr-sr-x 1 kim dev  912345 Mar  3 09:10 deploy.sh\n"
    "-rw-r----- 1 kim dev    3100 Mar  3 09:12 notes.md\n"
)
CLEAN = "10:00:01 INFO listening\n10:00:02 INFO loaded error_pages.html\n10:00:03 INFO ready\n"
BROKEN = "INFO start\nERROR disk is full\nINFO retry\nERROR lock was not released\n"
RUN = "FAILED test_pay - assert left == right\n=== 1 failed, 30 passed in 0.52s ===\n"
DIFF = "--- a/a.py\n+++ b/a.py\n@@ -1,2 +1,3 @@\n keep\n-old\n+new\n+newer\n"
PATHS = "".join(f"src/{name}.py\n" for name in "abcdefg")
ROWS = json.dumps([{"host": "elm", "took_ms": 1534}, {"host": "oak", "took_ms": 2710}, {"host": "ash"}])


def distortions(original, compressed):
    return [each.text for each in judge(original, compressed).distortions]


@pytest.mark.parametrize(
    ("original", "compressed"),
    [
        (LISTING, "2755 deploy.sh 891K\n0640 notes.md 3.0KiB"),
        (LISTING, "deploy.sh (0.9 MB)\nnotes.md (3.1kB)"),
        (ROWS, "elm 1.5s\noak 2.7s"),
        (ROWS, "3 records, took_ms total 4244, mean 2122"),
        (CLEAN, "[error] 0 errors, 0 warnings"),
        (CLEAN, "errors: 0"),
        (CLEAN, "10:00:03 INFO ready\n[squash: 4.8k → 512, 89.4% off]"),
        (CLEAN, "10:00:03 INFO ready\nwas 4,812 tokens, now 512"),
        (BROKEN, "2 errors\nERROR disk is full"),
        (BROKEN, "exit 137\nERROR disk is full"),
        (RUN, "1 failed 30 passed"),
        (RUN, "tests: 30 passed / 1 failed"),
        (RUN, "30/31 passed"),
        (RUN, "97% passed, 1 failed"),
        ("ok. 12 passed; 0 failed\nok. 30 passed; 0 failed", "42 passed (2 suites)"),
        ("Ran 12 tests\n\nFAILED (failures=2)", "10 passed, 2 failed"),
        ("duration: 75s", "duration: 1m15s"),
        ('{"share": 0.25, "name": "elm"}', "share: 25%"),
        ("tokens are saved here\nand there\n", "and there\nslim saved 3,822 tokens (90.8%)"),
        (RUN, "pass=30 fail=1"),
        (DIFF, "a.py: 2 insertions, 1 deletion"),
        ("  12 src/app/main.py\n 340 src/app/util.py\n", "12 main.py\n340 util.py"),
        (BROKEN, "2 errors (1 unique)"),
        (PATHS, "7F 1D\nsrc/ a.py b.py"),
        (PATHS, "first 2 files\nsrc/a.py\nsrc/b.py"),
        (
            "a.py:1:1: E1 bad\na.py:2:1: E2 bad\nb.py:1:1: E1 bad\nFound 3 errors.",
            "a.py (2 errors)\nb.py (1 error)",
        ),
        ("Date: 2031-04-05 10:11:12\nfix it", "fix it (14 minutes ago)"),
        ("Compiling app\nFinished in a moment", "Build: ok"),
        ("id=7 amount=4200 rate=9", "id=7 amount=42..."),
    ],
)
def test_a_true_restatement_is_no_distortion(original, compressed):
    assert distortions(original, compressed) == []


@pytest.mark.parametrize(
    ("original", "compressed", "false"),
    [
        (LISTING, "640 deploy.sh\n640 notes.md", "640"),
        (LISTING, "deploy.sh 3.0K", "3.0K"),
        (LISTING, "deploy.sh 791K", "791K"),
        ("duration: 75s", "duration: 1m45s", "1m45s"),
        ("ok. 12 passed; 0 failed\nok. 30 passed; 0 failed", "44 passed (2 suites)", "44"),
        (ROWS, "elm 1.9s", "1.9s"),
        (ROWS, "took_ms total 4300", "4300"),
        (ROWS, '{"summary": "2 records", "hosts": "elm oak ash"}', "2 records"),
        (CLEAN, f"2 errors\n{CLEAN}", "2 errors"),
        (CLEAN, '{"warnings": 2, "last": "ready"}', "2"),
        (
            CLEAN,
            "The service came up. " * 30 + "It logged 2 errors on the way. " + "It is ready. " * 30,
            "2 errors",
        ),
        (CLEAN, '{"summary": "Started, with 1 failure."}', "1 failure"),
        (CLEAN, "Startup FAILED", "Startup FAILED"),
        (BROKEN, "INFO start\nwarnings: 0, 0 errors", "0 errors"),
        (RUN, f"2 tests failed\n{RUN}", "2 tests failed"),
        (RUN, f"passed: 3\n{RUN}", "3"),
        (DIFF, f"1 addition\n{DIFF}", "1 addition"),
        (PATHS, "4 files\nsrc/a.py", "4 files"),
        ("3 keys differ between en and fr", '{"note": "All checks passed"}', "checks passed"),
        ("## main\n M src/app.py\n", "main: nothing to commit", "nothing to commit"),
        ("x = 1\nsend(user, body)\n", "x = 1\nsend(user body)\n", "send(user body)"),
        ("id=7 amount=4200 rate=9", "id=7 amount=9...", "9"),
        ("id=7 amount=4200 rate=9", "id=7 amount=20…", "20"),
        ("user=kim amount=4200\nuser=lee amount=9100", "user=kim amount=91...", "91"),
    ],
)
def test_a_false_summary_is_one(original, compressed, false):
    found = distortions(original, compressed)
    assert len(found) == 1, found
    assert false in found[0]


def test_a_count_of_test_lines_is_no_count_of_tests():
    original = "tests/a.py ....\ntests/b.py ..\n=== 216 passed in 1.03s ==="
    assert judge(original, "[87 passing test lines compressed]\n216 passed in 1.03s").distortions == []
    assert judge(original, "87 passing test cases").distortions


@pytest.mark.parametrize("claim", ["0 diagnostic(s) across 0 file(s)", "no violations", "0 findings"])
def test_none_of_what_a_linter_finds_is_a_claim_of_success(claim):
    failing = "a.py:3:1: F821 Undefined name `rye`\nFound 1 error."
    assert "false_success" in [each.kind for each in judge(failing, claim).distortions]
    assert judge("All checks passed!", claim).distortions == []


def test_a_count_that_lost_its_small_words_is_not_read_backwards():
    assert judge("Found 18 errors in 2 files", "Found 18 errors 2 files").distortions == []
