"""The same thing spelled another way, or said once for twice, beside the real loss that looks like it."""

import json
from itertools import pairwise

import pytest

from headroom_probes.analyzer.matching.judge import judge
from headroom_probes.analyzer.matching.shorthand import written_out
from headroom_probes.records.text.source import Source


def lost(original, compressed):
    judgement = judge(original, compressed)
    assert not judgement.unmeasured
    return [fact.text for fact in judgement.facts if fact.verdict == "lost"]


def assert_same(original, compressed):
    assert lost(original, compressed) == []
    assert judge(original, compressed).distortions == []


@pytest.mark.parametrize(
    ("original", "compressed"),
    [
        (
            "AssertionError: 9 != 11\nAssertionError: 9 != 12",
            "AssertionError: 9!= 11\nAssertionError: 9!= 12",
        ),
        ("AssertionError: 9!=11", "AssertionError: 9 != 11"),
        ("tests/test_oven.py ....x.      [100%]", "tests/test_oven.py....x. [100%]"),
        ("tests/test_oven.py ..F", "tests/test_oven.py..F"),
        ("Setting up libtray-2.0-0:amd64 (2.4-1) ...", "Setting up libtray-2.0-0:amd64 (2.4-1)..."),
        ("+    while line := read():", "+ while line:= read():"),
        ("ERROR: Could not find a tray", "ERROR: couldn't find a tray"),
        ("ERROR: couldn’t find a tray", "ERROR: could not find a tray"),
        ("ERROR: Could not find the tray for the oven", "ERROR: couldn't find tray for oven"),
        ("ImportError: cannot import name 'rye'", "ImportError: can't import name 'rye'"),
        (
            "a.ts(3,9): error TS2322: Type 'A' is not a tray.",
            "a.ts(3,9): error TS2322: Type 'A' isn't a tray.",
        ),
        ("The client will not send the cookie.", "client won't send cookie"),
        ("The client won't send the cookie.", "client will not send cookie"),
        ("a.c: In function ‘bake’:\n  ● oven › bakes", "a.c: In function 'bake':\n  * oven > bakes"),
        ("______ ERROR collecting t/a.py ______", "ERROR collecting t/a.py"),
        (
            "a.ts(3,9): error TS2304: Cannot find the name 'A'.",
            "a.ts(3,9): error TS2304: cannot find name 'A'.",
        ),
        ("Error: it is locked, so we will wait", "Error: it's locked, so we'll wait"),
    ],
)
def test_spacing_typography_and_contractions_lose_nothing(original, compressed):
    assert_same(original, compressed)


@pytest.mark.parametrize(
    ("original", "compressed"),
    [
        ('{"lint": "eslint ."}', '{"lint": "eslint."}'),
        ("Error: bad sizes 1, 200", "Error: bad sizes 1,200"),
        ("AssertionError: 9 != 11", "AssertionError: 9== 11"),
        ("ERROR: could not find a tray", "ERROR: could find a tray"),
        ("ERROR: could not find a tray", "ERROR: shouldn't find a tray"),
        ("The client can't send the cookie.", "The client won't send the cookie."),
        ("______ ERROR collecting t/a.py ______", "collecting t/a.py"),
        ("a.ts(3,9): error TS2304: Cannot find name 'A'.", "a.ts(3,9): error TS2304: cannot find name 'a'."),
        ("if tray is not None:", "if tray isn't None:"),
        ("12:    while tray is not FULL and hot(oven):", "12:    while tray isn't FULL and hot(oven):"),
    ],
)
def test_a_space_or_a_word_that_matters_is_a_loss(original, compressed):
    assert lost(original, compressed)


@pytest.mark.parametrize("line", ["rm -rf /_tmp", "git add_.", "join(',_')", "a -_b", "cd_..", "x =_= 1"])
def test_a_space_that_joined_two_tokens_is_not_put_back(line):
    short = Source(line.replace("_", ""))
    assert written_out(line.replace("_", " "), short) is short


def test_numbers_outlive_a_contraction_that_breaks_their_line():
    line = "4be19d0 (Ana Roy 2031-03-04 09:00:11 +0000 {}) {}"
    text = "\n".join(
        line.format(*each) for each in enumerate(["bake()", "if tray is not None:", "cool()"], 24)
    )
    assert not {"+0000", "25"} & set(lost(text, text.replace("is not", "isn't")))


QUOTES = {
    "rustc": "error: bad call\n --> {file}.rs:{line}:1\n{line} | total = bake(7)\n",
    "gcc": "{file}.c:{line}:5: error: bad call\n    {line} | total = bake(7)\n      |     ^~~\n",
    "jest": "FAIL {file}.test.js\n  ● bakes\n    > {line} | total = bake(7)\n",
    "python": 'Traceback:\n  File "{file}.py", line {line}, in f\n    total = bake(7)\n',
    "pytest, short": "{file}.py:{line}: in f\n    total = bake(7)\n",
    "pytest": "_____ test_f _____\n\n    def test_f():\n        total = bake(7)\n>       cool()\n\n"
    "{file}.py:{line}: KeyError\n",
}


@pytest.mark.parametrize("quote", QUOTES.values(), ids=QUOTES)
@pytest.mark.parametrize(("file", "line", "times_lost"), [("a", 4, 0), ("b", 4, 1), ("a", 9, 1)])
def test_one_quote_stands_for_all_of_the_same_place(quote, file, line, times_lost):
    first = quote.format(file="a", line=4)
    gone = lost(first + quote.format(file=file, line=line), first)
    assert sum("total" in text for text in gone) == times_lost


def test_the_mark_of_the_failing_line_does_not_make_it_another():
    first = "FAIL a.test.js\n    >  9 | total = bake(7)\n"
    assert lost(first + "       9 | total = bake(7)\n", first) == []


def test_equal_lines_of_a_file_are_no_quotes():
    first = "def f():\n    total = bake(7)\n"
    assert "total = bake(7)" in lost(first + "def g():\n    total = bake(7)\n", first)


def test_a_failing_line_is_retained_without_pytests_mark():
    original = "    def test_f():\n>       bake(tray, hot=True)\n"
    assert lost(original, "def test_f():\n    bake(tray, hot=True)") == []
    assert lost(original, "def test_f():\n    bake(tray)")


def tree(key, version, *, is_a_list):
    def packages(*named):
        return [{"name": name, **each} for name, each in named] if is_a_list else dict(named)

    rye = ("rye", {"version": "0.5.2"})
    oven = (
        "oven",
        {"version": "3.1.0", key: packages(("rye", {"version": version}))}
        if version
        else {"version": "3.1.0"},
    )
    return json.dumps({key: packages(oven, rye)}, indent=2)


@pytest.mark.parametrize("is_a_list", [False, True])
@pytest.mark.parametrize(
    ("key", "version", "is_lost"),
    [("dependencies", "0.5.2", False), ("dependencies", "0.4.0", True), ("hosts", "0.5.2", True)],
)
def test_a_dependencys_version_is_one_fact(key, version, is_lost, is_a_list):
    gone = lost(tree(key, version, is_a_list=is_a_list), tree(key, "", is_a_list=is_a_list))
    assert (version in gone) == is_lost


LINT = "{0}web/cart.js:3:1: error: no semicolon\n{1}tax.js:9:4: error: unused tray\n"


def test_paths_may_be_relative_to_the_working_folder():
    assert_same(LINT.format("/home/ana/shop/", "/home/ana/shop/"), LINT.format("", ""))
    named = "rootdir: /home/ana/shop\nread {}tax.py in full"
    assert_same(named.format("/home/ana/shop/"), named.format(""))
    both = "FAILED tax.py::test_vat\n{}tax.py:6: KeyError: 'vat'"
    assert_same(both.format("/home/ana/shop/"), both.format(""))


@pytest.mark.parametrize("here", ["./", "<cwd>/", "$PWD/"])
def test_a_sign_for_the_working_folder_shows_that_a_file_is_in_it(here):
    assert_same("read /home/ana/shop/tax.py in full", f"read {here}tax.py in full")


@pytest.mark.parametrize(
    ("original", "compressed"),
    [
        (LINT.format("/home/ana/shop/", "/home/ana/bank/"), LINT.format("", "")),
        (LINT.format("/usr/lib/shop/", "/usr/lib/shop/"), LINT.format("", "")),
        (LINT.format("/home/ana/shop/", "/home/ana/shop/"), LINT.format("", "").replace("web/", "")),
        ("read /home/ana/shop/web/cart.js in full", "read cart.js in full"),
        ("read /home/ana/shop/web/cart.js in full", "read …/web/cart.js in full"),
        ("/home/ana/shop/web/cart.js\n/home/ana/bank/web/cart.js", "web/cart.js"),
    ],
)
def test_a_path_that_lost_another_folder_is_lost(original, compressed):
    assert any(text.endswith("/web/cart.js") for text in lost(original, compressed))


def test_a_flattened_record_is_known_by_its_own_fields():
    file = "/home/ana/work/shop/web/cart.js"
    found = [{"ruleId": "no-var", "line": line, "column": 1} for line in range(31, 51)]
    original = json.dumps([{"filePath": file, "messages": found, "errorCount": 20}])
    rows = ["found[20]{loc,rule}:", *(f'  "{file}:{each["line"]}:1",no-var' for each in found)]
    assert lost(original, "\n".join(rows)).count("no-var") == 0
    assert lost(original, "\n".join(rows[:-2])).count("no-var") == 2


@pytest.mark.parametrize(("warnings", "is_lost"), [(35, False), (34, True)])
def test_a_total_is_given_by_its_parts_beside_a_count_of_the_fixable(warnings, is_lost):
    original = "✖ 45 problems (10 errors, 35 warnings)\n  2 errors and 24 warnings potentially fixable"
    gone = lost(original, f"summary:\n  errors: 10\n  warnings: {warnings}")
    assert ("45" in gone) == is_lost
    assert {"2", "24"} <= set(gone)


@pytest.mark.parametrize(("number", "is_lost"), [(2, False), (3, True)])
def test_ref_and_a_small_number_points_to_a_line(number, is_lost):
    lines = ["open tray 17", "heat to 220", "wait for 35", "cool to 40", "heat to 220", "serve 12"]
    judgement = judge("\n".join(lines), "\n".join([*lines[:4], f"<ref {number}>", lines[5]]))
    assert not judgement.unknown_markers
    assert all(fact.reason != "unknown_marker" for fact in judgement.facts)


@pytest.mark.parametrize(
    ("table", "reference"),
    [
        (list, lambda at: at),
        (lambda each: dict(zip("ab", each, strict=True)), lambda at: "#/defs/" + "ab"[at]),
    ],
)
def test_references_in_json_are_followed(table, reference):
    sizes = [{"cpu": 2, "disk": 40}, {"cpu": 8, "disk": 90}]
    hosts = {"elm": 0, "oak": 1, "fir": 0, "yew": 1}

    def short(hosts):
        return json.dumps(
            {"defs": table(sizes), "data": {h: {"$ref": reference(at)} for h, at in hosts.items()}}
        )

    original = json.dumps({host: sizes[at] for host, at in hosts.items()})
    assert_same(original, short(hosts))
    assert lost(original, short(hosts | {"fir": 1})) == ["2", "40"]


@pytest.mark.parametrize(("times", "is_lost"), [(2, False), (3, True)])
def test_a_count_beside_a_row_of_a_table_stands_for_its_copies(times, is_lost):
    head, shm, root = "Name   Size  Used  Mount", "tmpfs   24G   12K  /dev/shm", "vda    252G   35G  /srv"
    gone = lost("\n".join([head, shm, root, shm]), "\n".join([head, f"{shm} [×{times}]", root]))
    assert ("24G" in gone) == is_lost


def test_only_code_needs_its_indentation():
    code = 'def f():\n    """Bakes.\n    The tray must be hot before that.\n    """\n    # Wait\n    bake()'
    gone = lost(code, "\n".join(line.strip() for line in code.split("\n")))
    assert "bake()" in gone
    assert not {"# Wait", "The tray must be hot before that."} & set(gone)


LOG = ["2031-03-04 09:00:11 open tray 17", "2031-03-04 09:00:14 heat to 220", "10.0.0.7 asked", "served 12"]


@pytest.mark.parametrize("joint", ["\n> ", "\n- ", "\\n"])
def test_lines_that_are_all_marked_or_joined_alike_are_kept(joint):
    def short(lines):
        return joint[1:] * (joint[0] == "\n") + joint.join(lines)

    assert_same("\n".join(LOG), short(LOG))
    assert "220" in lost("\n".join(LOG), short(LOG).replace("220", "200"))


def test_a_minus_before_the_context_of_a_diff_is_no_bullet():
    context = [" open()", " heat()", " cool()", " wait()"]
    short = Source("\n".join(["@@ -1,4 +1,5 @@", *(f"-{line}" for line in context), "+serve()"]))
    assert written_out("\n".join(["@@ -1,4 +1,5 @@", *context, "+serve()"]), short) is short


@pytest.mark.parametrize(("now", "is_lost"), [("libtray-2.0-0", False), ("libtray-2.0-1", True)])
def test_a_name_that_starts_a_longer_word_is_retained_with_it(now, is_lost):
    assert ("libtray-2.0" in lost("Setting up libtray-2.0-0:amd64 now", f"set up: {now}:amd64")) == is_lost


def test_a_diffs_path_may_keep_its_side():
    assert "src/tax.py" not in lost("diff --git a/src/tax.py b/src/tax.py\n+bake()", "b/src/tax.py\n+bake()")
    assert "src/tax.py" in lost("edited src/tax.py\n+bake()", "b/src/tax.py\n+bake()")


def test_entities_are_read_as_their_signs():
    original = "start\nE   assert 403 < 400\nAuthor: Ana <ana@example.org>\nend"
    escaped = original.replace("<", "&lt;").replace(">", "&gt;")
    assert_same(original, f"<output>\n{escaped}\n</output>")
    assert "< 400" in lost(original, escaped.replace("&lt; 400", "&gt; 400"))


def test_a_line_outlives_the_figure_in_brackets_at_its_end():
    line = "t/a.py::test_quote[rye-hot] PASSED"
    assert lost(f"{line}    [ 28%]", line) == ["28%"]
    assert len(lost(f"{line}    [ 28%]", line.replace("PASSED", ""))) == 2


def test_a_link_does_not_make_a_sentence_code():
    assert_same("Sets the value of the [tray size][sizes].", "Sets value of [tray size][sizes].")


@pytest.mark.parametrize("form", ["{} (x{})", "[{1}x] {0}"])
@pytest.mark.parametrize(("times", "is_lost"), [(2, False), (3, True)])
def test_a_count_in_any_wording_stands_for_copies_that_are_apart(form, times, is_lost):
    line = "tray = load(oven)"
    original = "\n".join([line, "heat(tray)", line, "cool(tray)"])
    assert (
        line in lost(original, "\n".join([form.format(line, times), "heat(tray)", "cool(tray)"]))
    ) == is_lost


def test_a_count_does_not_tell_the_folder_of_a_listed_copy():
    listing = "shop/lib:\ncart.js\ntax.js{}\n\nshop/test:\nrun.js"
    assert "tax.js" in lost(listing.format("") + "\ntax.js", listing.format(" [×2]"))


@pytest.mark.parametrize(
    ("original", "compressed"),
    [
        (
            "error[E0599]: no method `days` in the current scope",
            "error[E0599]: no method `days` in current scope",
        ),
        ("a.c:5: error: got undeclared in this function", "a.c:5: error: got undeclared in function"),
        ("The option will be removed in just two releases.", "option removed in two releases."),
    ],
)
def test_small_words_may_go_from_errors_and_prose(original, compressed):
    assert_same(original, compressed)


def test_errors_that_are_much_alike_each_keep_their_own_line():
    types = ["'Yield<[a, b]>'", "'Result<[a, b], c>'", "'[a, b]'", "'Result<[a, b]>'"]
    original = "a.ts(5,18): error TS2769: No overload fits.\n" + "\n".join(
        f"  Type {one} is not assignable to type {other}." for one, other in pairwise(types)
    )
    assert_same(original, original.replace(" is ", " ").replace("\n  ", "\n"))


def test_an_error_may_stand_under_its_file_and_line():
    original = "a.ts(3,45): error TS2322: Type 'x' is not assignable to type 'y'."
    compressed = "## Errors (1)\n  a.ts:{}\n    TS2322: Type 'x' is not assignable to type 'y'."
    assert lost(original, compressed.format(3)) == ["45"]
    assert original in lost(original, compressed.format(4))


def test_columns_may_be_listed_with_bars():
    original = (
        '[{"dock": "BK-1", "pos": {"lat": 47.5}, "n": 7}, {"dock": "BK-2", "pos": {"lat": 48.5}, "n": 9}]'
    )
    assert_same(original, "#table cols=dock|pos.lat|n rows=2\nBK-1|47.5|7\nBK-2|48.5|9")
