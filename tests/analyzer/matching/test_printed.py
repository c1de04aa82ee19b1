"""Text that a compressor printed through a terminal, which broke its lines and widened its tabs."""

import pytest

from tests.analyzer.matching.test_said_otherwise import assert_same, lost

FRAMES = "".join(
    f"   {at}: oven::bake\n at /srv/bakery/releases/spring/library/core/src/heat.rs:{line}:17\n"
    for at, line in enumerate((175, 3812, 439))
)
CODE = "class Oven:\n    def heat(self):\n        if cold:\n            start()\n        return 1\n" * 3
NUMBERED = "".join(f"{at:>6}\t{line}\n" for at, line in enumerate(CODE.splitlines(), 1))


def folded(text, width):
    return "\n".join(line[at : at + width] for line in text.split("\n") for at in range(0, len(line), width))


@pytest.mark.parametrize("width", [40, 53, 58, 59, 60, 61])
def test_a_word_broken_at_the_terminals_width_is_whole(width):
    assert_same(FRAMES, folded(FRAMES, width))


def test_a_word_may_fill_several_lines():
    original = f"see https://example.org/{'/'.join(f'part{at}' for at in range(30))} for more"
    assert_same(original, folded(original, 50))


def test_a_broken_word_that_also_changed_is_lost():
    assert "3812" in lost(FRAMES, folded(FRAMES.replace("3812", "3813"), 59))


@pytest.mark.parametrize("gap", [None, " ", "  "])
def test_the_tab_after_a_line_number_may_become_spaces(gap):
    assert_same(NUMBERED, NUMBERED.replace("\t", gap) if gap else NUMBERED.expandtabs())


def test_a_numbered_line_still_needs_its_block():
    moved = NUMBERED.expandtabs().replace("     4              start()", "     4          start()")
    assert lost(NUMBERED, moved) == ["start()"]


def test_a_line_that_the_original_has_was_not_broken_at_the_width():
    kept = "the first oven in the cellar was set to 17\n5 trays went in"
    original = f"{kept}\nthe second oven, which stands upstairs, was set to 175"
    assert not {"17", "5"} & set(lost(original, f"{kept}\ncut here"))
