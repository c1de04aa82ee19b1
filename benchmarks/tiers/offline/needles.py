"""CCR Needle Retention's cases: JSON arrays of ordinary rows, with a few errors and anomalies among them."""

import json
from collections.abc import Callable
from typing import Any, NamedTuple

from headroom_probes.benchmarks.tiers.offline.case import CaseRandom, PlantedCase, timestamp
from headroom_probes.benchmarks.tiers.sources.rows import JsonRow


class _Shape(NamedTuple):
    tool: str
    row: Callable[[CaseRandom, int], JsonRow]
    error: Callable[[str], JsonRow]
    """What changes in a row that failed with this message."""
    measure: str
    """The column that gets an outlier."""
    state: str
    """The column that gets a value which no other row has, and which does not sound like an error."""


_SHAPES = (
    _Shape(
        "list_requests",
        lambda rng, i: {
            "id": 1000 + i,
            "route": f"/api/{rng.noun()}s",
            "status": 200,
            "latency_ms": rng.randint(20, 180),
            "cache": rng.choice(("hit", "miss")),
        },
        lambda message: {"status": 500, "error": message},
        "latency_ms",
        "cache",
    ),
    _Shape(
        "search_logs",
        lambda rng, i: {
            "time": timestamp(i),
            "level": "INFO",
            "service": rng.service(),
            "message": f"{rng.noun()} {rng.choice(('created', 'updated', 'read'))}",
            "bytes": rng.randint(200, 900),
        },
        lambda message: {"level": "ERROR", "message": message},
        "bytes",
        "service",
    ),
    _Shape(
        "list_pods",
        lambda rng, i: {
            "metadata": {"name": f"{rng.service()}-{rng.hex(5)}", "labels": {"tier": "backend"}},
            "phase": "Running",
            "memory_mb": rng.randint(90, 400),
            "ready": True,
        },
        lambda message: {"phase": "Failed", "ready": False, "error": message},
        "memory_mb",
        "phase",
    ),
    _Shape(
        "list_payments",
        lambda rng, i: {
            "id": rng.uuid(),
            "customer": rng.choice(("Søren Holm", "Ana Muñoz", "李明", "Priya Nair", "Zoë O'Neill")),
            "amount": rng.randint(500, 24000) / 100,
            "currency": "EUR",
            "state": "settled",
            "error": None,
        },
        lambda message: {"state": "failed", "error": message},
        "amount",
        "state",
    ),
    _Shape(
        "get_test_results",
        lambda rng, i: {
            "test": f"tests/test_{rng.service()}.py::test_{rng.noun()}_{i}",
            "outcome": "passed",
            "seconds": rng.randint(2, 400) / 1000,
        },
        lambda message: {"outcome": "failed", "message": message},
        "seconds",
        "outcome",
    ),
    _Shape(
        "query_metrics",
        lambda rng, i: {"t": 1773043200 + 60 * i, "queue_depth": rng.randint(3, 40), "source": "agent"},
        lambda message: {"queue_depth": None, "error": message},
        "queue_depth",
        "source",
    ),
    _Shape(
        "list_jobs",
        lambda rng, i: {
            "job": f"job_{rng.hex(10)}",
            "state": "done",
            "rows": rng.randint(100, 999),
            "tags": rng.sample(("nightly", "eu", "us", "batch", "export"), 2),
            "output": " ".join(f"Copied the {rng.noun()} table of {rng.service()}." for _ in range(10)),
        },
        lambda message: {"state": "error", "error": {"type": "JobError", "message": message}},
        "rows",
        "state",
    ),
)
_MESSAGES = (
    "ConnectionResetError: peer {service} closed the stream after {number} bytes",
    "TimeoutError: no reply from {service} within {number} ms",
    "permission denied for table {noun}s_{number}",
    "could not write {noun} {number}: no space left on device",
    'KeyError: "{noun}_{number}" is missing, so {service} gave up',
    "deadlock detected while updating {noun} {number}",
)
_RARE_STATES = ("quarantined", "superseded", "embargoed", "draining", "impounded")
_ROWS = (40, 75, 120, 200, 350)
_LAYOUTS: tuple[dict[str, Any], ...] = ({}, {"indent": 2}, {"separators": (",", ":")})


def needle_cases(n: int = 50, seed: int = 0) -> list[PlantedCase]:
    return [_case(index, CaseRandom(f"needles {seed} {index}")) for index in range(n)]


def _case(index: int, rng: CaseRandom) -> PlantedCase:
    # The counts of shapes, sizes and layouts share no factor, so the first 105 cases all differ in kind.
    shape = _SHAPES[index % len(_SHAPES)]
    rows = [shape.row(rng, step) for step in range(_ROWS[index % len(_ROWS)])]
    # Never the first or last few rows, which every compressor keeps.
    outlier, rare, *failed = rng.sample(rows[5:-5], rng.randint(3, 5))
    typical = outlier[shape.measure]
    outlier[shape.measure] = rng.randint(20_000, 99_999) + (0.25 if isinstance(typical, float) else 0)
    rare[shape.state] = rng.choice(_RARE_STATES)
    needles = [outlier[shape.measure], rare[shape.state]]
    for row, template in zip(failed, rng.sample(_MESSAGES, len(failed)), strict=True):
        message = template.format(service=rng.service(), noun=rng.noun(), number=rng.randint(2000, 9999))
        row.update(shape.error(message))
        needles.append(message)
    value = {"results": rows, "total": len(rows)} if index % 4 == 3 else rows
    content = json.dumps(value, ensure_ascii=False, **_LAYOUTS[index % len(_LAYOUTS)])
    written = [json.dumps(needle).removeprefix('"').removesuffix('"') for needle in needles]
    return PlantedCase(f"{shape.tool}-{index + 1}", content, written, shape.tool)
