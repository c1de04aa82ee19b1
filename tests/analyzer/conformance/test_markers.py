"""A marker makes recoverable only what it covers, and only if it can lead there."""

import hashlib
import json

import pytest
from msgspec.structs import replace

from headroom_probes.records import Lookup, Tool
from tests.analyzer.conformance.cases import Case, each_of, unlabelled
from tests.builders import analyze_records, exchange


def handle(text, length=12):
    return hashlib.sha256(unlabelled(text).encode()).hexdigest()[:length]


def marker(text):
    return f"[3 lines compressed to 1. Retrieve more: hash={handle(text, 24)}]"


def offloaded(items, count):
    whole = json.dumps(items, separators=(",", ":"))
    return f"… {count} more items <<ccr:{handle(whole)} {count}_items_offloaded>>"


CELLAR = "casks=«+214»\nbottles=«?8830»\ncorks=«?9150»"
BARE = CELLAR.replace("?", "-")
LOG = "«!+ERROR vat two is leaking»\nINFO pressed litres=«?640»\n«!?ERROR vat five is too warm»"
NOTE = "the tasting took «?95» minutes\nand ended late"
LABELS = ["art/red.png", "art/white.png", "art/rose.png"]

COVERED = {
    "the whole result": Case(CELLAR, f"casks=214\n{marker(CELLAR)}"),
    "another compressor's marker": Case(CELLAR, "casks=214\n[+2 hidden: rtk recall 5be01c7a]"),
    "a notice with no way back": Case(BARE, "casks=214\n[2 lines omitted]"),
    "a marker that the original had": Case(f"{BARE}\n{marker('older')}", f"casks=214\n{marker('older')}"),
    "a log": Case(LOG, f"ERROR vat two is leaking\n[2 lines omitted: 1 ERROR, 1 INFO]\n{marker(LOG)}"),
    "one array of numbers": Case(
        '{"reds": [«+310», «?455», «?287»], "whites": [«+612», «-748»]}',
        json.dumps({"reds": [310, offloaded([310, 455, 287], 2)], "whites": [612]}, ensure_ascii=False),
    ),
    "an array of paths": Case(
        '["«+art/red.png»", "«?art/white.png»", "«?art/rose.png»"]',
        json.dumps([LABELS[0], offloaded(LABELS, 2)]),
    ),
    "one cell": Case(
        json.dumps({"note": NOTE, "guests": "«-46»"}, ensure_ascii=False),
        json.dumps({"note": f"<<ccr:{handle(NOTE)},string,42B>>"}),
    ),
    "a false value beside a marker": Case(
        CELLAR, f"casks=214\nbottles=8800\n{marker(CELLAR)}", altered=("8800",)
    ),
}

TEXT = unlabelled(CELLAR)
MARKED = exchange((TEXT, f"casks=214\n{marker(TEXT)}"))
POINTER = "[↑3L same as msg 2: 'casks=214']"
REASONS = {
    "retained verbatim": [exchange((TEXT, "corks=9150"))],
    "retained reformatted": [exchange((TEXT, '{"corks": 9150.0}'))],
    "retained referenced": [exchange((TEXT, TEXT), (TEXT, POINTER))],
    "recoverable verified": [MARKED, Lookup(handle(TEXT, 24), TEXT)],
    "recoverable claimed": [MARKED],
    "lost dropped": [exchange((TEXT, "casks=214"))],
    "lost altered": [exchange((TEXT, TEXT.replace("9150", "9100")))],
    "lost dangling": [MARKED, Lookup(handle(TEXT, 24), None)],
    "lost no_tool": [replace(MARKED, compressed=replace(MARKED.compressed, tools=(Tool("bash", "{}"),)))],
}
ELSEWHERE = {
    "a marker in another result": exchange(("pips=7", marker("pips=7")), (TEXT, "casks=214")),
    "the value in another result": exchange((TEXT, TEXT), (TEXT, "casks=214")),
    "a pointer to a result that lost it too": exchange((TEXT, "casks=214"), (TEXT, POINTER)),
}


def fate_of_the_corks(records):
    last = max(analyze_records(records, facts="all").report.results, key=lambda result: result.tool_call_id)
    [fact] = [fact for fact in last.facts if fact.text == "9150"]
    return f"{fact.verdict} {fact.reason}"


@each_of(COVERED)
def test_only_what_a_new_marker_covers_is_recoverable(case):
    case.check()


@pytest.mark.parametrize("expected", REASONS)
def test_each_verdict_has_its_reason(expected):
    assert fate_of_the_corks(REASONS[expected]) == expected


@pytest.mark.parametrize("name", ELSEWHERE)
def test_a_fact_is_judged_against_its_own_result(name):
    assert fate_of_the_corks([ELSEWHERE[name]]) == "lost dropped"
