"""Whatever is done to a file, an importer gives records that can be written, or one clear error."""

import copy
import json
import os
import random

import msgspec
import pytest

from headroom_probes.records.files import UnreadableFile
from headroom_probes.records.importers.sources import read
from headroom_probes.records.model import Gap
from headroom_probes.records.storage.encoding import Encoder
from tests.records.flows import KEY, as_flows, as_har, sandwich
from tests.records.importers.transcripts import samples
from tests.records.importers.transcripts.more_samples import MORE_FORMATS, cline
from tests.records.importers.transcripts.samples import FORMATS, claude, codex, gemini_call

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", "60"))
ODD_VALUES = [None, True, 0, -1, 10**30, 1e308, float("nan"), "", "\ud83d", "user", "tool", "1", "a"]
ODD_VALUES += [[], [[]], [None], [{}], ["a"], {}, {"type": []}, "0001-01-01T00:00:00+23:00", "http://[x:y"]


def rich_samples():
    kept = {"preservedSegment": {"headUuid": "2", "tailUuid": "4", "anchorUuid": "6"}}
    headroom = {"ts": 1, "original_messages": samples.chat_messages("A"), "compressed_messages": []}
    return {name: sample("A") for name, sample in (FORMATS | MORE_FORMATS).items()} | {
        "cline": [cline("A")],
        "claude-compacted": [
            *samples.claude_session("A"),
            claude("5", None, "system", subtype="compact_boundary", compactMetadata=kept),
            samples.prompt("6", "5", "summary"),
            claude("7", "6", "system", microcompactMetadata={"compactedToolIds": ["a"]}),
            claude("8", "7", "attachment", attachment={"prompt": "hurry", "content": {"file": {}}}),
            claude("r", "8", "attachment", attachment={}, rendered=[{"content": "reminder"}]),
            claude(
                "s",
                "r",
                "attachment",
                attachment={"type": "prompt_snapshot", "systemPrompt": ["rules"], "tools": [{"schema": {}}]},
            ),
            samples.reply("9", "s", "m3", "done", usage={"input_tokens": 1}),
        ],
        "codex-compacted": [
            *samples.codex_session("A"),
            codex("event_msg", type="thread_rolled_back", num_turns=1),
            codex("compacted", message="summary", replacement_history=samples.responses_items("A")),
        ],
        "gemini-log": [
            samples.gemini_session("A"),
            {"$rewindTo": "4"},
            {"id": "5", "type": "gemini", "toolCalls": [gemini_call("b", {})], "tokens": {"input": 1}},
            {"$set": {"messages": [{"id": "6", "type": "user", "content": [{"text": "summary"}]}]}},
        ],
        "text-actions": [
            {"role": "assistant", "content": "```bash\nls\n```", "agent": "main", "action": "ls"},
            {"role": "user", "content": [{"type": "text", "text": "<returncode>0"}]},
        ],
        "headroom": [headroom],
        "har": json.loads(as_har(sandwich())),
    }


SAMPLES = rich_samples()


def places(value):
    keys = value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    for key in keys:
        yield value, key
        yield from places(value[key])


def with_odd_values(sample, rng):
    sample = copy.deepcopy(sample)
    for _ in range(rng.randint(1, 3)):
        if spots := list(places(sample)):
            (holder, key), (other, its_key) = rng.choice(spots), rng.choice(spots)
            if rng.random() < 0.15:
                del holder[key]
            else:
                holder[key] = copy.deepcopy(other[its_key] if rng.random() < 0.25 else rng.choice(ODD_VALUES))
    return encoded(sample)


def encoded(sample):
    return (
        "\n".join(map(json.dumps, sample)) if isinstance(sample, list) else json.dumps(sample, indent=1)
    ).encode()


def with_bad_bytes(data, rng):
    at = rng.randrange(len(data))
    noise = rng.choice([rng.randbytes(1), b"9", b"\n", b"\0", b""])
    return data[:at] + noise + rng.choice([data[at + 1 :], data[at + 1 :], data[at:], b""])


def check(path, data):
    path.write_bytes(data)
    try:
        records = list(read(path))
    except UnreadableFile as error:
        records = [Gap("unreadable", str(error))]
    encoder = Encoder()
    for record in records:
        encoder.add(record)
        assert not isinstance(record, Gap) or KEY not in record.reason
    msgspec.msgpack.encode(encoder.take())


@pytest.mark.parametrize("name", SAMPLES)
def test_odd_values_and_bad_bytes_never_crash_an_importer(tmp_path, name):
    rng = random.Random(name)
    for _ in range(ROUNDS):
        check(tmp_path / "file", with_odd_values(SAMPLES[name], rng))
        check(tmp_path / "file", with_bad_bytes(encoded(SAMPLES[name]), rng))


def test_bad_bytes_never_crash_the_flow_reader(tmp_path):
    rng, data = random.Random(1), as_flows(sandwich())
    for _ in range(3 * ROUNDS):
        check(tmp_path / "file", with_bad_bytes(data, rng))


@pytest.mark.parametrize("depth", [200, 900, 100_000])
@pytest.mark.parametrize("name", FORMATS)
def test_deep_nesting_never_crashes_an_importer(tmp_path, name, depth):
    check(tmp_path / "file", encoded(SAMPLES[name]).replace(b'"A"', b"[" * depth + b"]" * depth))
