"""The built-in cases: ten kinds of tool output, made from a seed so that any number can be had.

The answer stands at a random place among rows that look like it. Some questions are about the one row that
is wrong, which compressors try to keep, and others about an ordinary row, which they tend to drop.
"""

import json
import random
from collections.abc import Callable
from typing import NamedTuple

from headroom_probes.benchmarks.tiers.cases import EvalCase

_SERVICES = ["auth", "billing", "cart", "catalog", "gateway", "ledger", "mailer", "orders", "search", "stock"]
_THINGS = [
    "coupon",
    "cursor",
    "invoice",
    "payment",
    "profile",
    "refund",
    "session",
    "shipment",
    "token",
    "webhook",
]
_ACTIONS = ["cancel", "create", "export", "load", "merge", "parse", "renew", "retry", "sync", "validate"]
_GIVEN = ["Amara", "Bao", "Carmen", "Dmitri", "Esra", "Farid", "Greta", "Hana", "Idris", "Jonas"]
_FAMILY = ["Abara", "Berg", "Costa", "Dang", "Eze", "Fischer", "Gupta", "Haddad", "Ito", "Jensen"]


class _Output(NamedTuple):
    tool: str
    text: str
    question: str
    answer: object


def tool_outputs(n: int, seed: int = 0) -> list[EvalCase]:
    cases = []
    for index in range(n):
        round_, kind = divmod(index, len(_KINDS))
        make = _KINDS[kind]
        output = make(random.Random(f"{seed}/{index}"))
        name = f"{make.__name__.lstrip('_')}-{round_ + 1}"
        cases.append(EvalCase(name, output.text, output.question, str(output.answer), {"tool": output.tool}))
    return cases


def _pairs(rng: random.Random, first: list[str], second: list[str], count: int, between: str) -> list[str]:
    return rng.sample([f"{a}{between}{b}" for a in first for b in second], count)


def _hex(rng: random.Random, digits: int) -> str:
    return f"{rng.getrandbits(4 * digits):0{digits}x}"


def _fleet(rng: random.Random) -> _Output:
    hosts = [
        {
            "host": name,
            "status": "healthy",
            "cpu_percent": round(rng.uniform(8, 60), 1),
            "memory_mb": rng.randrange(900, 7000),
        }
        for name in _pairs(rng, _SERVICES, list("123456"), 30, "-")
    ]
    sick = rng.choice(hosts)
    sick.update(status="error", cpu_percent=round(rng.uniform(96, 99.9), 1))
    return _Output("list_hosts", json.dumps(hosts), "Which host has the status error?", sick["host"])


def _orders(rng: random.Random) -> _Output:
    orders = [
        {
            "id": f"ORD-{number}",
            "customer": name,
            "state": rng.choice(["paid", "packed", "shipped"]),
            "total": rng.randrange(1000, 99999) / 100,
        }
        for number, name in zip(
            sorted(rng.sample(range(40000, 49999), 28)), _pairs(rng, _GIVEN, _FAMILY, 28, " "), strict=True
        )
    ]
    asked = rng.choice(orders)
    text = json.dumps({"page": 1, "has_more": False, "orders": orders})
    return _Output("search_orders", text, f"What is the total of order {asked['id']}?", asked["total"])


def _service_log(rng: random.Random) -> _Output:
    requests = [f"req_{_hex(rng, 6)}" for _ in range(30)]
    failed, lines = rng.choice(requests), []
    for second, request in enumerate(requests):
        route = f"POST /v2/{rng.choice(_THINGS)}s"
        outcome = f"INFO {request} {route} 200 in {rng.randrange(9, 240)}ms"
        if request == failed:
            outcome = f"ERROR {request} {route} 504 upstream timed out"
        lines.append(f"2026-03-14T09:41:{2 * second:02}Z {outcome}")
    return _Output("fetch_logs", "\n".join(lines), "What is the id of the request that timed out?", failed)


def _test_run(rng: random.Random) -> _Output:
    names = _pairs(rng, _ACTIONS, _THINGS, 36, "_")
    failed, expected = rng.choice(names), rng.randrange(1000, 9000)
    actual = expected + rng.randrange(11, 99)
    lines = ["collected 36 items", ""]
    lines += [f"tests/test_api.py::test_{name} {'FAILED' if name == failed else 'PASSED'}" for name in names]
    lines += [
        "=========== FAILURES ===========",
        f"______ test_{failed} ______",
        f">       assert result.amount_cents == {expected}",
        f"E       assert {actual} == {expected}",
        f"tests/test_api.py:{rng.randrange(20, 400)}: AssertionError",
        f"===== 1 failed, 35 passed in {rng.uniform(1, 9):.2f}s =====",
    ]
    return _Output("run_tests", "\n".join(lines), "What was amount_cents in the test that failed?", actual)


def _code_search(rng: random.Random) -> _Output:
    names = _pairs(rng, _ACTIONS, _THINGS, 32, "_")
    numbers = dict(zip(names, rng.sample(range(100, 900), 32), strict=True))
    hits = sorted((rng.choice(_SERVICES), numbers[name], name) for name in names)
    text = "\n".join(f"src/{folder}/views.py:{line}:def {name}(request):" for folder, line, name in hits)
    asked = rng.choice(names)
    return _Output("search_code", text, f"At which line number is {asked} defined?", numbers[asked])


def _query_rows(rng: random.Random) -> _Output:
    names = _pairs(rng, _GIVEN, _FAMILY, 30, " ")
    accounts = dict(zip(names, rng.sample(range(100000, 999999), 30), strict=True))
    lines = [" account | owner          | plan  | seats", "---------+----------------+-------+------"]
    lines += [
        f" {account:7} | {name:14} | {rng.choice(['free', 'team', 'scale']):5} | {rng.randrange(1, 90):5}"
        for name, account in accounts.items()
    ]
    asked = rng.choice(names)
    text = "\n".join([*lines, "(30 rows)"])
    return _Output("run_sql", text, f"What is the account number of {asked}?", accounts[asked])


def _pods(rng: random.Random) -> _Output:
    pods = [f"{rng.choice(_SERVICES)}-{_hex(rng, 8)}" for _ in range(26)]
    crashing = rng.choice(pods)
    lines = [f"{'NAME':20}READY   {'STATUS':19}RESTARTS   AGE"]
    for pod in sorted(pods):
        ready, status, restarts = (
            ("0/1", "CrashLoopBackOff", 17) if pod == crashing else ("1/1", "Running", 0)
        )
        lines.append(f"{pod:20}{ready:8}{status:19}{restarts:<11}{rng.randrange(2, 40)}d")
    return _Output("kubectl", "\n".join(lines), "Which pod is in CrashLoopBackOff?", crashing)


def _git_log(rng: random.Random) -> _Output:
    subjects = [subject.capitalize() for subject in _pairs(rng, _ACTIONS, _THINGS, 12, " each ")]
    authors = dict(zip(subjects, _pairs(rng, _GIVEN, _FAMILY, 12, " "), strict=True))
    text = "\n".join(
        f"commit {_hex(rng, 40)}\nAuthor: {author}\nDate:   2026-02-{27 - age:02}\n\n    {subject}\n"
        for age, (subject, author) in enumerate(authors.items())
    )
    asked = rng.choice(subjects)
    return _Output("git_log", text, f'Who is the author of the commit "{asked}"?', authors[asked])


def _config(rng: random.Random) -> _Output:
    timeouts = dict(zip(rng.sample(_SERVICES, 10), rng.sample(range(1050, 9950, 50), 10), strict=True))
    text = "services:\n" + "".join(
        f"  {name}:\n    image: {name}:2.{rng.randrange(20)}.{rng.randrange(10)}\n"
        f"    replicas: {rng.randrange(2, 9)}\n    timeout_ms: {timeout}\n"
        f"    health_check: /{name}/ready\n    log_level: {rng.choice(['debug', 'info'])}\n"
        for name, timeout in timeouts.items()
    )
    asked = rng.choice(list(timeouts))
    return _Output("get_config", text, f"What is timeout_ms for the {asked} service?", timeouts[asked])


def _issues(rng: random.Random) -> _Output:
    issues = [
        {
            "number": number,
            "title": f"Cannot {subject} after the upgrade",
            "assignee": {"login": login.lower()},
            "labels": rng.sample(["bug", "regression", "backend", "triage"], 2),
        }
        for number, subject, login in zip(
            rng.sample(range(2000, 5000), 16),
            _pairs(rng, _ACTIONS, _THINGS, 16, " the "),
            _pairs(rng, _GIVEN, _FAMILY, 16, ""),
            strict=True,
        )
    ]
    asked = rng.choice(issues)
    text = json.dumps({"total_count": 16, "items": issues})
    return _Output(
        "search_issues", text, f'What is the number of the issue "{asked["title"]}"?', asked["number"]
    )


_KINDS: tuple[Callable[[random.Random], _Output], ...] = (
    _fleet,
    _orders,
    _service_log,
    _test_run,
    _code_search,
    _query_rows,
    _pods,
    _git_log,
    _config,
    _issues,
)
