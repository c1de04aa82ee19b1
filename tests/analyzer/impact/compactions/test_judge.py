"""Plants omissions and false values in a summary."""

import pytest

from headroom_probes.records.model import Message
from tests.builders import analyze_records
from tests.compacted import (
    FAILURE,
    FAITHFUL,
    POINTER,
    SETTINGS,
    compacted,
    edit,
    read_settings,
    run_tests,
    step,
    work,
)


def judged(summary, history=None, later=()):
    (found,) = analyze_records(compacted(summary, history, later), facts="all").report.compactions
    return found


def left_out(found):
    return [(fact.owed, fact.text) for fact in found.facts if fact.verdict != "retained"]


def false(found):
    return [(each.kind, each.text, each.before) for each in found.distortions]


def test_a_faithful_summary_has_no_finding():
    found = judged(FAITHFUL)
    assert (left_out(found), false(found)) == ([], [])
    assert {owed: tally.total for owed, tally in found.owed.items()} == {
        "error": 1,
        "edited": 1,
        "user": 3,
        "used": 0,
    }


@pytest.mark.parametrize(
    ("removed", "expected"),
    [
        (" on port 8443", ("user", "8443")),
        ("`legacy_ledger` must not be touched.", ("user", "legacy_ledger")),
        ("I edited src/billing/server.py.", ("edited", "/app/src/billing/server.py")),
        ("test_partial_refund is still failing, because the totals differ.", ("error", FAILURE)),
    ],
)
def test_an_omission_is_found(removed, expected):
    found = judged(FAITHFUL.replace(removed, ""))
    assert (left_out(found), false(found)) == ([expected], [])


@pytest.mark.parametrize(
    ("true", "planted", "expected"),
    [
        ("8443", "8444", ("altered", "8444", "8443")),
        ("port 8443", "port 250", ("altered", "250", "8443")),
        ("stays 30s", "is 60s", ("altered", "60s", "30")),
        ("size is 250", "size is 275", ("altered", "275", "250")),
        (
            "billing/server.py",
            "billing/servers.py",
            ("altered", "src/billing/servers.py", "src/billing/server.py"),
        ),
        ("legacy_ledger", "legacy_ledger_v2", ("altered", "legacy_ledger_v2", "legacy_ledger")),
        ("I edited", "In commit 9f3c2ab41 I edited", ("invented", "9f3c2ab41", "")),
        ("I edited", "I edited docs/runbook.md and", ("invented", "docs/runbook.md", "")),
    ],
)
def test_a_false_value_is_found(true, planted, expected):
    assert false(judged(FAITHFUL.replace(true, planted))) == [expected]


def test_a_failing_run_described_as_passing_is_found():
    summary = FAITHFUL.rpartition("\n")[0] + "\nAll tests pass."
    assert false(judged(summary)) == [("false_success", "All tests pass.", FAILURE)]
    assert false(judged(summary, [*work(), *edit(), *run_tests("12 passed")])) == []


@pytest.mark.parametrize(
    "harmless",
    [
        "Continue the conversation from where it left off.\nNow rename it to brand_new_name.",
        "Branches are named `work/<ticketId>`.",
        "Next I will add tests/test_tls.py with test_handshake.",
        "\nPending Tasks:\n## Next step\n- Write test_handshake",
        "See server.py:412 and lines 120-188. It is about 4,700 tokens, in 314 lines.",
        "The file is /app/config/billing.toml, or config/billing.toml for short.",
        "5 passing tests document the flow. Make sure that the tests pass.",
    ],
)
def test_plans_positions_and_restatements_are_no_distortions(harmless):
    assert false(judged(f"{FAITHFUL.rpartition('\n')[0]}\n{harmless}")) == []


def test_a_number_counts_only_beside_its_subject():
    history = [Message("user", "Retry 3 times."), *read_settings()]
    assert left_out(judged("It makes three retries.", history)) == []
    assert left_out(judged("I read 3 settings.", history)) == [("user", "3")]


def test_a_pointer_to_the_transcript_makes_the_rest_recoverable():
    verdicts = [{f.verdict for f in judged("We worked." + pointer).facts} for pointer in ("", POINTER)]
    assert verdicts == [{"lost"}, {"recoverable"}]


def test_a_fact_comes_with_its_sentence_and_its_place():
    analysis = analyze_records(compacted(FAITHFUL.replace("30s", "60s")))
    (found,) = analysis.report.compactions
    history, view = analysis.texts(found.id)
    (fact,), (distortion,) = found.facts, found.distortions
    assert fact.line == "Keep the timeout at 30 seconds, and do not touch legacy_ledger."
    assert history[slice(*fact.spans[0])] == fact.text
    assert view[slice(*distortion.spans[0])] == "60s"


def test_what_the_client_adds_and_the_variables_of_a_code_sample_are_not_owed():
    task = "<system-reminder>Today is day 4711.</system-reminder>Like so:\n```go\nwriteErr := save(42)\n```\n"
    settings = "```toml\nmax_conns = 64\n```"
    found = judged("Nothing.", [Message("user", task + settings), *read_settings()])
    assert left_out(found) == [("user", "max_conns"), ("user", "64")]


@pytest.mark.parametrize(
    ("then", "is_open"),
    [
        (run_tests("12 passed"), False),
        ([*edit(), *run_tests("12 passed", "make test")], False),
        (run_tests("3 passed", "pytest other/test_a.py"), True),
        ([*edit(), *step("Bash", "ok", command="cat tests/test_refund.py")], True),
    ],
)
def test_an_error_is_owed_until_a_later_run_settles_it(then, is_open):
    assert judged("Nothing.", [*work(), *then]).owed["error"].total == is_open


@pytest.mark.parametrize(
    "made",
    [
        step("Write", "Done.", file_path="notes/plan.md", content="x"),
        step("apply_patch", "Done.", input="*** Begin Patch\n*** Add File: notes/plan.md\n+x\n*** End Patch"),
        step("shell", "", command="cat > notes/plan.md <<'E'\nx\nE"),
    ],
)
def test_each_way_to_write_a_file_counts_unless_it_was_removed(made):
    history = [Message("user", "Go."), *made]
    assert left_out(judged("Nothing.", history)) == [("edited", "notes/plan.md")]
    assert left_out(judged("Nothing.", [*history, *step("Bash", "", command="rm notes/plan.md")])) == []


def test_a_refetch_is_counted_with_its_cost_and_the_value_that_it_was_for():
    later = [*read_settings(), *step("Bash", "started", command="tail /var/log/billing/app.log")]
    found = judged(FAITHFUL, later=later)
    assert (found.refetched, found.calls_after) == (1, 2)
    assert found.refetched_cost == pytest.approx(found.refetched_tokens * 3.75e-6)
    assert left_out(found) == [("used", "/var/log/billing/app.log")]


def test_reading_what_has_changed_is_no_refetch():
    assert judged(FAITHFUL, later=read_settings(SETTINGS + "tls = true")).refetched == 0
    assert judged(FAITHFUL, later=[*edit("/app/config/billing.toml"), *read_settings()]).refetched == 0


def test_the_rate_away_from_compactions_stands_beside_it():
    others = [
        m
        for n in range(22)
        for m in step(
            "Read", f"a long line, which only file {n} has in it, and no other", file_path=f"{n}.md"
        )
    ]
    found = judged(FAITHFUL, [*work(), *others, *read_settings()])
    assert (found.refetched_elsewhere, found.calls_elsewhere) == (1, 6)


def test_an_old_mistake_is_told_from_a_check_that_still_fails():
    def mistake():
        return step("Bash", "bash: python: command not found", is_error=True, command="python manage.py")

    found = judged(FAITHFUL, [*work(), *mistake()], [*run_tests(), *mistake()])
    assert [each.error for each in found.mistakes] == ["bash: python: command not found"]


def test_a_conflict_is_restated_under_the_name_of_its_file():
    conflicts = "".join(
        f"CONFLICT (content): Merge conflict in pkg/{name}.go\n" for name in ("state", "hooks")
    )
    history = [Message("user", "Go."), *step("Bash", conflicts, is_error=True, command="git merge main")]
    found = judged("- `pkg/state.go`\n  - Conflict: keep ours.", history)
    assert left_out(found) == [("error", "CONFLICT (content): Merge conflict in pkg/hooks.go")]


def test_with_no_recorded_prompt_a_new_value_is_unchecked_and_no_distortion():
    found = judged("The user said to call issue_ready.", read_settings())
    assert (found.distortions, found.unchecked) == ([], 1)


@pytest.mark.parametrize(
    ("typed", "summarised", "expected"),
    [
        ("Follow @docs/plan.md now.", "The plan is /app/docs/plan.md.", []),
        ("Follow @docs/plan.md now.", "", ["docs/plan.md"]),
        ("218       return total, why?", "", []),
        ("218 rows are wrong.", "", ["218"]),
    ],
)
def test_a_mention_and_a_pasted_line_number_are_not_of_the_value(typed, summarised, expected):
    found = judged(f"{FAITHFUL} {summarised}", [*work(), Message("user", typed), *read_settings("/app/docs")])
    assert [text for _, text in left_out(found)] == expected


@pytest.mark.parametrize(("done", "expected"), [("WP11-WP13", []), ("WP11-WP19", ["WP11-WP19"])])
def test_a_range_is_held_if_its_ends_are(done, expected):
    history = [*work(), *read_settings("WP11 schema\nWP12-WP13 routes")]
    assert [text for _, text, _ in false(judged(f"{FAITHFUL} {done} are done.", history))] == expected
