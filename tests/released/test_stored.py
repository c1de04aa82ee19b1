"""What users stored with release 0.1.0 opens whole. That release wrote stored/: never rewrite it.

demo.hrp         demo --output DIR
report-1.json    analyze demo.hrp --json-output
results-1.json   benchmark --dataset cases.jsonl --compressor truncate -o DIR, with a scripted model
"""

import json
from pathlib import Path

import msgspec

from headroom_probes.analyzer import Report
from headroom_probes.records import Exchange, Gap, read

STORED = Path(__file__).with_name("stored")
RECORDING, REPORT, RESULTS = STORED / "demo.hrp", STORED / "report-1.json", STORED / "results-1.json"


def leaves(value, path=()):
    """Every plain value in a JSON document, with the keys and indexes that lead to it."""
    if isinstance(value, dict | list):
        for key, each in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(each, (*path, key))
    else:
        yield path, value


def shape(document):
    """Each key with its type, whichever item of a list has it."""
    return {
        (".".join(key if isinstance(key, str) else "[]" for key in path), type(value).__name__)
        for path, value in leaves(document)
    }


def test_a_stored_report_decodes_with_every_value():
    report = msgspec.json.decode(REPORT.read_bytes(), type=Report)
    again = json.loads(msgspec.json.encode(report))
    assert set(leaves(json.loads(REPORT.read_bytes()))) - set(leaves(again)) == set()


def test_the_report_on_the_same_recording_has_every_stored_key_with_its_type(cli):
    today = json.loads(cli("analyze", RECORDING, "--json-output").stdout)
    assert shape(json.loads(REPORT.read_bytes())) - shape(today) == set()


def test_a_stored_recording_is_read_whole():
    records = list(read(RECORDING))
    assert [record for record in records if isinstance(record, Gap)] == []
    exchanges = [record for record in records if isinstance(record, Exchange)]
    events = json.loads(REPORT.read_bytes())["events"]
    assert [each.id for each in exchanges] == [event["request_id"] for event in events]
    for each in exchanges:
        assert each.reply.text or each.reply.calls
        assert all(message.text or message.calls for message in each.original.messages)
        assert len(each.compressed.messages) == len(each.original.messages)


def test_stored_benchmark_results_are_printed_and_saved_again_with_every_value(cli, tmp_path):
    outcome = cli("report", "-i", RESULTS, "-o", tmp_path)
    stored = json.loads(RESULTS.read_bytes())
    assert outcome.exit_code == 0
    assert stored["benchmarks"][0]["title"] in outcome.stdout
    again = json.loads((tmp_path / "results.json").read_bytes())
    assert set(leaves(stored)) - set(leaves(again)) == set()
