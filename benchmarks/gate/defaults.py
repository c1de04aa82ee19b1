"""The default floors, and the default fixtures: synthetic, and the same on every machine."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from pathlib import Path

from headroom_probes.analyzer.checks.policy import load_floors
from headroom_probes.benchmarks.gate.cases import CompressionCase, CompressionFixtures

_PEOPLE = ("Okafor", "Lindqvist", "Moreau", "Tanaka", "Haddad", "Novak", "Castillo", "Brennan", "Iyer")
_CITIES = ("Lisbon", "Nairobi", "Osaka", "Quito", "Tallinn", "Hobart", "Bergen", "Accra", "Denver")
_THINGS = ("invoice", "ledger", "parcel", "ticket", "roster", "voucher", "permit", "quota", "manifest")
_VERBS = ("fetch", "store", "audit", "merge")
_FILLER = (
    "The team met on the following morning to go over what had been learned.",
    "Nobody on the call could recall a change that would explain it.",
    "Traffic stayed within its usual range for the rest of the week.",
    "A fuller account will be given at the next quarterly meeting.",
    "Support staff kept customers informed while the work went on.",
    "The runbook was followed as written, and proved to be mostly current.",
)

type _Asked = tuple[str, str, str, object]
"""An id, the content, a question and its answer. Ids that end in `-detail` need a retrieval."""


def _number(seed: str, low: int, high: int) -> int:
    # Not `random`, whose sequences may change between versions of Python.
    return low + int.from_bytes(hashlib.sha256(seed.encode()).digest()[:8]) % (high - low)


def _one_of(seed: str, choices: Sequence[str]) -> str:
    return choices[_number(seed, 0, len(choices))]


def _hex(seed: str, digits: int) -> str:
    return hashlib.sha256(seed.encode()).hexdigest()[:digits]


def _json() -> Iterator[_Asked]:
    orders = [
        {
            "order": f"ORD-{7100 + n}",
            "customer": _one_of(f"customer{n}", _PEOPLE),
            "total": _number(f"total{n}", 1000, 99000) / 100,
            "tracking": _hex(f"tracking{n}", 12),
            "status": "card declined with error 4402" if n == 47 else "shipped",
        }
        for n in range(120)
    ]
    text = json.dumps({"orders": orders, "next_cursor": _hex("cursor", 16)})
    yield "cursor", text, "What is the next_cursor?", _hex("cursor", 16)
    yield "first-order", text, "Who is the customer of ORD-7100?", orders[0]["customer"]
    yield "last-order", text, "What is the total of ORD-7219?", orders[-1]["total"]
    yield "declined-order", text, "Which order was declined?", "ORD-7147"
    yield "tracking-detail", text, "What is the tracking of ORD-7171?", orders[71]["tracking"]
    yield "total-detail", text, "What is the total of ORD-7188?", orders[88]["total"]
    memory = [_number(f"memory{n}", 300, 9000) for n in range(70)]
    pods = [
        {
            "pod": f"api-{_hex(f'pod{n}', 6)}",
            "node": {"name": f"node-{n % 9}", "zone": _one_of(f"zone{n}", _CITIES).lower()},
            "usage": {"memory_mb": memory[n], "restarts": 14 if n == 33 else 0},
            "state": "failed: OOMKilled" if n == 33 else "running",
        }
        for n in range(70)
    ]
    text = json.dumps({"cluster": "staging-4", "pods": pods}, indent=2)
    yield "cluster", text, "Which cluster is this?", "staging-4"
    yield "killed-pod", text, "Which pod was OOMKilled?", pods[33]["pod"]
    yield "nested-value", text, f"How much memory does {pods[2]['pod']} have?", memory[2]
    yield "nested-detail", text, f"How much memory does {pods[52]['pod']} have?", memory[52]


def _tabular() -> Iterator[_Asked]:
    stock = [
        (f"SKU-{3000 + n}", _one_of(f"depot{n}", _CITIES), _number(f"units{n}", 100, 9000), f"{price:.2f}")
        for n in range(160)
        for price in [_number(f"price{n}", 100, 50000) / 100]
    ]
    text = "\n".join(",".join(map(str, row)) for row in [("sku", "depot", "units", "price"), *stock])
    yield "first-row", text, "How many units of SKU-3000 are there?", stock[0][2]
    yield "early-row", text, "Which depot has SKU-3006?", stock[6][1]
    yield "last-row", text, "What is the price of SKU-3159?", stock[-1][3]
    yield "price-detail", text, "What is the price of SKU-3077?", stock[77][3]
    yield "units-detail", text, "How many units of SKU-3094 are there?", stock[94][2]
    jobs = [
        (f"job-{400 + n}", _one_of(f"owner{n}", _PEOPLE), _number(f"seconds{n}", 100, 4000), result)
        for n in range(110)
        for result in ["failed" if n == 58 else "passed"]
    ]
    rows = [("JOB", "OWNER", "SECONDS", "RESULT"), *jobs]
    text = "\n".join("{:<10}{:<12}{:<10}{}".format(*row) for row in rows)
    yield "failed-job", text, "Which job failed?", "job-458"
    yield "failed-owner", text, "Who is the owner of the job that failed?", jobs[58][1]
    yield "aligned-first", text, "How many seconds for job-401?", jobs[1][2]
    yield "aligned-last", text, "How many seconds for job-508?", jobs[108][2]
    yield "aligned-detail", text, "How many seconds for job-449?", jobs[49][2]


def _code() -> Iterator[_Asked]:
    names = [f"{verb}_{thing}" for thing in _THINGS for verb in _VERBS]
    timeouts = {name: _number(f"timeout{name}", 110, 990) for name in names}
    text = 'import httpx\n\nBASE_URL = "https://billing.example/v3"\nMAX_RETRIES = 7\n' + "".join(
        f"\n\ndef {name}(client, {name.partition('_')[2]}_id):\n"
        f'    path = BASE_URL + "/{name.replace("_", "/")}"\n'
        f"    timeout = {timeouts[name]}\n"
        "    response = client.post(path, timeout=timeout)\n"
        "    response.raise_for_status()\n"
        "    return response.json()\n"
        for name in names
    )
    yield "constant", text, "What is MAX_RETRIES?", 7
    yield "url", text, "What is BASE_URL?", "https://billing.example/v3"
    yield "signature", text, "What arguments does audit_roster take?", "roster_id"
    yield "first-body", text, "What is the timeout in fetch_invoice?", timeouts["fetch_invoice"]
    yield "timeout-detail", text, "What is the timeout in merge_ticket?", timeouts["merge_ticket"]
    yield "path-detail", text, "What is the path in store_voucher?", "/store/voucher"
    names = [f"{verb}{thing.title()}" for thing in _THINGS for verb in _VERBS]
    limits = {name: _number(f"limit{name}", 1100, 9900) for name in names}
    text = 'import { pool } from "./db/pool";\n\nexport const PAGE_SIZE = 250;\n' + "".join(
        f"\nexport async function {name}(key: string): Promise<{name[5:]}Row[]> {{\n"
        f"  let limit = {limits[name]};\n"
        f'  let rows = await pool.query("{name[:5]}", [key, limit]);\n'
        "  rows = rows.filter((row) => row.visible);\n"
        "  rows.sort((left, right) => left.rank - right.rank);\n"
        "  return rows.slice(0, limit);\n"
        "}\n"
        for name in names
    )
    yield "import", text, "Where is pool imported from?", "./db/pool"
    yield "export", text, "What is PAGE_SIZE?", 250
    yield "return-type", text, "What type does storePermit resolve to?", "PermitRow[]"
    yield "limit-detail", text, "What is the limit in auditRoster?", limits["auditRoster"]


def _prose() -> Iterator[_Asked]:
    def filler(seed: str) -> str:
        start = _number(seed, 0, len(_FILLER))
        return " ".join((_FILLER * 2)[start : start + 3])

    minutes = {city: _number(f"minutes{city}", 110, 480) for city in _CITIES}
    refunds = {city: _number(f"refunds{city}", 1200, 9800) for city in _CITIES}
    text = "\n\n".join(
        [
            "The root cause of the outage was an expired certificate on the payment gateway.",
            *(
                f"In {city} the outage lasted {minutes[city]} minutes. {filler(city)} "
                f"Refunds in {city} came to {refunds[city]} euros. {filler(city * 2)}"
                for city in _CITIES
            ),
            "The deadline for the remaining repairs is 14 March.",
        ]
    )
    yield "cause", text, "What was the root cause of the outage?", "expired certificate"
    yield "deadline", text, "What is the deadline for the repairs?", "14 March"
    yield "duration", text, "How long did the outage last in Tallinn?", f"{minutes['Tallinn']} minutes"
    yield "refund-detail", text, "How much were the refunds in Quito?", f"{refunds['Quito']} euros"
    yield "second-refund-detail", text, "How much were the refunds in Hobart?", f"{refunds['Hobart']} euros"
    days = {thing: _number(f"days{thing}", 100, 900) for thing in _THINGS}
    owners = dict(zip(_THINGS, _PEOPLE, strict=True))
    text = "\n\n".join(
        [
            "This policy applies to every office, and takes effect on 1 July.",
            *(
                f"Each {thing} is kept for {days[thing]} days. {filler(thing)} "
                f"Only {owners[thing]} may approve the deletion of a {thing}. {filler(thing * 2)}"
                for thing in _THINGS
            ),
            "Questions about exceptions go to records@example.com, which is read daily.",
        ]
    )
    yield "start-date", text, "When does the policy take effect?", "1 July"
    yield "contact", text, "Where do questions about exceptions go?", "records@example.com"
    yield "retention", text, "How long is a voucher kept?", f"{days['voucher']} days"
    yield "last-retention", text, "How long is a manifest kept?", f"{days['manifest']} days"
    yield "approver-detail", text, "Who may approve the deletion of a roster?", owners["roster"]


def _unknown() -> Iterator[_Asked]:
    offsets = [_number(f"offset{n}", 10000, 99999) for n in range(130)]
    lines = [f"blk{n:03} @{offsets[n]} crc={_hex(f'crc{n}', 8)} ~ok" for n in range(130)]
    lines[61] = f"blk061 @{offsets[61]} crc={_hex('crc61', 8)} ~error/torn-write"
    text = "\n".join(["volume=vault-7 rev=212", *lines, "sealed-by=keeper-09"])
    yield "opening", text, "What is the volume?", "vault-7"
    yield "closing", text, "Who sealed it?", "keeper-09"
    yield "torn-block", text, "Which blk has a torn-write?", "blk061"
    yield "early-block", text, "What is the crc of blk004?", _hex("crc4", 8)
    yield "checksum-detail", text, "What is the crc of blk072?", _hex("crc72", 8)
    yield "offset-detail", text, "Where is blk055?", offsets[55]
    values = {
        f"{thing}.{verb}.{limit}": _number(f"{thing}{verb}{limit}", 1000, 65000)
        for thing in _THINGS
        for verb in _VERBS
        for limit in ("soft", "hard", "burst")
    }
    text = "\n".join(f"{key}->{value}" for key, value in values.items())
    for id, key in (
        ("first-setting", "invoice.fetch.soft"),
        ("early-setting", "invoice.audit.hard"),
        ("last-setting", "manifest.merge.burst"),
        ("setting-detail", "roster.store.hard"),
    ):
        yield id, text, f"What is {key}?", values[key]


_KINDS = {"json": _json, "tabular": _tabular, "code": _code, "prose": _prose, "unknown": _unknown}

DEFAULT_FIXTURES = CompressionFixtures(
    "default",
    "1",
    tuple(
        CompressionCase(f"{kind}-{id}", kind, content, question, str(expected), id.endswith("-detail"))
        for kind, cases in _KINDS.items()
        for id, content, question, expected in cases()
    ),
)
DEFAULT_FLOORS = load_floors(Path(__file__).with_name("floors.toml"))
