import itertools

from headroom_probes.records.prefixes import RunningTotal, shared_start


def test_the_shared_start_ends_at_the_first_difference():
    sequences = [each for size in range(6) for each in itertools.product("ab", repeat=size)]
    for old, new in itertools.product(sequences, repeat=2):
        equal = itertools.takewhile(lambda pair: pair[0] == pair[1], zip(old, new, strict=False))
        assert shared_start(old, new) == len(list(equal))


def test_a_running_total_measures_only_what_changed():
    measured = []
    total = RunningTotal(lambda text: measured.append(text) or len(text))
    assert total.update(["a", "bb"], 0) == 3
    assert total.update(["a", "ccc", "d"], 1) == 5
    assert total.update(["a"], 1) == 1
    assert measured == ["a", "bb", "ccc", "d"]
