"""`show` and `diff`: one pair of texts, side by side."""

import itertools
import json

import pytest

from headroom_probes.analyzer.analysis import analyze
from tests.builders import exchange, write_recording
from tests.views import SERVICE, TESTS
from tests.views import recording as recording


@pytest.fixture
def ids(recording):
    return {result.tool: result.id for result in analyze(recording).report.results}


@pytest.fixture
def files(tmp_path):
    def write(original, compressed):
        for name, data in (("a", original), ("b", compressed)):
            (tmp_path / name).write_bytes(data if isinstance(data, bytes) else data.encode())
        return tmp_path / "a", tmp_path / "b"

    return write


def underlined(output, sign):
    """The text above each run of `sign` in the columns."""
    lines = output.partition("\nOriginal")[2].splitlines()
    return [
        "".join(above[at] for at, mark in enumerate(line) if mark == sign)
        for above, line in itertools.pairwise(lines)
        if sign in line and not line.strip(" ^~!│")
    ]


def test_show_marks_each_loss_in_place_with_its_reason_and_use(cli, recording, ids):
    out = cli("show", recording, ids["status"][:6]).stdout
    assert underlined(out, "^") == ["45127", "/var/log/app/worker.log", "notedrains at dawn"]
    assert "4 lost, dropped" in out
    assert "kill 45127" in out
    assert any(line.count("port=8080") == 2 for line in out.splitlines())


def test_show_marks_recoverable_facts_and_distortions_differently(cli, recording, ids):
    assert underlined(cli("show", recording, ids["ls"]).stdout, "~") == [
        "docs/guide/install.md",
        "docs/guide/usage.md",
    ]
    assert "passed" in underlined(cli("show", recording, ids["pytest"]).stdout, "!")[0]


@pytest.mark.parametrize(("name", "message"), [("call_0", "fits 4 results"), ("zzz", "The worst are")])
def test_a_name_that_fits_no_one_result_gets_ids_to_choose_from(cli, recording, ids, name, message):
    done = cli("show", recording, name)
    assert (done.exit_code, done.stdout) == (2, "")
    assert message in done.stderr
    assert ids["pytest"] in done.stderr


def test_show_says_why_a_result_is_unmeasured(cli, tmp_path):
    write_recording(tmp_path, exchange((SERVICE, ""), (TESTS, TESTS), failures={"call_1": "timed out"}))
    done = cli("show", tmp_path, "call_1")
    assert done.exit_code == 2
    assert "timed out" in done.stderr


def test_a_long_text_is_folded_around_its_losses_until_all_is_asked_for(cli, files):
    lines = [f"plain line {chr(97 + n % 26) * (1 + n // 26)}" for n in range(300)]
    pair = files("\n".join([*lines[:150], "pid=45127", *lines[150:]]), "\n".join(lines))
    short, whole = cli("diff", *pair).stdout, cli("diff", *pair, "--all").stdout
    assert "151- pid=45127" in short
    assert len(short.splitlines()) < 40
    assert "Add --all" in short
    assert all(line in whole for line in lines)
    assert "unchanged]" in short
    assert "unchanged]" not in whole


def test_diff_gives_json_with_spans(cli, files):
    done = cli("diff", *files(SERVICE, "port=8080"), "--json-output")
    facts = json.loads(done.stdout)["facts"]
    lost = ["state", "running", "45127", "/var/log/app/worker.log", "note", "drains at dawn"]
    assert [SERVICE[slice(*fact["spans"][0])] for fact in facts] == lost


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_diff_reads_a_file_and_standard_input_alike(cli, files, encoding):
    original, compressed = files(SERVICE.encode(encoding), "port=8080".encode(encoding))
    from_files = cli("diff", original, compressed).stdout
    assert "1 retained, 0 recoverable, 2 lost" in from_files
    assert cli("diff", original, "-", input=compressed.read_bytes()).stdout == from_files


@pytest.mark.parametrize("option", [[], ["--json-output"]])
def test_diff_judges_text_that_is_not_utf8(cli, files, option):
    done = cli("diff", *files(b"caf\xe9 open\npid=45127\n", b"caf\xe9 open\n"), *option)
    assert done.exit_code == 0
    assert "45127" in done.stdout


def test_an_empty_compressed_file_lost_everything(cli, files):
    assert "lost 100% of exact facts; also lost 4 names" in cli("diff", *files(SERVICE, "")).stdout


def test_diff_points_out_two_texts_that_are_the_same(cli, files):
    assert "nothing was compressed" in cli("diff", *files(SERVICE, SERVICE)).stderr


def test_diff_refuses_what_it_cannot_judge(cli, files, tmp_path):
    empty, text = files(" \n", "port=8080")
    for pair, message in (
        ((empty, text), "is empty"),
        ((text, tmp_path / "x"), "x"),
        (("-", "-"), "Only one"),
    ):
        done = cli("diff", *pair)
        assert (done.exit_code, done.stdout) == (2, "")
        assert message in done.stderr


def test_diff_refuses_a_binary_file_but_not_text_with_zeros(cli, files):
    done = cli("diff", *files(bytes(range(256)) * 4, "port=8080"))
    assert (done.exit_code, done.stdout) == (2, "")
    assert "is binary" in done.stderr
    assert cli("diff", *files("src/a.py\0src/b.py\0", "src/a.py\0")).exit_code == 0
