"""Each request and each tool result is counted once."""

import pytest
from msgspec.structs import replace

from headroom_probes.analyzer import analyze
from tests.builders import analyze_records, exchange, write_recording

WHOLE, CUT, SHORTER = [("port=8080 pid=45127", sent) for sent in ("port=8080 pid=45127", "port=8080", "port")]
FIRST = exchange(CUT, time=1.0, session="a")
LATER = exchange(CUT, ("pid=77031", "pid"), id="r2", time=2.0, session="b")


@pytest.mark.parametrize(
    "files, requests",
    [
        ([[FIRST], [replace(FIRST, session="b")]], 1),
        ([[FIRST], [replace(FIRST, session="b")], [LATER]], 2),
        ([[FIRST, FIRST]], 1),
        ([[FIRST, replace(LATER, compressed=None)]] * 2, 1),
        ([[replace(FIRST, time=0.0, session=name)] for name in "ab"], 2),
        ([[FIRST], [replace(FIRST, compressor="another")]], 2),
    ],
    ids=["two names", "a fork goes on", "in one file", "one side", "no time", "two compressors"],
)
def test_import_does_not_change_the_report(cli, tmp_path, files, requests):
    for records in files:
        write_recording(tmp_path / "source", *records)
    cli("import", tmp_path / "source", "--output", tmp_path / "imported")
    fresh, cached, imported = (analyze(tmp_path / name).report for name in ("source", "source", "imported"))
    assert fresh == cached == imported and fresh.traffic.requests == requests


@pytest.mark.parametrize(
    "forms, counts",
    [
        ([WHOLE, CUT], (1, 0, 0)),
        ([CUT, WHOLE, SHORTER], (1, 0, 0)),
        ([WHOLE, None], (0, 0, 1)),
        ([None, CUT], (0, 0, 1)),
    ],
)
def test_a_result_that_was_sent_in_several_forms_is_counted_once(forms, counts):
    turns = [
        exchange(form or WHOLE, id=f"r{number}", failures={} if form else {"call_0": "it crashed"})
        for number, form in enumerate(forms)
    ]
    report = analyze_records(turns).report
    for group in (report.summary, *report.by_tool.values(), *report.by_kind.values()):
        assert (group.changed, group.untouched, group.unmeasured) == counts
    assert len(report.results) == len({CUT, SHORTER} & {*forms})
