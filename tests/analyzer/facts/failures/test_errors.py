from pathlib import Path

import pytest

from headroom_probes.analyzer.facts.failures import claims_success, find_errors, is_error_field


def samples(name):
    lines = Path(__file__).with_name(name).read_text(encoding="utf-8").splitlines()
    return [line for line in lines if line and (not line.startswith("# ") or line.startswith("# TODO"))]


def errors(text, **options):
    return [text[start:end] for start, end in find_errors(text, **options)]


PREFIXES = [
    "",
    "    ",
    "2026-03-12T10:11:12.1234567Z ",
    "build\tRun tests\t2026-03-12T10:11:12.1234567Z ",
    "[10:11:12] ",
    "#12 4.321 ",
    "web-1  | ",
    "2026-03-12T10:11:12.123456Z 01E ",
    "[rank0]: ",
]


@pytest.mark.parametrize("prefix", PREFIXES)
def test_errors_are_found_as_tools_print_them(prefix):
    missed = [line for line in samples("errors.txt") if not errors(f"starting\n{prefix}{line}\ndone\n")]
    assert missed == []


@pytest.mark.parametrize("prefix", PREFIXES)
def test_mentions_of_errors_are_not_errors(prefix):
    assert [line for line in samples("mentions.txt") if errors(f"starting\n{prefix}{line}\ndone\n")] == []


def test_the_fact_is_the_message_without_its_prefix():
    assert errors("2026-03-12T10:11:12Z npm ERR! code E404\r\nnext\r\n") == ["npm ERR! code E404"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "java.lang.RuntimeException: no cart\n\tat a.B.c(B.java:4)\nCaused by: java.io.EOFException\n",
            ["java.lang.RuntimeException: no cart", "Caused by: java.io.EOFException"],
        ),
        (
            "Error: no config\n\nCaused by:\n    0: cannot parse\n    1: stray comma\n",
            ["Error: no config", "0: cannot parse", "1: stray comma"],
        ),
        (
            "thread 'main' panicked at src/main.rs:4:5:\nthe cart is empty\nnote: run with a backtrace\n",
            ["thread 'main' panicked at src/main.rs:4:5:", "the cart is empty"],
        ),
        (
            "--- FAIL: TestTotal (0.00s)\n    cart_test.go:9: got 41, want 42\nok  \tother\t0.1s\n",
            ["--- FAIL: TestTotal (0.00s)", "cart_test.go:9: got 41, want 42"],
        ),
        (
            "=== RUN   TestA\n    a_test.go:4: fine\n--- PASS: TestA (0s)\n"
            "=== RUN   TestB\n    b_test.go:9: got 41\n--- FAIL: TestB (0s)\n",
            ["b_test.go:9: got 41", "--- FAIL: TestB (0s)"],
        ),
        (
            "expect(received).toBe(expected)\n\nExpected: 42\nReceived: 41\n",
            ["expect(received).toBe(expected)", "Expected: 42", "Received: 41"],
        ),
        (
            "A.java:1: error: cannot find symbol\nvoid f() { g(); }\n  ^\n  symbol:   method g()\n",
            ["A.java:1: error: cannot find symbol", "symbol:   method g()"],
        ),
        (
            "AssertionError: Expected values to be equal:\n"
            "+ actual - expected\n\n  {\n+   a: 1\n-   a: 2\n  }\n",
            ["AssertionError: Expected values to be equal:", "+   a: 1", "-   a: 2"],
        ),
        ("Expected: 42\nReceived: 41\n", ["Expected: 42", "Received: 41"]),
        (
            'ERROR:  duplicate key violates "pk"\nDETAIL:  Key (id)=(7) already exists.\n',
            [
                'ERROR:  duplicate key violates "pk"',
                "DETAIL:  Key (id)=(7) already exists.",
            ],
        ),
    ],
)
def test_each_line_of_a_longer_failure_is_a_fact(text, expected):
    assert [line for line in errors(text) if line != "Caused by:"] == expected


def test_the_command_that_a_shell_traces_after_a_failure_is_no_part_of_it():
    assert errors("1 failed in 0.1s\n+ echo 'done'\n+ exit 1\n") == ["1 failed in 0.1s"]


def test_lines_that_a_diff_changes_are_not_errors():
    assert errors("@@ -1,1 +1,1 @@\n-Error: old\n+Error: new\nerror: patch failed\n") == [
        "error: patch failed"
    ]


def test_a_result_that_the_client_flagged_is_an_error():
    assert errors("The user declined.\nAsk first.") == []
    assert errors("The user declined.\nAsk first.", flagged=True) == ["The user declined."]


@pytest.mark.parametrize(
    ("key", "value", "expected"),
    [
        ("error", "card declined", True),
        ("error.message", "card declined", True),
        ("errorMessage", "card declined", True),
        ("status", "FAILED", True),
        ("status", 503, True),
        ("exit_code", 2, True),
        ("success", False, True),
        ("error", None, False),
        ("errors", 0, False),
        ("error", 0.25, False),
        ("std_error", "a b", False),
        ("status", 200, False),
        ("status", "NOERROR", False),
        ("status", "no_error", False),
        ("exit_code", 0, False),
        ("title", "Error handling", False),
    ],
)
def test_error_fields(key, value, expected):
    assert is_error_field(key, value) is expected


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("PASS (31) FAIL (0)", True),
        ("All tests passed", True),
        ("12 passed in 0.4s", True),
        ("Build succeeded.", True),
        ("1 failed, 12 passed in 0.4s", False),
        ("passenger count: 3", False),
    ],
)
def test_claims_of_success(line, expected):
    assert bool(claims_success(line)) is expected
