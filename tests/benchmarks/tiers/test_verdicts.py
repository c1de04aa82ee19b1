import random

import pytest

from headroom_probes.benchmarks.tiers.interval import cases_for_verdict, paired_interval
from headroom_probes.benchmarks.tiers.results import EvalResult
from headroom_probes.benchmarks.tiers.verdicts import conclude


@pytest.mark.parametrize(
    "cases, loss, gain", [(20, 0.05, 0), (100, 0.05, 0), (100, 0.15, 0.1), (400, 0.3, 0.02)]
)
def test_the_interval_covers_the_true_difference_19_times_in_20(cases, loss, gain):
    rng, covered = random.Random(1), 0
    for _ in range(400):
        draws = rng.choices("lgs", [loss, gain, 1 - loss - gain], k=cases)
        low, high = paired_interval(draws.count("l"), draws.count("g"), cases)
        covered += low <= gain - loss <= high
    assert covered >= 380


def test_the_number_of_cases_that_would_settle_it_does():
    needed = cases_for_verdict(0, 0, 8, 0.05)
    assert paired_interval(0, 0, needed)[0] > -0.05 >= paired_interval(0, 0, needed - 1)[0]
    assert cases_for_verdict(5, 0, 100, 0.05) is None


@pytest.mark.parametrize(
    "kept, lost, untouched, verdict",
    [(100, 0, 0, "pass"), (97, 3, 0, "inconclusive"), (85, 15, 0, "fail"), (3, 0, 197, "inconclusive")],
)
def test_the_verdict_rests_on_the_interval_and_on_cases_that_could_have_been_lost(
    kept, lost, untouched, verdict
):
    def case(right, exercised=True):
        return EvalResult(case_id="a", exercised=exercised, correct_original=True, correct_compressed=right)

    cases = [case(True)] * kept + [case(False)] * lost + [case(True, False)] * untouched
    assert conclude("a", "A", "before_after", cases).verdict == verdict
