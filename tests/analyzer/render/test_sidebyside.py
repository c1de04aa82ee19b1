import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from headroom_probes.analyzer.model.verdicts import Fact
from headroom_probes.analyzer.render import sentences, sidebyside
from headroom_probes.analyzer.render.sidebyside import Fold, Line, align

TEXTS = st.lists(st.sampled_from(["alpha", "b=12", "\n", "\n", "\\n", "}, {", "x" * 450]), max_size=20).map(
    "".join
)


def lost(start, end):
    return Fact("numerics", "number", "", ((start, end),), "lost", "dropped")


def shown(lines, text):
    return "".join(piece for line in lines if isinstance(line, Line) for piece, _ in line.pieces(text))


@settings(derandomize=True, deadline=None, database=None)
@given(TEXTS, TEXTS, st.lists(st.tuples(st.integers(0, 60), st.integers(1, 500)), max_size=5))
def test_both_texts_are_shown_whole_and_only_equal_lines_are_called_the_same(original, compressed, spans):
    blocks = align(original, compressed, [lost(start, start + size) for start, size in spans])
    assert "".join(shown(block.left, original) for block in blocks) == original.replace("\n", "")
    assert "".join(shown(block.right, compressed) for block in blocks) == compressed.replace("\n", "")
    assert all(shown(each.left, original) == shown(each.right, compressed) for each in blocks if each.same)


@pytest.mark.parametrize("comparisons", [10**9, 0], ids=["small", "huge"])
def test_json_on_one_line_is_lined_up_by_its_rows(monkeypatch, comparisons):
    monkeypatch.setattr(sidebyside, "_MOST_COMPARISONS", comparisons)
    rows = [{"id": 1000 + number, "name": f"node-{number}"} for number in range(40)]
    original, compressed = json.dumps(rows), json.dumps(rows[:20] + rows[21:])
    changed = [shown(block.left, original) for block in align(original, compressed, []) if not block.same]
    assert changed == ['{"id": 1020, "name": "node-20"}, ']


def test_a_budget_keeps_the_line_of_a_loss_and_counts_what_it_folds():
    original = "filler text\n" * 5000 + "pid=45127"
    (block,) = align(original, "", [lost(len(original) - 5, len(original))], budget=200)
    assert shown(block.left, original).endswith("pid=45127")
    assert len(block.left) < 20
    assert sum(line.lines if isinstance(line, Fold) else 1 for line in block.left) == 5001


@pytest.mark.parametrize(
    ("arguments", "plain"),
    [
        ('{"command": "grep \\"a b\\" ."}', 'grep "a b" .'),
        ('{"command": ["sh", "-c", "ls -l"], "limit": 5}', "command=sh -c 'ls -l' limit=5"),
        ('{"price": 7.50}', "price=7.50"),
        ('{"command": "cut off in the mid', "cut off in the mid"),
        ("*** Begin Patch", "*** Begin Patch"),
    ],
)
def test_a_call_reads_as_the_agent_wrote_it(arguments, plain):
    assert sentences.arguments(arguments) == plain
