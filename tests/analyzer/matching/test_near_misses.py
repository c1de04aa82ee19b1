"""Texts that look like an honest short form and say something else."""

import pytest

from headroom_probes.analyzer.matching.judge import judge

RUN = "FAILED t/a.py::test_pay - KeyError\n1 failed, 30 passed\n"
STATUS = "Changes to be committed:\n\tmodified:   a.py\nUntracked files:\n\tb.py\n"


def lost(original, compressed):
    return [fact.text for fact in judge(original, compressed).facts if fact.verdict == "lost"]


def distortions(original, compressed):
    return [(each.kind, each.text) for each in judge(original, compressed).distortions]


@pytest.mark.parametrize(
    ("word", "start"),
    [
        ("cannot", "can"),
        ("notebook", "note"),
        ("database", "data"),
        ("password", "pass"),
        ("nonempty", "none"),
    ],
)
def test_the_start_of_a_word_may_be_another_word(word, start):
    error = f"Error: the oven said {word} to the baker"
    assert lost(error, error.replace(word, start)) == [error]


@pytest.mark.parametrize(
    ("line", "old", "new"),
    [
        ("Wrote the recipe to {}", "/srv/shop/rye.yaml", "/etc/oven/main.conf"),
        ("HEAD is now at {} Bake", "4be19d07", "77c01aa2"),
        ("See {} for more", "https://example.org/docs/a", "https://other.test/x/y/z"),
        ("id: {}", "123e4567-e89b-12d3-a456-426614174000", "9f0c2b1a-0000-4bbb-8ccc-aaaaaaaaaaaa"),
        # These lines had their `..` and `~` already, so those are no placeholders.
        ("4be19d0..{}  main -> main", "77c01aa", "77c01ab"),
        ("for tray in 0..{} do", "10", "11"),
        ("opened {} for reading", "~/shop/data/one.txt", "~/shop/data/two.txt"),
    ],
)
def test_another_value_in_a_kept_line_is_altered(line, old, new):
    text = f"step one is done\n{line}\nstep two is done"
    assert distortions(text.format(old), text.format(new)) == [("altered", new)]


def test_a_cut_after_a_row_does_not_excuse_a_value_from_another():
    assert distortions("api port=80 ok\nweb port=8080 ok", "api port=8080 ok ...") == [("altered", "8080")]


def test_errors_that_occurred_are_counted():
    assert distortions("all good here\nbuild done", "3 errors occurred") == [("invented", "3 errors")]


@pytest.mark.parametrize(
    ("original", "claim"),
    [
        (RUN, "All tests passed (1 run)"),
        (RUN, "All tests passed, workers=1"),
        ("a.py:3: error: bad type\na.py:9: error: no name\nFound 2 errors", "Success (2 notes)"),
        ("Segmentation fault (core dumped)\nexit code 139", "0 errors"),
        ("baking\nbash: knead: command not found", "0 errors"),
    ],
)
def test_false_success(original, claim):
    assert distortions(original, claim) == [("false_success", claim)]


def test_two_dates_of_a_line_keep_their_labels():
    original = "created Mar 3 2031 expires Apr 9 2032"
    assert "2031" not in lost(original, "created 2031-03-03 expires 2032-04-09")
    assert "2031" in lost(original, "created 2032-04-09 expires 2031-03-03")


@pytest.mark.parametrize(
    "form", ["M  {}\n?? {}", "staged: {}\nuntracked: {}", "staged:\n  {}\nuntracked:\n  {}"]
)
def test_a_status_heading_needs_its_own_files(form):
    headings = {"Changes to be committed:", "Untracked files:"}
    assert headings.isdisjoint(lost(STATUS, form.format("a.py", "b.py")))
    assert headings <= set(lost(STATUS, form.format("b.py", "a.py")))
