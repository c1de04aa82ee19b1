# ruff: noqa: E501 (one case a line)
import pytest

from headroom_probes.analyzer.matching.judge import find_values
from tests.analyzer.labelled import check

COMMIT = "4be19d07a3c55f2e8b6d90a1c7e3f4b2d8a06c15"
UUID = "c0a7aacf-a372-47b2-85b8-9c6ce1eb27a7"

CASES = {
    "a folder heading": ("«+src/a/x.py»\n«-src/a/y.py»\n«+src/b/y.py»", "src/a/\n  x.py\nsrc/b/\n  y.py"),
    "a folder and its files on one line": ("«+src/a/x.py»\n«+src/a/y.py»\n«+src/b/z.py»", "src/a/: x.py, y.py\nsrc/b/: z.py"),
    "a tree": ("«+app/a/x.py»\n«+app/a/Makefile»\n«+app/z.py»", "app\n├── a\n│   ├── x.py\n│   └── Makefile\n└── z.py"),
    "folders as keys": ("«+src/a/x.py»\n«+src/b/y.py»", '{"src/a/":["x.py"],"src/b":["y.py"]}'),
    "a shared root": ("«+/srv/app/a/x.py»\n«+/srv/app/b/y.py»", "root: /srv/app/\na/x.py b/y.py"),
    "a listing written out": ("«+src/a»:\n«+x.py»\n«+y.py»", "src/a/x.py src/a/y.py"),
    "in bold": ("«+src/a/x.py» «+notes.md»", "**src/a/x.py**, `notes.md`"),
    "no leading dot": ("«+./src/x.py»", "src/x.py"),
    "a diff's file": ("--- a/«+src/x.py»\n+++ b/src/x.py\n@@ -1 +1 @@\n-a\n+b", "src/x.py\n-a\n+b"),
    "escaped backslashes": ("«+C:\\Users\\bo\\new\\x.cs»", '{"p":"C:\\\\Users\\\\bo\\\\new\\\\x.cs"}'),
    "spaces, in quotes and in a cell": ('saved "«+/home/bo/My Files/q 1.pdf»" and "«-/home/bo/My Files/q 2.pdf»"', "file,state\n/home/bo/My Files/q 1.pdf,saved"),
    "a URL in Markdown": ('<p><a href="«+https://a.example/x?a=1&amp;b=2»">x</a></p>', "[x](https://a.example/x?a=1&b=2)."),
    "other schemes": ("«+postgres://db.example:5432/app» «-s3://bucket/key» «-git@host.example:o/r.git»", "postgres://db.example:5432/app"),
    "a UUID in capitals": (f"id «+{UUID}»", f"id {UUID.upper()}"),
    "a short commit": (f"commit «+{COMMIT}»", f"{COMMIT[:7]} tune"),
    "a commit cut too short": (f"commit «-{COMMIT}»", f"{COMMIT[:6]} tune"),
    "an ambiguous short commit": (f"commit «-{COMMIT}»\ncommit «-{COMMIT[:8]}{'f' * 32}»", COMMIT[:7]),
    "a checksum cut short": (f"«-{COMMIT}»  setup.py", f"{COMMIT[:10]}  setup.py"),
    "dotfiles": ("«+.gitignore»\n«-.env»\n«+.env.local»\n«-.npmrc» «-.travis.yml» «-.git/config»", '[".gitignore",".env.local"]'),
    "a longer path": ("«-src/x.py»\n«+src/x.py.orig»\n«+old/src/x.py»", "src/x.py.orig old/src/x.py"),
    "only the file's name": ("wrote «-/srv/app/x.py»", "wrote x.py"),
    "only the folder": ("«-src/a/x.py»\n«-src/a/y.py»", "src/a/ (2 files)"),
    "the middle left out": ("at «-/srv/app/lib/deep/x.py»", "at /srv/.../x.py"),
}  # fmt: skip

CHANGED = {
    "another folder": ("«-src/a/x.py»\n«+src/b/y.py»", "src/b/\nx.py\ny.py", "x.py"),
    "another host": ("see «-https://a.example/docs/1»", "see https://b.example/docs/1", "https://b.example/docs/1"),
    "a query cut in silence": ("get «-https://a.example/x?run=5»", "get https://a.example/x", "https://a.example/x"),
    "one digit of a UUID": (f"id «-{UUID}»", f"id {UUID[:-1]}8", f"{UUID[:-1]}8"),
    "an invented path": ("nothing to report", "see /var/log/report.txt", "/var/log/report.txt"),
}  # fmt: skip


@pytest.mark.parametrize("case", CASES)
def test_an_artifact_is_retained_only_if_the_whole_token_can_be_rebuilt(case):
    check(*CASES[case])


@pytest.mark.parametrize("case", CHANGED)
def test_a_changed_artifact_is_a_distortion(case):
    original, compressed, changed = CHANGED[case]
    check(original, compressed, distortions=[changed])


@pytest.mark.parametrize(
    "text",
    [
        "and/or",
        "from django.conf import settings",
        "N/A",
        "text/html",
        "</div>",
        "response.json()",
        "a // b",
        "process.env.HOME",
        "build().env",
        "  .env(key, value)",
        ".container .src { }",
        "all .json files",
        "e.g. this",
        "deadbeef",
        "/* x */",
        "\\n\\t",
    ],
)
def test_look_alikes_are_not_artifacts(text):
    assert find_values(text) == []


def test_values_are_found_as_they_read_in_a_tool_call():
    arguments = '{"command":"cd /srv/app\\ncat notes/a.md","timeout":4500}'
    assert find_values(arguments) == [
        ("artifacts", "/srv/app"),
        ("artifacts", "notes/a.md"),
        ("numerics", "4500"),
    ]
