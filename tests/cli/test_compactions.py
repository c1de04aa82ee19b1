"""The commands on transcripts that were compacted."""

import json

import pytest

from headroom_probes.records.model import Message
from tests.builders import write_recording
from tests.compacted import FAITHFUL, TASK, compacted, turns, work
from tests.views import KEY, MARKUP, PIN

FORGETFUL = FAITHFUL.replace("`legacy_ledger` must not be touched.", "").replace("is 250", "is 275")


@pytest.fixture
def forgetful(tmp_path):
    return write_recording(tmp_path / "sessions", *compacted(FORGETFUL))


def words(result):
    return " ".join(result.stdout.split())


def test_analyze_says_what_was_forgotten_and_show_gives_it_in_full(cli, forgetful):
    result = cli("analyze", forgetful)
    assert (result.exit_code, result.stderr) == (0, "")
    assert words(result).startswith(
        "1 compaction left out 1 of 5 key facts, and stated 1 thing that the history"
    )
    shown = cli("show", forgetful, result.stdout.split()[-1][:6], "--all")
    for text in (words(result), words(shown)):
        assert "legacy_ledger the user said:" in text
        assert "250 → 275" in text
    assert "The pool size is 275." in words(shown)


def test_the_json_has_the_compactions(cli, forgetful):
    (found,) = json.loads(cli("analyze", forgetful, "--json-output").stdout)["compactions"]
    assert found.keys() >= {"id", "session", "tokens_before", "tokens_after", "refetched"}
    assert [(fact["text"], fact["verdict"]) for fact in found["facts"]] == [("legacy_ledger", "lost")]
    assert [each["text"] for each in found["distortions"]] == ["275"]


@pytest.mark.parametrize(
    ("value", "fate"),
    [
        ("legacy_ledger", "left it out"),
        ("8080", "left it out"),
        ("8443", "kept it"),
        ("275", "put it in the place of 250"),
    ],
)
def test_find_says_what_the_compaction_did_with_a_value(cli, forgetful, value, fate):
    assert f"The compaction at turn 5 of s {fate}." in words(cli("find", forgetful, value))


@pytest.mark.parametrize("kind", ["all", "compaction"])
@pytest.mark.parametrize("floor", ["names = 1", "distortions = 0"])
def test_floors_apply(cli, forgetful, tmp_path, kind, floor):
    (floors := tmp_path / "floors.toml").write_text(f"[floors.{kind}]\n{floor}\n")
    faithful = write_recording(tmp_path / "faithful", *compacted(FAITHFUL))
    assert [cli("analyze", path, "--floors", floors).exit_code for path in (faithful, forgetful)] == [0, 1]


def test_a_replay_shows_the_clients_compaction_and_does_not_fail_the_compressor_for_it(
    cli, forgetful, tmp_path
):
    result = cli("replay", forgetful, "--compressor", "truncate:0.5", "--output", tmp_path / "out")
    assert "Compactions by the client or provider, counted apart" in result.stdout
    report = json.loads(cli("analyze", tmp_path / "out", "--json-output").stdout)
    its_own = sum(len(each["distortions"]) for each in report["results"])
    for kind, most, status in (("all", its_own, 0), ("compaction", 0, 1)):
        (floors := tmp_path / "floors.toml").write_text(f"[floors.{kind}]\ndistortions = {most}\n")
        assert cli("analyze", tmp_path / "out", "--floors", floors).exit_code == status


def test_transcripts_with_no_compaction_give_the_replay_command(cli, tmp_path):
    result = cli("analyze", write_recording(tmp_path / "sessions", *turns(work())))
    assert result.exit_code == 2
    assert "headroom-probes replay" in result.stderr


@pytest.mark.parametrize("flag", ["--html", "--markdown"])
def test_a_shared_report_has_the_findings_with_secrets_masked(cli, tmp_path, flag):
    task = f"{TASK} Use password={PIN} and key {KEY} for tenant_a {MARKUP['html']}"
    records = compacted(FORGETFUL, [Message("user", task), *work()[1:]])
    text = cli("analyze", write_recording(tmp_path / "sessions", *records), flag, "-").stdout
    assert all(part in text for part in ("1 compaction left out", "legacy_ledger", "275"))
    assert KEY[8:] not in text
    assert f"={PIN}" not in text
    assert flag == "--markdown" or "<img" not in text
