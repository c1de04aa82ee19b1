"""Changes that keep nearly every word and turn the sense, each beside a faithful text that looks like it."""

import pytest

from headroom_probes.analyzer.matching.judge import judge
from tests.analyzer.matching.test_said_otherwise import assert_same, lost

ESLINT = (
    "/app/cart.js\n  3:1  error  Unexpected var  no-var\n\n✖ 47 problems (12 errors, 35 warnings)\n"
    "  0 errors and 3 warnings potentially fixable with the `--fix` option."
)
CARGO = (
    "warning: unused variable: `x`\nerror[E0308]: mismatched types\n --> src/lib.rs:4:18\n"
    "error[E0425]: cannot find value `y`\nerror[E0599]: no method named `bake`\n"
    "warning: `oven` (lib) generated 1 warning\n"
    "error: could not compile `oven` (lib) due to 3 previous errors; 1 warning emitted"
)
PYTEST = (
    'collected 9 items\n    def test_heat():\n>       assert get() == {"ok": True}\n'
    "FAILED t/a.py::test_heat - KeyError\n=== 2 failed, 7 passed in 0.31s ==="
)
LISTING = "total 96\n" + "".join(
    f"drwxr-xr-x 2 ana ana 4096 Mar  4 09:00 {name}\n" for name in (".", "..", "web", "lib", "docs")
)
TIMED = '{"name": "oven", "duration_ms": 5012}'


@pytest.mark.parametrize(
    ("original", "true", "false"),
    [
        (ESLINT, "12 errors, 35 warnings", "0 errors, 35 warnings"),
        (ESLINT, "errors=12 warnings=35 fixable_errors=0 fixable_warnings=3", "errors=0 warnings=35"),
        (ESLINT, "47 problems\nauto-fix: 0 errors, 3 warnings", "12 errors, 3 warnings"),
        (ESLINT, "12 errors (0 errors, 3 warnings fixable)", "0 errors, 35 warnings (3 fixable)"),
        (CARGO, "3 errors, 1 warning", "1 error, 1 warning"),
        (CARGO, "lib: 1 error", "oven: 1 error"),
        (PYTEST, '{"ok": false}', '{"ok": true}'),
        (PYTEST, "2 failed 7 passed", "9 passed"),
        (LISTING, "total 5", "total 50"),
        (TIMED, '{"duration_ms": 143, "output": "oven"}', '{"duration_ms": 143, "name": "oven"}'),
    ],
)
def test_only_the_false_summary_is_accused(original, true, false):
    assert judge(original, true).distortions == []
    assert judge(original, false).distortions


@pytest.mark.parametrize("lead", ["Error: refused to run ", "$ "])
@pytest.mark.parametrize("command", ["rm -rf /_tmp", "rm *_.bak", "git add_. now", "[_-f lock ] && run"])
def test_a_command_that_lost_a_needed_space_is_lost(lead, command):
    assert lost(lead + command.replace("_", " "), lead + command.replace("_", ""))


def test_a_division_needs_no_spaces():
    assert_same("share = done / total", "share=done/total")


@pytest.mark.parametrize(
    ("first", "second", "entry"),
    [
        ("## Added", "## Removed", "- {} mode"),
        ("Passed:", "Failed:", "  test_{}"),
        ("a:", "b:", "  {}: true"),
    ],
)
def test_a_line_is_lost_under_another_heading(first, second, entry):
    dark, light, quiet = map(entry.format, ("dark", "light", "quiet"))
    original = "\n".join([first, dark, light, second, quiet])
    assert len(lost(original, "\n".join([first, dark, second, light, quiet]))) == 1
    assert_same(original, "\n".join([second, quiet, first, light, dark]))


def test_a_line_may_be_moved_to_a_part_of_the_compressors_own():
    original = "## Build\nError: disk is full\nsaved the cache\n## Test\nran the suite"
    assert_same(original, "## Build\nsaved the cache\n## Test\nran the suite\nProblems\nError: disk is full")


@pytest.mark.parametrize(
    ("folders", "times_lost"), [(("shop/web", "bank/api"), 0), (("bank/api", "shop/web"), 4)]
)
def test_hits_are_lost_behind_each_others_folder(folders, times_lost):
    hits = "{0}/a.js:3: open tray\n{0}/a.js:5: heat it up\n{1}/a.js:9: lend money\n{1}/a.js:12: take fees"
    short = "$1=src/{}\n$2=src/{}\n".format(*folders) + hits.format("$1", "$2")
    assert len(lost(hits.format("src/shop/web", "src/bank/api"), short)) == times_lost


def test_a_date_is_lost_with_the_word_that_says_what_it_is():
    original = "The old licence was issued on 2031-03-04."
    assert "2031-03-04" in lost(original, original.replace("issued", "revoked"))
    assert "2031-03-04" not in lost(original, original.replace("old", "new"))


def test_one_path_does_not_show_the_working_folder():
    assert "/tmp/build/out/app.log" in lost(
        "wrote /tmp/build/out/app.log in full", "wrote out/app.log in full"
    )


def test_an_error_in_a_field_needs_no_articles():
    record = '{{"error": "{}", "id": 7}}'.format
    original = record("The connection to the database was refused")
    assert_same(original, record("connection to database refused"))
    assert lost(original, record("connection to database not refused"))


def test_a_listing_needs_no_heading_for_the_working_folder():
    listing = "README.md\nsrc\n\n./src:\ncart.js\n"
    assert_same(".:\n" + listing, listing)


def test_only_a_selector_needs_the_space_before_its_colon():
    assert lost("nav :hover { color: red; }", "nav:hover { color: red; }")
    assert_same("Returns a new :class:`Tray` object", "Returns a new:class:`Tray` object")
