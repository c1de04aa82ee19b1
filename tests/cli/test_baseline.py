"""`--baseline` and `--update-baseline`, on recordings whose losses are known."""

import msgspec
import pytest

from headroom_probes.analyzer import assert_no_regression
from headroom_probes.records.model import Exchange, Gap, Message, Reply, Request
from tests.builders import exchange, write_recording
from tests.compacted import FAITHFUL, compacted, work

SECRET = "ghp_" + "a1B2c3D4e5" * 3 + "F6g7H8"
LINES = [f"job{n} took={n + 100}ms path=/srv/app/part{n}.log" for n in range(12)] + [f"token={SECRET}"]
WHOLE = "\n".join(LINES)


def without(*numbers):
    return "\n".join(line for number, line in enumerate(LINES) if number not in numbers)


def turn(compressed, **fields):
    return exchange((WHOLE, compressed), ("untouched 1", "untouched 1"), **fields)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "baseline.txt"


@pytest.fixture
def check(cli, tmp_path, path):
    folders = iter(range(100))

    def run(*records, update=False, options=()):
        folder = write_recording(tmp_path / f"run{next(folders)}", *records)
        return cli(
            "analyze", folder, "--jobs=1", "--baseline", path, *["--update-baseline"] * update, *options
        )

    return run


def test_the_file_is_sorted_and_holds_none_of_the_text(check, path):
    assert check(turn(without(*range(2, 13))), update=True).exit_code == 0
    text = path.read_text()
    lines = text.splitlines()
    assert lines[0] == "# headroom-probes baseline, format 1"
    assert lines == sorted(lines) and len(text) < 600
    assert not any(word in text for word in ("job", "/srv", "took", SECRET[:8], "Do the task"))
    check(turn("Kept:\n" + without(*range(2, 13)), compressor="v2"), update=True)
    assert path.read_text() == text


def test_only_a_new_loss_fails(check):
    check(turn(without(3, 4, 6)), update=True)
    assert check(turn(without(3, 4, 6) + "\n[3 lines omitted]", compressor="v2")).exit_code == 0
    better = check(turn(without(4)))
    assert better.exit_code == 0 and "no longer occur" in better.stdout
    # As many losses as before, and between two that are accepted.
    swapped = check(turn(without(3, 5, 6)), options=["--facts=none"])
    new = swapped.stdout.partition("New since the baseline")[2]
    assert swapped.exit_code == 1 and "105" in new and "103" not in new


def test_another_wrong_value_is_a_new_distortion(check):
    check(turn(WHOLE.replace("=105ms", "=15ms")), update=True)
    assert check(turn("Jobs:\n" + WHOLE.replace("=105ms", "=15ms"))).exit_code == 0
    result = check(turn(WHOLE.replace("=105ms", "=905ms")))
    assert result.exit_code == 1 and "1 distortion that it does not accept" in result.stdout


def test_a_changed_message_counts(check):
    sent = turn(without(3), task="Deploy to port 8443.\nNever touch /etc/app/prod.yml")
    check(sent, update=True)
    messages = (Message("user", "Deploy to port 8443."), *sent.compressed.messages[1:])
    cut = msgspec.structs.replace(
        sent, compressed=msgspec.structs.replace(sent.compressed, messages=messages)
    )
    result = check(cut)
    assert result.exit_code == 1 and "(user message)" in result.stdout.partition("New since")[2]
    check(cut, update=True)
    assert (check(cut).exit_code, check(sent).exit_code) == (0, 0)


def test_an_accepted_loss_fails_once_the_agent_needs_it(check):
    check(turn(without(3), mode="replay", reply=Reply("Done.")), update=True)
    result = check(turn(without(3), mode="replay", reply=Reply("See /srv/app/part3.log")))
    assert result.exit_code == 1 and "1 needed fact that it does not accept" in result.stdout


def summarised(text):
    history = [*work(), Message("assistant", "Shall I go on?"), Message("user", "Yes.")]
    sides = Request(tuple(history)), Request((Message("user", text), *history[-2:]))
    return [Exchange(id="a", original=sides[0], compressed=sides[1], mode="replay", compressor="memory")]


@pytest.mark.parametrize("records", [summarised, compacted])
def test_a_compaction_may_be_reworded_and_may_not_forget_more(check, path, records):
    forgetful = FAITHFUL.replace(" on port 8443", "")
    assert check(*records(FAITHFUL), update=True).exit_code == 0
    result = check(*records(forgetful))
    assert result.exit_code == 1 and "1 forgotten fact that it does not accept" in result.stdout
    check(*records(forgetful), update=True)
    assert " forgotten user 1 " in path.read_text() and "port" not in path.read_text()
    assert check(*records(f"{forgetful} That is all.")).exit_code == 0
    assert check(*records(FAITHFUL.replace("8443", "8444"))).exit_code == 1


def test_what_is_missing_fails_and_what_is_added_is_judged(check):
    other = exchange(("a=1", "a=1"), id="r2", task="Another")
    check(turn(without(3)), other, update=True)
    assert "1 conversation of it missing" in check(turn(without(3))).stdout
    assert check(exchange((WHOLE, without(3))), other).exit_code == 1
    assert check(turn(without(3)), other, exchange(("b=2", "b=2"), id="r3", task="More")).exit_code == 0
    assert check(turn(without(3)), other, exchange(("b=2\nc=3", "b=2"), id="r3", task="More")).exit_code == 1


@pytest.mark.parametrize(
    "records",
    [
        [turn(without(3), failures={"call_1": "it raised"})],
        [turn(without(3)), Gap("dropped", "the run was stopped before its end")],
    ],
)
def test_what_was_not_measured_neither_passes_nor_is_accepted(check, path, records):
    check(turn(without(3)), update=True)
    before = path.read_text()
    assert (check(*records).exit_code, check(*records, update=True).exit_code) == (1, 1)
    assert path.read_text() == before


@pytest.mark.parametrize(
    ("text", "message"),
    [("my notes\n", "is not a baseline"), ("# headroom-probes baseline, format 2\n", "Upgrade")],
)
def test_another_file_is_neither_read_nor_replaced(check, path, text, message):
    path.write_text(text)
    for update in (False, True):
        result = check(turn(without(3)), update=update)
        assert result.exit_code == 2 and message in result.stderr
    assert path.read_text() == text


def test_a_missing_file_and_a_merge_conflict_are_errors_that_an_update_mends(check, path):
    assert "There is no baseline" in check(turn(without(3))).stderr
    check(turn(without(3)), update=True)
    good = path.read_text()
    path.write_text(good.replace("\n", "\r\n"), encoding="utf-16")
    assert check(turn(without(3))).exit_code == 0
    path.write_text(good + "<<<<<<< HEAD\n")
    result = check(turn(without(3)))
    assert result.exit_code == 2 and f"line {len(good.splitlines()) + 1}," in result.stderr
    check(turn(without(3)), update=True)
    assert path.read_text() == good


def test_markdown_and_junit_carry_the_outcome(check, tmp_path):
    check(turn(without(3)), update=True)
    check(turn(without(3, 12)), options=["--markdown", tmp_path / "r.md", "--junit", tmp_path / "r.xml"])
    summary = (tmp_path / "r.md").read_text()
    assert "**FAIL against the baseline" in summary and SECRET not in summary
    assert 'failures="1"' in (tmp_path / "r.xml").read_text()


def test_a_folder_of_plain_outputs_may_be_moved(cli, tmp_path, path):
    (tmp_path / "outputs").mkdir()
    (tmp_path / "outputs" / "jobs.log").write_text(WHOLE)
    options = ("--jobs=1", "--baseline", path, "--compressor")
    assert cli("replay", tmp_path / "outputs", *options, "truncate:300", "--update-baseline").exit_code == 0
    moved = (tmp_path / "outputs").rename(tmp_path / "moved")
    assert cli("replay", moved, *options, "truncate:300").exit_code == 0
    assert cli("replay", moved, *options, "truncate:100").exit_code == 1


def test_a_summary_that_forgets_more_is_a_regression(tmp_path):
    texts = {"whole": FAITHFUL, "less": FAITHFUL.replace(" on port 8443", "")}
    whole, less = (
        write_recording(tmp_path / name, *summarised(text), turn(without(3), compressor="memory"))
        for name, text in texts.items()
    )
    assert_no_regression(less, less)
    assert_no_regression(less, whole)
    with pytest.raises(AssertionError, match=r"Regression: .* 1 compaction"):
        assert_no_regression(whole, less)
