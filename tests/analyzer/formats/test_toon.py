"""TOON as the real encoder writes it."""

import json
import random

import pytest

from headroom_probes.analyzer import diff

toon_format = pytest.importorskip("toon_format")

KEYS = [
    "size",
    "port",
    "owner",
    "max-age",
    "took ms",
    "a:b",
    "cpu",
    "state",
    "note",
    "x.y",
    'say "hi"',
    "@id",
]
STRINGS = [
    *("elm", "web-7", "a,b", "x|y", "key: value", "007", "1.32.3", "src/app/main.py", "- dash", "", "true"),
    *(
        "https://shop.example/a?b=1",
        "Error: the disk is full",
        "took 35 ms, then 4 more",
        'say "hi"',
        "a\nb 7",
    ),
]


def scalar(rng):
    numbers = [rng.randrange(10_000), round(rng.uniform(-90, 90), 2)]
    return rng.choice([*numbers, *numbers, rng.choice(STRINGS), rng.choice(STRINGS), True, None])


def record(rng, depth):
    """Makes records that all have one shape, which TOON writes as a table."""
    keys = rng.sample(KEYS, rng.randint(1, 4))
    makers = {key: record(rng, depth - 1) if depth and rng.random() < 0.25 else scalar for key in keys}
    return lambda rng: {key: make(rng) for key, make in makers.items()}


def nested(rng, depth):
    shape, count = rng.randrange(6 if depth else 4), rng.randint(2, 4)
    make = record(rng, 2)
    if shape == 0:
        return scalar(rng)
    if shape == 1:
        return [scalar(rng) for _ in range(rng.randrange(5))]
    if shape == 2:
        return [make(rng) for _ in range(count)]
    if shape == 3:
        return {key: make(rng) for key in rng.sample(["ash", "@oak/bark", "fir tree", "yew"], count)}
    if shape == 4:
        return [nested(rng, depth - 1) for _ in range(count)]
    return {key: nested(rng, depth - 1) for key in rng.sample(KEYS, count)}


def faults(data, text):
    result = diff(json.dumps(data), text)
    return [fact.text for fact in result.facts if fact.verdict != "retained"], list(result.distortions)


def round_trip(seed):
    rng = random.Random(seed)
    data = rng.choice([lambda *both: list(both), lambda a, b: {"one": a, "two": b}])(
        nested(rng, 3), nested(rng, 2)
    )
    return data, toon_format.encode(data, delimiter=rng.choice(",,|\t"), indent_size=2)


@pytest.mark.parametrize("seed", range(60))
def test_nothing_is_lost_in_toon(seed):
    assert faults(*round_trip(seed)) == ([], [])


@pytest.mark.parametrize(
    "wrap",
    [lambda a, b: [{"name": "elm", "in": a}, {"name": "oak", "in": b}], lambda a, b: {"elm": a, "oak": b}],
)
def test_values_that_change_rows_are_lost(wrap):
    swapped = toon_format.encode(wrap({"cpu": 47}, {"cpu": 31}))
    lost, distortions = faults(wrap({"cpu": 31}, {"cpu": 47}), swapped)
    assert (lost, [each.text for each in distortions]) == (["31", "47"], ["47", "31"])
