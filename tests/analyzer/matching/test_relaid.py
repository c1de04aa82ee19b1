"""Layouts that command filters write: each loses nothing, and its near miss does."""

import pytest

from headroom_probes.analyzer.matching.judge import judge

LOG = (
    f"commit 4be19d07{'a3c5' * 8}\nDate:   Mon Mar 3 10:11:12 2031\n\n    Bake\n\n"
    f"commit 9ac27e51{'b0d4' * 8}\nDate:   Mon Mar 3 10:14:55 2031\n\n    Knead\n"
)
JOINED = "4be19d07 Bake (Mon Mar 3 {} 2031)\n9ac27e51 Knead (Mon Mar 3 {} 2031)"
CODE = 'at = text.find("\\n", start)'
LINT = 'app/ui/a.py:4:1: F821 Undefined name in `f("\\n")`'
FAILURE = "FAILED tests/test_a.py::test_pay - KeyError: 'fee'"
TITLES = "______ test_sum[2] ______\n\nn = 2\n\n______ test_sum[9] ______\n\nn = 9\n"


def lost(original, compressed):
    return [fact.text for fact in judge(original, compressed).facts if fact.verdict == "lost"]


@pytest.mark.parametrize(
    ("original", "same", "other", "missed"),
    [
        (LOG, JOINED.format("10:11:12", "10:14:55"), JOINED.format("10:14:55", "10:11:12"), "10:11:12"),
        (
            TITLES,
            "## Failures\n\n### test_sum[2]\n\nn = 2\n\n### test_sum[9]\n\nn = 9\n",
            "## Failures\n\n### test_sum[2]\n\nn = 2\n\n### test_add[9]\n\nn = 9\n",
            "______ test_sum[9] ______",
        ),
        (
            FAILURE,
            "1. [FAIL] test_pay\n    tests/test_a.py: in test_pay\n    E   KeyError: 'fee'",
            "1. [FAIL] test_pay\n    tests/test_a.py: in test_pay\n2. [FAIL] test_tax\n    KeyError: 'fee'",
            FAILURE,
        ),
        (
            f"a/w.py:13: {CODE}\na/w.py:14: x = y",
            f"## a/w.py\n13: {CODE}\n14: x = y",
            '## a/w.py\n13: at = text.find("\\n", end)\n14: x = y',
            f"a/w.py:13: {CODE}",
        ),
        (
            " src/ui/a.py | 3 ++-\n src/b.py | 1 +",
            "src/\n ui/\n  a.py | 3 ++-\n b.py | 1 +",
            "src/\n ui/\n  a.py | 3 ++-\n  b.py | 1 +",
            "src/b.py",
        ),
        (
            "src/ui/a.py\nsrc/b.py",
            "== src ==\n  == ui ==\n    a.py\n  b.py",
            "== src ==\n  == ui ==\n    a.py\n    b.py",
            "src/b.py",
        ),
        (
            LINT,
            'app/\n ui/\n  a.py\n   4:1: F821 Undefined name in `f("\\n")`',
            'app/\n ui/\n  b.py\n   4:1: F821 Undefined name in `f("\\n")`',
            LINT,
        ),
        (" 90 a.py\n 53 b.py\n143 total", "90 a.py\n53 b.py\nΣ 143", "90 a.py\n53 b.py\nΣ 134", "143"),
        ("4527 a.py\n 918 b.py", "a.py (4527b)\nb.py (918b)", "a.py (918b)\nb.py (4527b)", "4527"),
    ],
)
def test_the_same_content_is_kept_and_other_content_is_not(original, same, other, missed):
    assert lost(original, same) == []
    assert missed in lost(original, other)


@pytest.mark.parametrize(
    ("original", "true", "false"),
    [
        ("we saved it\nand left", "we saved it\nzap: 93% saved", "we saved it in 93.5s"),
        ("left-pad\nis-odd", "# npm/yarn/pnpm output", "see /etc/npm/config"),
        ("-rw-r--r-- 1 kim dev 968990 log.gz", "log.gz (968990b)", "log.gz (968991b)"),
    ],
)
def test_a_filters_own_words_are_no_distortion(original, true, false):
    assert not judge(original, true).distortions
    assert judge(original, false).distortions


def test_a_name_is_kept_in_an_error_that_is_left():
    original = "E   KeyError: 'fee'\nsee KeyError in the docs\ndone"
    assert "KeyError" not in lost(original, "E   KeyError: 'fee'\ndone")
    assert "KeyError" in lost(original, "done")


def test_a_long_listings_modes_are_no_paths():
    listing = "/etc/ssl:\ntotal 40\n-rw-r--r-- 1 root root 12332 Mar  3 12:52 openssl.conf\n"
    assert [fact.text for fact in judge(listing, "").facts if fact.kind == "path"] == [
        "/etc/ssl",
        "openssl.conf",
    ]


@pytest.mark.parametrize("message", ["not KeyError: 'fee'", "KeyError: 'fee' or 'tax'"])
def test_a_message_that_changed_under_its_title_is_lost(message):
    assert FAILURE in lost(FAILURE, f"[FAIL] test_pay\n  tests/test_a.py\n  {message}")


def test_a_direction_may_be_left_out_but_not_turned():
    original = "Copy the data from live to staging."
    assert lost(original, "copy data live to staging") == []
    assert lost(original, "copy data to live from staging") == [original]


LONG_LISTING = "-rw-r--r-- 1 kim dev 297 Sep 16  2023 dbus\n-rw-r--r-- 1 kim dev  81 Nov 21  2024 clock\n"
STAT = "".join(
    f" src/{name}/part.py | {10 + at} ++-\n" for at, name in enumerate("abcdefghijklmnopqrstuvwxyz")
)
THINNED = " ".join(STAT.replace("|", "").replace("++-", "").split())


@pytest.mark.parametrize(
    ("original", "same", "other", "number"),
    [
        (LOG, "4be19d07 2031-03-03 Bake", "4be19d07 2031-04-03 Bake", "2031"),
        (LONG_LISTING, "F:dbus:297\nF:clock:81", "F:dbus:81\nF:clock:297", "297"),
        (STAT, THINNED, THINNED.replace("13 src/e/part.py ", ""), "14"),
    ],
)
def test_a_number_is_kept_only_with_its_own_words(original, same, other, number):
    assert lost(original, same).count(number) == original.count(number) - 1
    assert lost(original, other).count(number) == original.count(number)


def test_a_table_without_its_columns_loses_its_numbers():
    table = "| Plan | Seats | Price |\n|---|---|---|\n| Solo | | 20 |\n| Team | 15 | |"
    assert "20" in lost(table, "Plan Seats Price Solo 20 Team 15")  # It now reads as the seats.


TREE = "shop\n├── lib\n│   ├── a1.js\n│   ├── a2.js\n│   ├── a3.js\n│   └── cart.js\n└── package.json"


@pytest.mark.parametrize("remark", ["... [2 near-identical line(s) collapsed] ...", "│   (2 of a kind)"])
def test_a_tree_goes_on_below_a_remark(remark):
    compressed = TREE.replace("│   ├── a2.js\n│   ├── a3.js", remark)
    assert lost(TREE, compressed) == ["a2.js", "a3.js"]
    assert judge(TREE, compressed).distortions == []


def test_a_state_of_git_status_is_retained_by_its_letter():
    original = "Changes to be committed:\n\tdeleted:    NOTES.in\n\tmodified:   rye.py"
    assert lost(original, "staged (2): D NOTES.in, M rye.py") == []
    assert lost(original, "Staged:\nD: NOTES.in\nM: rye.py") == []
    assert "deleted" in lost(original, "staged (2): M NOTES.in, M rye.py")
