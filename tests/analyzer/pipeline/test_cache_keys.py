"""A cached answer is never given for a different question. Each test changes one thing between two runs."""

import hashlib
import os
import sys
from types import SimpleNamespace

import pytest
from msgspec.structs import replace

from headroom_probes.analyzer import Config, Selection, analyze, load_config
from headroom_probes.records import Lookup, Reply, Tool
from tests.builders import exchange, headroom_line, write_recording

ORIGINAL = "depth=4172\nwidth=5283\nheight=6394"
SHORT = "depth=4172"
HANDLE = hashlib.sha256(ORIGINAL.encode()).hexdigest()[:24]
PLAIN = exchange((ORIGINAL, SHORT))
MARKED = exchange((ORIGINAL, f"{SHORT}\n[3 lines compressed to 1. Retrieve more: hash={HANDLE}]"))
BLANK_MEGABYTE = " " * 2**20 + "\n"

# A file of more than 16 MB is read in stretches, which have keys of their own.
each_size = pytest.mark.parametrize("padding", [0, 17], ids=["small file", "large file"])


def offering(tool):
    return replace(MARKED, compressed=replace(MARKED.compressed, tools=(Tool(tool, "{}"),)))


def flagged(is_error):
    record = exchange(("the quota is used up", ""))
    *earlier, result = record.original.messages
    messages = (*earlier, replace(result, is_error=is_error))
    return replace(record, original=replace(record.original, messages=messages))


def pointing_at(earlier):
    return exchange((earlier, earlier), (ORIGINAL, "[↑3L same as msg 2: 'depth=4172']"))


def using(value):
    return replace(PLAIN, mode="shadow", reply=Reply(f"It is {value}."))


def verdicts(report):
    facts = [(fact.kind, fact.text, fact.reason) for result in report.results for fact in result.facts]
    return facts, [(fact.text, fact.verdict) for fact in report.needed_facts]


RECORDINGS = {
    "original text": ([PLAIN], [exchange((ORIGINAL + "\nmass=7405", SHORT))]),
    "compressed text": ([PLAIN], [exchange((ORIGINAL, "width=5283"))]),
    "error flag": ([flagged(False)], [flagged(True)]),
    "message pointed at": ([pointing_at(ORIGINAL)], [pointing_at(SHORT)]),
    "tools offered": ([offering("headroom_retrieve")], [offering("bash")]),
    "a lookup that worked": ([MARKED], [MARKED, Lookup(HANDLE, ORIGINAL)]),
    "a lookup that failed": ([MARKED], [MARKED, Lookup(HANDLE, None)]),
    "what a lookup found": ([MARKED, Lookup(HANDLE, ORIGINAL)], [MARKED, Lookup(HANDLE, SHORT)]),
    "value that the agent used": ([using(4172)], [using(5283)]),
}
OPTIONS = {
    "all facts": {"facts": "all"},
    "no facts": {"facts": "none"},
    "ignored text": {"config": Config(ignore=(r"width=\d+",))},
    "since": {"select": Selection(since=1)},
    "until": {"select": Selection(until=0)},
    "sessions": {"select": Selection(sessions=("other",))},
    "models": {"select": Selection(models=("other",))},
    "tools": {"select": Selection(tools=("other",))},
}


@pytest.mark.parametrize("change", RECORDINGS)
def test_a_result_is_judged_again_when_anything_that_decides_its_verdicts_differs(tmp_path, change):
    first, second = (write_recording(tmp_path / str(n), *each) for n, each in enumerate(RECORDINGS[change]))
    before = analyze(first, facts="all").report
    expected = analyze(second, facts="all", cache=False).report
    assert verdicts(expected) != verdicts(before)
    assert analyze(second, facts="all").report == expected


@pytest.mark.parametrize("change", OPTIONS)
def test_another_option_gives_its_own_report(tmp_path, change):
    before = analyze(write_recording(tmp_path, PLAIN)).report
    expected = analyze(tmp_path, cache=False, **OPTIONS[change]).report
    assert expected != before
    assert analyze(tmp_path, **OPTIONS[change]).report == expected


def test_a_recording_is_read_again_under_another_configuration(tmp_path):
    record = replace(
        exchange(("depth=4172\nberth QUAY-east", SHORT)), mode="shadow", reply=Reply("Use QUAY-east.")
    )
    folder = write_recording(tmp_path / "recording", record)
    (tmp_path / "quays.toml").write_text("[patterns]\nquay = 'QUAY-[a-z]+'")
    assert analyze(folder).report.needed_facts == []
    [needed] = analyze(folder, config=load_config(tmp_path / "quays.toml")).report.needed_facts
    assert (needed.text, needed.verdict) == ("QUAY-east", "lost")


@each_size
def test_a_file_that_was_rewritten_to_the_same_size_is_read_again(tmp_path, padding):
    file = tmp_path / "events.jsonl"
    for day, value in enumerate(["1111", "2222"], 1):
        file.write_text(headroom_line((f"{SHORT}\nmass={value}", SHORT)) + padding * BLANK_MEGABYTE)
        os.utime(file, (day * 86400, day * 86400))
        assert verdicts(analyze(file, jobs=1).report) == ([("number", value, "dropped")], [])


@each_size
def test_a_gap_names_its_own_file_and_not_a_copy_that_was_read_before(tmp_path, padding):
    for name in ("monday.jsonl", "tuesday.jsonl"):
        (tmp_path / name).write_text(
            headroom_line((ORIGINAL, SHORT)) + "not JSON\n" + padding * BLANK_MEGABYTE
        )
        [gap] = analyze(tmp_path / name, jobs=1).report.gaps
        assert name in gap.where


def test_tokens_are_counted_again_with_another_tokenizer(tmp_path, monkeypatch):
    # The real tiktoken would download its vocabulary. This one makes a token of each character.
    encoding = SimpleNamespace(encode_ordinary=list)
    tiktoken = SimpleNamespace(list_encoding_names=lambda: ["letters"], get_encoding=lambda name: encoding)
    monkeypatch.setitem(sys.modules, "tiktoken", tiktoken)
    assert analyze(write_recording(tmp_path, PLAIN)).report.results[0].tokens_before < len(ORIGINAL)
    assert analyze(tmp_path, tokenizer="letters", jobs=1).report.results[0].tokens_before == len(ORIGINAL)
