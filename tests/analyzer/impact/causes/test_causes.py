import json
import re

import pytest

from headroom_probes.analyzer import analyze
from headroom_probes.analyzer.render.scope import Scope
from headroom_probes.analyzer.render.summary import summary
from tests.builders import analyze_records, exchange, write_recording
from tests.views import KEY, SERVICE, everyday, replies_with

WORDS = ["alpha", "bravo", "cedar", "delta", "ember", "fjord", "grove", "haven"]
LOG = "\n".join(
    f"  {word} peer=10.42.0.{131 + n}:9090 load={n}.3751 drift=-{n + 12} did not open /srv/{word}/Main.cfg"
    f" for café {word}_{word}_reader"
    for n, word in enumerate(WORDS)
)
BUILD = "compiling 14 files\nerror: no symbol run in /src/cli.c\nlinked 3\nerror: exit code 2\n4 steps"
RECORDS = [
    {"name": word, "port": 8000 + n, "restarts": 0, "zone": f"eu-{word}"} for n, word in enumerate(WORDS)
]


def causes(original, compressed):
    return analyze_records([exchange((original, compressed))]).report.causes


def lines(text, keep):
    return "\n".join(keep(text.split("\n")))


def without(key):
    return [{name: value for name, value in record.items() if name != key} for record in RECORDS]


FAULTS = [
    ("IP address cut short", LOG, re.sub(r"(\.0\.1)\d\d", r"\1", LOG)),
    ("Number rounded", LOG, LOG.replace(".3751", ".4")),
    ("Minus sign dropped", LOG, LOG.replace("=-", "=")),
    ("Negation dropped", LOG, LOG.replace("not ", "")),
    ("Path shortened", LOG, re.sub(r"/srv/\w+/", "", LOG)),
    ("Letter case changed", LOG, LOG.lower()),
    ("Characters outside ASCII dropped", LOG, LOG.replace("é", "")),
    ("Long line cut short", LOG, lines(LOG, lambda each: (line[:70] for line in each))),
    ("Long line cut short", LOG, lines(LOG, lambda each: (line[:72] + "…" for line in each))),
    ("End of the text cut off", LOG, LOG[:130] + "\n[truncated]"),
    ("Start of the text cut off", LOG, lines(LOG, lambda each: each[-2:])),
    ("Middle of the text cut out", LOG, f"{LOG[:125]}\n...\n{LOG[-150:]}"),
    ("Lines dropped here and there", LOG, lines(LOG, lambda each: each[::2])),
    ("Whole text removed or replaced", LOG, "[cleared]"),
    ("Error lines dropped", BUILD, lines(BUILD, lambda each: each[::2])),
    (
        "Lines dropped as repeats, though their numbers differ",
        "took 31 s\ntook 47 s\nall 9 ran",
        "took 31 s\nall 9 ran",
    ),
    *(
        (description, json.dumps(RECORDS, indent=indent), json.dumps(kept))
        for indent in (None, 2)
        for description, kept in [
            ("Array items dropped", RECORDS[:2]),
            ("Fields dropped", without("port")),
            ("Null, false or zero fields dropped", without("restarts")),
        ]
    ),
]


@pytest.mark.parametrize(("description", "original", "compressed"), FAULTS, ids=[row[0] for row in FAULTS])
def test_one_fault_is_one_cause(description, original, compressed):
    assert [cause.description for cause in causes(original, compressed)] == [description]


def test_a_port_after_an_address_is_not_a_time():
    assert causes("up 10.244.0.11:9090", "up 10.244.0.1:9090")[0].description == "IP address cut short"


def test_a_changed_value_counts_once_and_is_the_example():
    [cause] = causes("host 10.42.0.133 is up", "host 10.42.0.1 is up")
    assert (cause.count, cause.lost, cause.distortions) == (1, 1, 1)
    assert (cause.before, cause.after) == ("10.42.0.133", "10.42.0.1")


def test_every_loss_and_distortion_has_one_cause_and_a_false_success_leads():
    report = analyze_records([*everyday(), exchange((LOG, LOG.lower()[:300]), id="r5")]).report
    assert sum(cause.lost for cause in report.causes) == report.summary.full_tally.lost
    assert sum(cause.distortions for cause in report.causes) == report.summary.distortions
    assert report.causes[0].description == "Failure shown as success"


def test_a_needed_fact_outweighs_more_numerous_losses():
    used = {"mode": "replay", "reply": replies_with("kill 45127"), "session": "a"}
    short = exchange((SERVICE, SERVICE.replace("pid=45127\n", "")), **used)
    long = exchange((LOG, LOG[:110]), id="r2", session="b")
    first, second = analyze_records([long, short]).report.causes
    assert (first.needed, second.needed) == (1, 0)
    assert first.count < second.count


def test_a_filter_is_one_cause_whether_it_took_one_line_or_several_and_named_its_transform_or_not():
    one, several = (lines(LOG, keep) for keep in (lambda each: each[:3] + each[4:], lambda each: each[::2]))
    named = exchange((LOG, one), result_transforms={"call_0": "filter"})
    [cause] = analyze_records([named, exchange((LOG, several), id="r2", session="b")]).report.causes
    assert (cause.results, cause.transform) == (2, "filter")


def test_a_dropped_value_is_shown_on_its_line():
    assert causes("port=80\nworker pid=412 up", "port=80")[0].before == "worker pid=412 up"


def test_compressors_are_not_added_up():
    runs = [exchange((LOG, ""), id=name, compressor=name) for name in ("one", "other")]
    assert [cause.compressor for cause in analyze_records(runs).report.causes] == ["one", "other"]


def test_causes_depend_on_neither_the_listed_facts_nor_the_workers(tmp_path):
    write_recording(tmp_path, *everyday())
    listed = analyze(tmp_path, facts="all", jobs=1, cache=False).report.causes
    assert listed
    assert analyze(tmp_path, facts="none", jobs=2, cache=False).report.causes == listed


def test_a_shared_example_is_masked():
    analysis = analyze_records([exchange((f"api_key={KEY}\nport=80", f"api_key={KEY[:-4]}\nport=80"))])
    assert KEY in analysis.report.causes[0].before
    assert "#### 1 cause" in (text := summary(analysis, Scope()))
    assert KEY[8:20] not in text
