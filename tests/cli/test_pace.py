import pytest

from headroom_probes.cli.pace import Pace


def run(steps, *, after=0):
    """Each step is the time and how many of 1,000 are done."""
    shown, now = [], [0]
    pace = Pace(lambda task, done, total: shown.append(task), "Add --sample.", lambda: now[0])
    pace.expect(after)
    for now[0], done in steps:
        pace("Replaying", done, 1000)
    return shown


def test_the_time_left_leaves_out_start_up():
    assert run([(0, 0), (1, 2), (20, 100), (24, 300)])[-1] == "Replaying, about 14 s left"


@pytest.mark.parametrize(
    ("steps", "after", "said"),
    [
        ([(0, 1), (20, 21), (25, 26)], 0, "Note: this will take about 16 min. Add --sample.\n"),
        ([(0, 0)], 600, "Note: this will take about 10 min. Add --sample.\n"),
        ([(0, 1), (3, 400)], 0, ""),
        ([(0, 2), (9, 3), (10, 30), (12, 90)], 0, ""),
    ],
)
def test_a_long_run_is_announced_once_and_early(capsys, steps, after, said):
    run(steps, after=after)
    assert capsys.readouterr().err == said
