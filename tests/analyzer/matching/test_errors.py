# ruff: noqa: E501 (one case a line)
import pytest

from headroom_probes.analyzer.model.verdicts import Context
from tests.analyzer.labelled import check

JOBS = (
    '[{"job":"ash","status":"«!%sfailed»"},{"job":"elm","status":"«!%sfailed»"},{"job":"oak","status":"ok"}]'
)

CASES = {
    "wrapped": ("«!+Error: the volume could not be mounted on the node»", "Error: the volume could not\n  be mounted on the node"),
    "quoted": ('«!+fatal: path "a b" does not exist»', '{"err":"fatal: path \\"a b\\" does not exist"}'),
    "without its timestamp": ("2031-01-05T10:00:00Z «!+ERROR lease expired early»", "ERROR lease expired early"),
    "counted": ("«!+Error: reset by peer»\n«!+Error: reset by peer»", "2x Error: reset by peer"),
    "in a summary": ("«!+ValueError: bad shard»\n«!+FAILED t.py::a - ValueError: bad shard»", "FAILED t.py::a - ValueError: bad shard"),
    "under its file": ("«!+a.c:3:9: error: no such member»\n«!-b.c:3:9: error: no such member»", "a.c (1)\n  3:9: error: no such member"),
    "logfmt as a table": ('«!+level=error msg="no route to broker"»\nlevel=info msg=fine', "msg,level\nno route to broker,error\nfine,info"),
    "a JSON log as text": ('{"level":"error","msg":"«!+no route to broker»"}\n{"level":"error","msg":"«!-disk is full now»"}', "E no route to broker"),
    "in a string of output": ('{"out":"ok\\n«!-Error: no such table»\\n«!+Error: no such user»\\n"}', "Error: no such user"),
    "a status, row by row": (JOBS % ("-", "+"), "job,status\nelm,failed\noak,ok"),
    "an exit code": ('{"output":"done","exit_code":«!-2»}', '{"output":"done"}'),
    "the start of a longer one": ("«!-Error: timed out»\n«!+Error: timed out on replica two»", "> Error: timed out on replica two"),
    "only in the source that raised it": ('    raise ValueError("bad shard")\n«!-ValueError: bad shard»', 'raise ValueError("bad shard")'),
    "cut short": ("«!-RuntimeError: the batch was refused because the disk is full»", "RuntimeError: the batch was refused..."),
    "words dropped": ("«!-Error: the lock on the table was lost»", "Error: lock table lost"),
    "a summary that keeps the failure": ("«!+2 failed, 46 passed in 9s»", "46 passed, 2 failed"),
    "errors that passing tests logged": ("«!-ERROR retrying the call»\n31 passed in 2s", "All 31 tests passed"),
    "a success that the original states too": ('{"status":"success","out":"a\\n«!-Error: no such table»\\n"}', '{"status":"success"}'),
}  # fmt: skip

CHANGED = {
    "a missing not": ("«!-Error: the key could not be read»", "Error: the key could be read", "altered"),
    "another word": ("«!-Error: write to the primary was refused»", "Error: write to the replica was refused", "altered"),
    "another code": ("«!-error[E0308]: mismatched types here»", "error[E0309]: mismatched types here", "altered"),
    "another operator": ("«!-AssertionError: left != right»", "AssertionError: left == right", "altered"),
    "expected and got swapped": ("«!-AssertionError: expected 4, got 5»", "AssertionError: expected 5, got 4", "altered"),
    "a failed suite as green": ("«!-FAIL src/a.test.js»\n«!-Tests: 1 failed, 9 passed, 10 total»", "✓ all tests passed", "false_success"),
    "only the passes": ("«!-4 failed, 212 passed in 9s»", "212 passed", "false_success"),
    "a failed build as done": ("«!-error: linking with cc failed»", "Build succeeded", "false_success"),
    "one test flipped": ("«!-t.py::test_a FAILED»\n«!+t.py::test_b FAILED»", "t.py::test_a PASSED\nt.py::test_b FAILED", "false_success"),
    "a status flipped": (JOBS % ("-", "+"), "job,status\nash,ok\nelm,failed\noak,ok", "false_success"),
    "an exit code flipped": ('{"output":"done","exit_code":«!-2»}', '{"output":"done","exit_code":0}', "false_success"),
    "a diff as no change": ("@@ -1 +1 @@\n-a\n+b", "Files are identical", "false_success"),
    "an invented failure": ("compiled all the units", "Error: the linker crashed", "invented"),
}  # fmt: skip


@pytest.mark.parametrize("case", CASES)
def test_an_error_is_retained_only_with_its_whole_message(case):
    check(*CASES[case])


@pytest.mark.parametrize("case", CHANGED)
def test_a_failure_that_now_says_something_else_is_a_distortion(case):
    original, compressed, kind = CHANGED[case]
    assert {each.kind for each in check(original, compressed, distortions=None).distortions} == {kind}


def test_a_result_that_the_client_flagged_is_an_error_whatever_it_says():
    flagged = Context(is_error=True)
    check("---\n«!-The user said no.»\nTry later.", "Try later.", flagged)
    check('{"code":7,"detail":"«!+Ask the owner first»"}', "Ask the owner first", flagged)
    check("«!0The user said no.»", "")
