"""Layouts that no reader knows: a fact stays with the words that it stood with, and with no others."""

import json
import random

import pytest

from headroom_probes.analyzer import diff
from tests.analyzer.conformance.cases import Case, each_of

MYPY = """«!+oven.py:10: error: Name "salt" is not defined  [name-defined]»
«!{}oven.py:12: error: Missing return statement  [return]»"""
PORTS = "host,port,cpu\nelm,«+80»,3\noak,«+80»,7\nash,«{}80»,9"

CASES = {
    "a version in brackets": Case(
        "Package   Version\n--------- -------\noven-kit  «+1.58.0»\nyeast     «+2.4.1»\nsalt      «-3.0.2»",
        "[O]\n  oven-kit (1.58.0)\n[Y]\n  yeast (2.4.1)",
    ),
    "a size with its unit": Case(
        "-rw-r--r-- 1 root root  «+233» Mar  3 10:11 oven.py\n"
        "-rw-r--r-- 1 root root  «+918» Mar  3 10:11 rye.py",
        "oven.py  233B\nrye.py  918B",
    ),
    "a count beside a file without its folder": Case(
        " «+135» src/rye.py\n  «+91» src/oven.py", "135 rye.py\n91 oven.py"
    ),
    "a unit from the key": Case("latency_ms: «+35»", "latency: 35ms"),
    "two units from their keys": Case('{"wait_ms": «+840», "load_pct": «+62»}', "wait: 840ms\nload: 62%"),
    "a constant column": Case(PORTS.format("+"), "port (all rows): 80\nhost,cpu\nelm,3\noak,7\nash,9"),
    "a constant column, and a row gone": Case(PORTS.format("-"), "port=80\nhost,cpu\nelm,3\noak,7"),
    "a transposed table": Case(
        "host,cpu,mem\nelm,«+3»,«+16»\noak,«+7»,«+32»", "metric,elm,oak\ncpu,3,7\nmem,16,32"
    ),
    "diagnostics under their file": Case(
        MYPY.format("+"),
        'oven.py (2 errors)\n  L10: [name-defined] Name "salt" is not defined\n'
        "  L12: [return] Missing return statement",
    ),
    "a linter's code with a count": Case(
        "«!+F401 [*] `os` imported but unused»\n«!+F821 Undefined name `salt`»",
        "F401 (1x): `os` imported but unused\nF821 (1x): Undefined name `salt`",
    ),
    "columns listed in a title": Case(
        '[{"id": «+7», "port": «+80», "ms": «+31»}, {"id": «+8», "port": «+80», "ms": «~47»}]',
        "<rows=2 cols=id,ms>\n#=port\t80\n7\t31\n8\t48",
        altered=("48",),
    ),
    "folders as titles": Case(
        "«+src/a.py»\n«+src/b.py»\n«+src/sub/c.py»\n«+lib/d.py»",
        "src (3 files)\n  a.py, b.py\n  sub (1 file)\n    c.py\n== lib ==\nd.py",
    ),
    "folders after their files": Case("«+src/a.py»\n«+lib/d.py»", "a.py (src), d.py (lib)"),
    "a repeat in new words": Case(
        "Disk  Used  Free\nvda   «+2968»  «+76»\nvda   «+2968»  «+76»\nshm   20    24",
        "Disk  Used  Free\nvda   2968  76\n<<x2>>\nshm   20    24",
    ),
}


@each_of(CASES)
def test_the_same_content_is_retained(case):
    case.check()


DIAGNOSTIC = "oven.py:12: error: Missing return statement  [return]"


@pytest.mark.parametrize(
    ("original", "compressed", "lost"),
    [
        (DIAGNOSTIC, "rye.py (1 error)\n  L12: [return] Missing return statement", [DIAGNOSTIC]),
        (DIAGNOSTIC, "oven.py (12 errors)\n  L3: [return] Missing return statement", [DIAGNOSTIC]),
        (DIAGNOSTIC, "oven.py (1 warning)\n  L12: [return] Missing return statement", [DIAGNOSTIC]),
        ("src/a.py\nlib/d.py", "== src ==\nd.py\n== lib ==\na.py", ["src/a.py", "lib/d.py"]),
        ("src/a.py\nsrc/d.py", "== src ==\na.py\n== old ==\nd.py", ["src/d.py"]),
        ("  91 src/a.py\n 135 src/b.py", "135 a.py\n91 b.py", ["91", "135"]),
        ("  11  95 a.py\n  13  70 b.py", "95L 11W a.py", ["11", "95"]),
        ("latency_ms: 35", "latency: 35s", ["35"]),
        ("latency_ms: 35", "timeout: 35ms", ["35"]),
        ('{"name": "elm", "revenue": 5}', "elm revenue 5B", ["5"]),
        ('{"min_ms": 3, "max_ms": 9}', "min: 9ms\nmax: 3ms", ["3", "9"]),
        ("host,port\nelm,80\noak,81", "port=80\nhost\nelm\noak", ["81"]),
    ],
)
def test_what_moved_to_other_words_is_lost(original, compressed, lost):
    assert {*lost} <= {fact.text for fact in diff(original, compressed).facts if fact.verdict == "lost"}


def test_words_that_changed_rows_in_toml_are_distortions():
    original = '[{"name": "elm", "state": "up"}, {"name": "oak", "state": "down"}]'
    compressed = '[[x]]\nname = "elm"\nstate = "down"\n[[x]]\nname = "oak"\nstate = "up"'
    found = [(each.before, each.text) for each in diff(original, compressed).distortions]
    assert found == [("up", "down"), ("down", "up")]


LAYOUTS = {
    "arrows": lambda row: f"{row['name']} » cpu→{row['cpu']} · version→{row['version']}",
    "brackets": lambda row: f"{row['name']} ({row['version']}) [{row['cpu']} cpu]",
    "titles": lambda row: f"* {row['name']}\n    cpu {row['cpu']}\n    {row['version']}",
    "sentences": lambda row: f"{row['name']} runs version {row['version']} on {row['cpu']} cpus.",
    "toml": lambda row: "[[x]]\n" + "\n".join(f"{key} = {json.dumps(value)}" for key, value in row.items()),
}


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("layout", LAYOUTS.values(), ids=list(LAYOUTS))
def test_only_the_values_that_changed_rows_are_lost(layout, seed):
    rng = random.Random(seed)
    names = rng.sample(["elm", "oak-2", "ash_tree", "fir", "yew", "birch", "teak"], rng.randint(3, 7))
    numbers = zip(names, rng.sample(range(2, 99), 7), rng.sample(range(30), 7), strict=False)
    rows = [{"name": name, "cpu": cpu, "version": f"1.{minor}.0"} for name, cpu, minor in numbers]
    original = json.dumps(rows)

    def lost():
        facts = diff(original, "\n".join(map(layout, rows))).facts
        return {fact.text for fact in facts if fact.dimension == "numerics" and fact.verdict == "lost"}

    assert lost() == set()
    key, (a, b) = rng.choice(["cpu", "version"]), rng.sample(rows, 2)
    a[key], b[key] = b[key], a[key]
    assert lost() == {str(a[key]), str(b[key])}
