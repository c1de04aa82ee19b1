import pytest

from headroom_probes.records.text.kinds import content_kind


@pytest.mark.parametrize(
    ("kind", "text"),
    [
        ("json", '[{"id": 1}, {"id": 2}]'),
        ("json", '{"id": 1}\n{"id": 2}\n'),
        ("json", '     1\t{\n     2\t  "id": 1,\n     3\t  "name": "a"\n'),
        ("tabular", "id,name\n1,a\n2,b\n3,c"),
        ("tabular", "| id | name |\n|---|---|\n| 1 | a |\n| 2 | b |"),
        ("tabular", "NAME    READY   AGE\nweb-1   1/1     4d\ndb-0    0/1     9m"),
        ("code", "import os\n\ndef total(items):\n    return sum(items)\n"),
        ("code", "  1→fn main() {\n  2→    let a = 1;\n  3→}\n"),
        ("log", "2026-03-12 10:11:12 started\n2026-03-12 10:11:13 ready\n[INFO] done"),
        ("diff", "--- a/x\n+++ b/x\n@@ -1 +1 @@\n-a\n+b\n"),
        ("search", "src/a.py:1:import os\nsrc/b.py:9:import os\nsrc/c.py:2:import os"),
        ("prose", "The order was shipped on Monday, and it should arrive within the week."),
        ("unknown", "x9 ~~ ??"),
        ("unknown", ""),
    ],
)
def test_content_kinds(kind, text):
    assert content_kind(text) == kind


def test_a_failing_run_is_a_log_though_it_mostly_quotes_source():
    source = (
        "    def test_total():\n        cart = Cart()\n        cart.add(3)\n>       assert cart.total == 4\n"
    )
    assert content_kind(f"F\n{source}\ntest_cart.py:4: AssertionError\n1 failed in 0.02s\n") == "log"
    assert content_kind(f"===== test session starts =====\n{source * 5}") == "log"
    assert content_kind(source * 5) == "code"
