"""Info Retention's cases: tool output of six kinds, with numbers, artifacts and errors planted in it."""

import json
from collections.abc import Callable
from typing import NamedTuple

from headroom_probes.benchmarks.tiers.offline.case import CaseRandom, PlantedCase, timestamp


class _Facts(NamedTuple):
    number: str
    path: str
    url: str
    commit: str
    uuid: str
    error: str


class _Kind(NamedTuple):
    name: str
    tool: str
    ordinary: Callable[[CaseRandom, int], str]
    planted: Callable[[_Facts, int], list[str]]
    """The entries that hold the facts. A fact that none of them holds is not asked for."""
    whole: Callable[[list[str]], str] = "\n".join


def _event(step: int, **fields: object) -> str:
    return json.dumps({"time": timestamp(step), "kind": "deploy", **fields})


_KINDS = (
    _Kind(
        "log",
        "get_logs",
        lambda rng, i: f"{timestamp(i)} INFO {rng.service()} served {rng.noun()} in {rng.randint(4, 90)} ms",
        lambda facts, i: [
            f"{timestamp(i)} ERROR {facts.error}",
            f"{timestamp(i)} WARN queue is backing up: depth={facts.number}",
            f"{timestamp(i)} INFO reloaded settings from {facts.path}",
            f"{timestamp(i)} INFO started a trace, request {facts.uuid}",
        ],
    ),
    _Kind(
        "tests",
        "run_tests",
        lambda rng, i: f"tests/test_{rng.service()}.py::test_{rng.noun()}_{i} PASSED",
        lambda facts, i: [
            f"FAILED tests/test_checkout.py::test_total - {facts.error}",
            f"Coverage data written to {facts.path}",
            f"Using random seed: {facts.number}",
        ],
    ),
    _Kind(
        "build",
        "run_build",
        lambda rng, i: f"   Compiling {rng.service()}-{rng.noun()} v0.{rng.randint(1, 30)}.{i % 9}",
        lambda facts, i: [
            f"error: {facts.error}",
            f"    Updating git repository {facts.url}",
            f"    Checked out commit {facts.commit}",
            f"    Bundle size: {facts.number} bytes",
        ],
    ),
    _Kind(
        "search",
        "search_code",
        lambda rng, i: f"src/{rng.service()}/{rng.noun()}.py:{i + 3}:    limit = settings.{rng.noun()}_limit",
        lambda facts, i: [
            f"src/settings.py:{i}:upload_limit = {facts.number}",
            f"{facts.path}:{i}:limit: unlimited",
            f'src/settings.py:{i + 1}:limit_service = "{facts.url}"',
        ],
    ),
    _Kind(
        "table",
        "run_query",
        lambda rng, i: f"{i + 1},{rng.service()},{rng.noun()},{rng.randint(10, 999)},",
        lambda facts, i: [
            f"{i + 1},archive,export,{facts.number},",
            f"{i + 1},archive,backup,412,{facts.url}",
            f"{i + 1},archive,restore,87,{facts.uuid}",
        ],
        lambda lines: "\n".join(["id,service,item,count,note", *lines]),
    ),
    _Kind(
        "events",
        "list_events",
        lambda rng, i: _event(i, service=rng.service(), replicas=rng.randint(2, 9), result="ok"),
        lambda facts, i: [
            _event(i, service="archive", replicas=0, result="failed", error=facts.error),
            _event(i, service="indexer", replicas=int(facts.number), result="ok"),
            _event(i, service="router", replicas=3, result="ok", commit=facts.commit, notes=facts.url),
        ],
        lambda lines: "[\n" + ",\n".join(lines) + "\n]",
    ),
)
_ERRORS = (
    "ConnectionRefusedError: the {noun} store refused the connection",
    "ValueError: the {noun} total cannot be negative",
    "PermissionError: {service} may not open the {noun} archive",
    "RuntimeError: the {service} pool is exhausted",
)
_LINES = (60, 110, 180, 260, 400)


def planted_cases(n: int = 30, seed: int = 0) -> list[PlantedCase]:
    return [_case(index, CaseRandom(f"planted {seed} {index}")) for index in range(n)]


def _case(index: int, rng: CaseRandom) -> PlantedCase:
    kind, length = _KINDS[index % len(_KINDS)], _LINES[index % len(_LINES)]
    facts = _Facts(
        number=str(rng.randint(10_000, 99_999)),
        path=f"/srv/{rng.service()}/releases/{rng.noun()}-overrides.yaml",
        url=f"https://{rng.service()}.example.com/v2/{rng.noun()}s/{rng.hex(6)}",
        commit=rng.hex(40),
        uuid=rng.uuid(),
        error=rng.choice(_ERRORS).format(noun=rng.noun(), service=rng.service()),
    )
    lines = [kind.ordinary(rng, step) for step in range(length)]
    count = len(kind.planted(facts, 0))
    # Never the first or last few lines, which every compressor keeps.
    for which, place in enumerate(rng.sample(range(5, length - 5), count)):
        lines[place] = kind.planted(facts, place)[which]
    content = kind.whole(lines)
    planted = "\n".join(kind.planted(facts, 0))
    return PlantedCase(
        f"{kind.name}-{index + 1}", content, [fact for fact in facts if fact in planted], kind.tool
    )
