import json
import signal
import stat

import fsspec
import pytest
import zstandard

from headroom_probes.records.importers.sources import read
from headroom_probes.records.model import Gap
from tests.builders import headroom_line
from tests.provider import provider
from tests.recorder.middle import chain, http_client
from tests.records.flows import KEY, SHORT, as_flows, as_har, sandwich
from tests.records.importers.transcripts.samples import (
    FORMATS,
    LOG,
    chat_messages,
    claude_session,
    jsonl,
    text_of,
)


def event(before=LOG, after=SHORT):
    return {"ts": 5, "original_messages": chat_messages(before), "compressed_messages": chat_messages(after)}


PAIRED = {
    "headroom": lambda: jsonl([event()]).encode() + b"{torn",
    "flows": lambda: as_flows(sandwich()),
    "har": lambda: as_har(sandwich()),
}


def report(cli, *arguments):
    done = cli(*arguments, "--facts", "all", "--jobs", 1, "--json-output")
    assert done.exit_code == 0, done.stderr
    return json.loads(done.stdout)


def on_disk(folder):
    reader = zstandard.ZstdDecompressor().stream_reader
    return b"".join(reader(file.read_bytes(), read_across_frames=True).read() for file in folder.iterdir())


@pytest.mark.parametrize("name", PAIRED)
def test_an_import_gives_the_same_report_as_its_source_and_holds_no_key(cli, tmp_path, name):
    source, output = tmp_path / "source", tmp_path / "out"
    source.write_bytes(PAIRED[name]())
    done = cli("import", source, "--output", output)
    assert done.exit_code == 0
    assert "Imported 1 request from 1 file" in done.stdout
    assert f"headroom-probes analyze {output}" in done.stdout
    expected = report(cli, "analyze", source)
    assert any(fact["verdict"] == "lost" for fact in expected["results"][0]["facts"])
    assert report(cli, "analyze", output) == expected
    assert LOG.encode() in on_disk(output)
    assert KEY.encode() not in on_disk(output)
    assert [stat.S_IMODE(path.stat().st_mode) for path in (output, *output.iterdir())] == [0o700, 0o600]


def test_imported_transcripts_replay_as_their_sources_do(cli, tmp_path):
    source, output = tmp_path / "mes sessions é", tmp_path / "out"
    source.mkdir()
    for name, sample in FORMATS.items():
        (source / name).write_text(text_of(sample(f"{LOG}\n{name}")), encoding="utf-8")
    assert f"headroom-probes replay {output}" in cli("import", source, "--output", output).stdout
    expected = report(cli, "replay", source, "--compressor", "truncate:200")
    assert len(expected["results"]) == len(FORMATS)
    assert expected["needed"]["lost"] > 0
    assert report(cli, "replay", output, "--compressor", "truncate:200") == expected


def test_redact_keeps_a_secret_in_a_result_off_the_disk(cli, tmp_path):
    token = "ghp_" + "aB3xY7" * 6
    (tmp_path / "s.jsonl").write_text(jsonl(claude_session(f"TOKEN={token}\nport 8080")))
    for folder, flags in (("plain", []), ("redacted", ["--redact"])):
        assert cli("import", tmp_path / "s.jsonl", "--output", tmp_path / folder, *flags).exit_code == 0
        assert b"port 8080" in on_disk(tmp_path / folder)
        assert (token.encode() in on_disk(tmp_path / folder)) == (not flags)


def test_a_login_in_a_sources_url_stays_off_the_disk(cli, tmp_path):
    url = f"memory://user:{KEY}@bucket/events.jsonl?signature={KEY}"
    with fsspec.open(url, "wb") as file:
        file.write(PAIRED["headroom"]())
    assert cli("import", url, "--output", tmp_path).exit_code == 0
    assert [r.where for r in read(tmp_path) if isinstance(r, Gap)] == ["memory://bucket/events.jsonl, line 2"]


def test_bad_lines_are_named_and_stray_files_get_one_line(cli, tmp_path):
    (tmp_path / "s.jsonl").write_text(jsonl(claude_session("A")) + "{torn")
    for number in range(30):
        (tmp_path / f"note-{number}.md").write_text("# Notes")
    done = cli("import", tmp_path, "--output", tmp_path / "out")
    warning, note = done.stderr.splitlines()
    assert done.exit_code == 0
    assert "s.jsonl, line 6" in warning
    assert "and 29 other files" in note


def test_an_import_that_fails_leaves_no_recording(cli, tmp_path):
    good, bad, output = tmp_path / "good", tmp_path / "notes" / "bad", tmp_path / "out"
    bad.parent.mkdir()
    good.write_bytes(PAIRED["har"]())
    bad.write_text("# Notes")
    for paths, message in (
        ([good, bad], "is in no format that this reads"),
        ([bad.parent], "No request to a model"),
        ([tmp_path / "missing"], "does not exist"),
    ):
        done = cli("import", *paths, "--output", output)
        assert (done.exit_code, message in done.stderr) == (2, True), done.stderr
        assert list(output.iterdir()) == []


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_an_import_that_is_stopped_leaves_no_recording(cli, tmp_path, monkeypatch, stop):
    def read_then_stop(source):
        yield from read(source.location)
        signal.raise_signal(stop)

    monkeypatch.setattr("headroom_probes.records.importers.convert.read_source", read_then_stop)
    (tmp_path / "source").write_bytes(PAIRED["har"]())
    # A test run that was started in the background inherits an ignored SIGINT.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    done = cli("import", tmp_path / "source", "--output", tmp_path / "out")
    signal.signal(signal.SIGINT, before)
    assert done.exit_code == 130
    assert list((tmp_path / "out").iterdir()) == []


def test_an_output_that_holds_a_recording_or_cannot_be_made_is_refused(cli, tmp_path):
    source = tmp_path / "source"
    source.write_bytes(PAIRED["har"]())
    assert cli("import", source, "--output", tmp_path / "out").exit_code == 0
    assert "already holds a recording" in cli("import", source, "--output", tmp_path / "out").stderr
    assert "Cannot write to" in cli("import", source, "--output", source / "out").stderr


@pytest.mark.slow
@pytest.mark.parametrize("name", ["recordings", "dumps/sandwich.flows", "dumps/sandwich.har"])
def test_real_recordings_give_the_same_report_after_import(cli, shared, tmp_path, name):
    source = shared / "reference/headroom" / name
    assert cli("import", source, "--output", tmp_path).exit_code == 0
    assert report(cli, "analyze", tmp_path) == report(cli, "analyze", source)


@pytest.mark.slow
def test_what_mitmdump_saves_imports_as_what_the_addon_recorded(cli, tmp_path):
    saved = {"save_stream_file": tmp_path / "traffic.flows", "hardump": tmp_path / "traffic.har"}
    with (
        provider(default="Déjà vu") as mock,
        chain(tmp_path / "live", mock.url, store_streamed_bodies=True, **saved) as (recorder, _),
        http_client(headers={"authorization": f"Bearer {KEY}"}) as client,
    ):
        for stream in (False, True):
            body = {"model": "gpt-x", "messages": chat_messages()[:3], "stream": stream}
            client.post(f"{recorder.urls[0]}/v1/chat/completions", json=body).raise_for_status()

    def content(folder):
        return [(exchange.original, exchange.compressed, exchange.reply) for exchange in read(folder)]

    assert len(content(tmp_path / "live")) == 2
    for name, file in saved.items():
        assert KEY.encode() in file.read_bytes()
        assert cli("import", file, "--output", tmp_path / name).exit_code == 0
        assert content(tmp_path / name) == content(tmp_path / "live")
        assert KEY.encode() not in on_disk(tmp_path / name)


def test_a_copy_of_a_file_adds_no_request(cli, tmp_path):
    for name in ("one.jsonl", "copy.jsonl"):
        (tmp_path / name).write_text(headroom_line(("pid=45127", "gone")))
    assert "Imported 1 request " in cli("import", tmp_path, "--output", tmp_path / "out").stdout
