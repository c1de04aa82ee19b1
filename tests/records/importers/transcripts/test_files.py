import gzip
import json

import pytest
import zstandard

from headroom_probes.records.files import UnreadableFile
from headroom_probes.records.importers.sources import read as read_paths
from headroom_probes.records.importers.transcripts import read_transcript
from headroom_probes.records.model import Exchange
from tests.records.importers.transcripts.more_samples import MORE_FORMATS
from tests.records.importers.transcripts.samples import (
    FORMATS,
    LOG,
    claude_session,
    jsonl,
    read,
    story,
    text_of,
)

TURNS = ["go -> (a)", f"go (a) a={LOG} -> See /srv/out/part-30.csv"]
SAVED_AS = {
    "plain": str.encode,
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "blank-lines": lambda text: ("\n \n" + text.replace("\n", "\n\n")).encode(),
    "gzip": lambda text: gzip.compress(text.encode()),
    "zstd": lambda text: zstandard.compress(text.encode()),
}


@pytest.mark.parametrize("name", FORMATS | MORE_FORMATS)
def test_every_format_gives_the_same_turns_however_it_was_saved(tmp_path, name):
    for form, save in SAVED_AS.items():
        turns, gaps = read(tmp_path, save(text_of((FORMATS | MORE_FORMATS)[name]())), name="no-telling")
        assert (form, list(map(story, turns)), gaps) == (form, TURNS, [])


def test_lines_that_jq_indented_are_still_a_session(tmp_path):
    text = "\n".join(json.dumps(entry, indent=2) for entry in claude_session())
    assert list(map(story, read(tmp_path, text)[0])) == TURNS


@pytest.mark.parametrize("torn", ['{"parentUuid": "4", "type": "us', '{"message": "caf\xc3'])
def test_a_torn_first_or_last_line_is_counted_and_costs_no_turn(tmp_path, torn):
    whole, piece = jsonl(claude_session()).encode(), torn.encode("latin-1")
    for content, line in ((whole + piece, 6), (piece + b"\n" + whole, 1), (piece[5:] + b"\n" + whole, 1)):
        turns, (gap,) = read(tmp_path, content)
        assert list(map(story, turns)) == TURNS
        assert (gap.kind, gap.where) == ("malformed", f"{tmp_path / 'session.jsonl'}, line {line}")


def test_a_cut_off_archive_gives_up_its_first_turns(tmp_path):
    turns, gaps = read(tmp_path, gzip.compress(jsonl(claude_session()).encode())[:-6])
    assert list(map(story, turns)) == TURNS
    assert [gap.kind for gap in gaps] == ["damaged"]


def test_a_cut_off_document_says_so(tmp_path):
    with pytest.raises(UnreadableFile, match=r"chat\.json is cut off or damaged: not JSON"):
        read(tmp_path, text_of(FORMATS["gemini-cli"]())[:-40], name="chat.json")


def test_a_lone_surrogate_is_kept(tmp_path):
    text = "\n".join(map(json.dumps, claude_session("half \ud83d")))
    assert read(tmp_path, text)[0][1].original.messages[-1].text == "half \ud83d"


STRAYS = {
    "empty.jsonl": "",
    "memory/MEMORY.md": "# Notes\n[a link](x)\n",
    "sessions-index.json": '{"version": 1, "entries": [{"sessionId": "s", "firstPrompt": "go"}]}',
    "s/subagents/agent-1.meta.json": '{"agentType": "Explore"}',
    "s/tool-results/staff.json": '[{"name": "Kim", "role": "user"}]',
    "s/tool-results/chat.txt": '{"messages": [{"user": "U1", "text": "hello"}]}',
    "s/tool-results/build.txt": "[1/4] Resolving packages\n{not json}\n",
    "s/tool-results/cut.txt": '{\n  "users": [{"name": "Kim", "role": "admin"},',
    "s/tool-results/grep.txt": 'Found in log:\n{"role": "user", "content": "quoted"}\n' + "more\n" * 5,
    "logs.json": '[{"sessionId": "s", "messageId": 0, "type": "user", "message": "go"}]',
    ".DS_Store": "\0\0\0\1Bud1",
}


@pytest.mark.parametrize("name", STRAYS)
def test_what_else_lies_in_a_projects_folder_is_no_transcript(tmp_path, name):
    (tmp_path / "stray").write_text(STRAYS[name])
    assert read_transcript(tmp_path / "stray") is None


def test_every_result_in_the_corpus_is_read_once_and_exactly(shared):
    paths = sorted(shared.glob("corpus/sessions/*/*.json"))
    assert paths
    for path in paths:
        expected = [
            m["content"] or "" for m in json.loads(path.read_bytes())["messages"] if m["role"] == "tool"
        ]
        *_, last = read_paths(path)
        assert [m.text for m in last.original.messages if m.role == "tool"] == expected


@pytest.mark.parametrize("client", ["claude-code", "codex", "gemini-cli", "swe-agent", "mini-swe-agent"])
def test_in_real_transcripts_each_result_answers_an_earlier_reply(shared, client):
    called, answered = set(), set()
    for record in read_paths(shared / "corpus/native" / client):
        assert isinstance(record, Exchange)
        answered |= {message.call_id for message in record.original.messages if message.role == "tool"}
        assert answered <= called
        called |= {call.id for call in (record.reply.calls if record.reply else ())}
    assert len(answered) > 10


@pytest.mark.parametrize("name", ["claude-code", "codex"])
def test_lines_that_jq_put_in_one_list_are_still_a_session(tmp_path, name):
    assert list(map(story, read(tmp_path, json.dumps(FORMATS[name](), indent=2))[0])) == TURNS


@pytest.mark.parametrize(
    ("name", "kind"), [("claude-code", "assistant"), ("codex", "response_item"), ("gemini-cli", "gemini")]
)
def test_a_message_in_an_unknown_kind_of_entry_is_counted(tmp_path, name, kind):
    before, _, after = text_of(FORMATS[name]()).rpartition(f'"type": "{kind}"')
    _, (gap,) = read(tmp_path, f'{before}"type": "renamed"{after}')
    assert gap.kind == "malformed"
    assert "unknown type 'renamed'" in gap.reason


def test_a_message_inside_a_torn_first_line_is_not_taken_for_an_entry(tmp_path):
    turns, (gap,) = read(
        tmp_path, '{"role": "user", "content": "x"}, "uuid": "0"}\n' + jsonl(claude_session())
    )
    assert (list(map(story, turns)), gap.kind) == (TURNS, "malformed")
