"""The viewer goes where the reader points."""

import json
import shlex
from pathlib import Path

import pytest

from headroom_probes.analyzer.render.page import pagedata
from headroom_probes.records.model import Reply, ToolCall
from tests.builders import exchange
from tests.views import SEARCHES, SERVICE, everyday

pytestmark = pytest.mark.slow

FILLER = "a line with no fact\n" * 200
PHONE = {"width": 390, "height": 800}
ROWS = [
    {"name": f"web-{n}", "zone": "eu-west-" + "b" * n, "cpu": 4100 + n, "mem": 7200 + n} for n in range(6)
]
SLIM = [{"name": row["name"], "mem": row["mem"]} for row in ROWS[:2] + ROWS[3:]]
FLAT = {f"setting_{n}": 7200 + n for n in range(40)}


def table(rows, between):
    return "\n".join(between.join(map(str, row)) for row in [rows[0], *(row.values() for row in rows)])


def places(page, value):
    """Where a value is drawn in the original and in the compressed text, from the corner of each side."""
    corner = """mark => {
        const [own, side] = [mark.getClientRects()[0], mark.closest(".side").getBoundingClientRect()];
        return [own.left - side.left, own.top];
    }"""
    return [page.locator(f".{side} mark", has_text=value).evaluate(corner) for side in ("left", "right")]


def close(page):
    page.keyboard.press("Escape")
    page.wait_for_url(lambda url: "result=" not in url)


def test_a_search_shows_its_value_in_the_row_and_steps_between_matches(open_page, expect):
    original = f"ValueError: no disk\n{FILLER}pid=45127\n{FILLER}parent of 45127 is 1\n"
    page = open_page([exchange((original, FILLER))])
    page.fill("#q", "45127")
    expect(page.locator("#list .excerpt")).to_have_text("line 202pid=45127")
    page.click("#list a")
    for line, position in (("pid=45127", "1 of 2"), ("parent of 45127", "2 of 2"), ("pid=45127", "1 of 2")):
        expect(page.locator(".line:has(.current)")).to_contain_text(line)
        expect(page.locator(".current")).to_be_in_viewport()
        expect(page.locator("#inspector")).to_contain_text("lost · dropped")
        expect(page.locator("#inspector")).to_contain_text(position)
        page.keyboard.press("n")


def test_a_filter_on_errors_opens_on_an_error_and_steps_through_errors(open_page, expect):
    paths = "".join(f"/srv/app/part{n}.py\n" for n in range(30))
    original = f"{paths}KeyError: no cart\n{paths.upper()}ValueError: no disk\nport=8080"
    used = Reply("See /srv/app/part3.py")
    page = open_page([exchange((original, "port=8080"), mode="replay", reply=used)])
    expect(page.locator("#list .excerpt")).to_contain_text("part3.py")
    page.select_option("#dimension", "errors")
    expect(page.locator("#list .excerpt")).to_contain_text("KeyError")
    page.click("#list a")
    for error in ("KeyError", "ValueError", "KeyError"):
        expect(page.locator("mark.current").first).to_contain_text(error)
        page.keyboard.press("n")


def test_text_is_found_however_it_is_spaced_or_escaped(open_page, expect):
    page = open_page([exchange(*((text, "") for text, _ in SEARCHES))])
    for number, (_, typed) in enumerate(SEARCHES):
        page.fill("#q", typed)
        page.locator("#list a", has_text=f"step={number}").click()
        expect(page.locator(".match.current").first).to_be_visible()
        close(page)
    page.fill("#q", "Exit Code: 138")
    expect(page.locator("#list a")).to_have_count(0)


def test_what_lost_keys_or_columns_lines_up_by_key_row_and_column(open_page):
    pairs = [
        (json.dumps(ROWS), json.dumps(SLIM)),
        (json.dumps(FLAT), json.dumps(dict(list(FLAT.items())[1::2]))),
        (json.dumps(ROWS, indent=2), json.dumps(SLIM, separators=(",", ":"))),
        *((table(ROWS, between), table(SLIM, between)) for between in (",", "\t", " | ")),
    ]
    page = open_page([exchange(*pairs)])
    page.click("#list a")
    for _ in pairs:
        for value in ("7201", "7205"):
            left, right = places(page, value)
            assert left == pytest.approx(right, abs=2), page.inner_text("#viewer-title")
        page.keyboard.press("j")


def test_wrapping_can_be_turned_off_and_both_sides_then_scroll_together(open_page, expect):
    wide = [{f"column_{n}": 7000 + 100 * row + n for n in range(60)} for row in range(3)]
    slim = [dict(list(row.items())[1::2]) for row in wide]
    page = open_page([exchange((table(wide, ","), table(slim, ",")))], "#q=7159")
    page.click("#list a")
    line, height = page.locator(".left .line").last, "line => line.offsetHeight"
    assert line.evaluate(height) > 20
    assert places(page, "7159")[0] == pytest.approx(places(page, "7159")[1], abs=2)
    page.keyboard.press("w")
    assert line.evaluate(height) == 20
    left, right = places(page, "7159")
    assert left == pytest.approx(right, abs=2)
    assert 0 < left[0] < page.viewport_size["width"] / 2
    expect(page.locator(".heads b").last).to_be_in_viewport()


def test_on_a_phone_no_heading_denies_that_a_value_was_retained(open_page):
    page = open_page([exchange((json.dumps(ROWS), table(SLIM[::-1], ",")))], viewport=PHONE)
    page.click("#list a")
    headings = page.locator(".side:has(mark.retained)").evaluate_all(
        "sides => sides.map(side => getComputedStyle(side, '::before').content)"
    )
    assert {'"Original"', '"Compressed"'} <= set(headings)
    assert not any("Only" in heading for heading in headings)


def test_closing_results_leaves_no_dead_steps_for_back(open_page, expect):
    page = open_page([exchange(*((f"pid={45000 + n}", "") for n in range(5)))])
    page.click("[data-slices=tool] a")
    for row in page.locator("#list a").all():
        row.click()
        page.keyboard.press("j")
        close(page)
    expect(page.locator("#clear")).to_be_visible()
    page.go_back()
    expect(page.locator("#clear")).to_be_hidden()
    expect(page.locator("#viewer")).to_be_hidden()


def test_a_result_links_to_itself_under_each_other_compressor(open_page, expect):
    kept = {"gentle": SERVICE.rpartition("\n")[0], "harsh": "port=8080", "idle": SERVICE}
    records = [exchange((SERVICE, text), compressor=name) for name, text in kept.items()]
    page = open_page(records, "#compressor=1")
    page.click("#list a")
    expect(page.locator("#others")).to_contain_text("idle: no change recorded")
    page.click("#others a:has-text('gentle')")
    expect(page.locator("#others b")).to_have_text("gentle")
    expect(page.locator(".right", has_text="45127")).to_have_count(1)
    close(page)
    expect(page.locator("#list .by")).to_have_text(["harsh"])


@pytest.mark.parametrize("limit", ["TEXT_CHARACTERS", "SIDE_CHARACTERS"])
def test_text_that_is_left_out_is_announced_with_commands_for_any_folder(
    open_page, expect, monkeypatch, limit
):
    monkeypatch.setattr(pagedata, limit, 3000)
    page = open_page([exchange((FILLER * 2 + SERVICE, "port=8080"))])
    result, recording = page.get_attribute("#list a", "data-result"), str(Path("recording").absolute())
    page.click("#list a")
    page.locator("#texts").evaluate("texts => texts.scrollTo(0, 1e6)")
    notice = page.locator("#left-out-here code")
    expect(notice).to_be_in_viewport()
    assert shlex.split(notice.inner_text()) == ["headroom-probes", "show", recording, result, "--all"]
    close(page)
    page.fill("#q", "-it's $HOME")
    expect(page.locator("#unsearched")).to_contain_text("in 1 result")
    assert shlex.split(page.inner_text("#unsearched code"))[1:] == ["find", recording, "--", "-it's $HOME"]


def test_a_needed_fact_shows_the_whole_later_call_and_returns_to_the_same_place(open_page, expect):
    command = f'echo "{"first " * 80}"\nkill 45127\necho "{"last " * 80}"'
    calls = [
        ToolCall(str(n), "bash", json.dumps({"command": each})) for n, each in enumerate(("ls", command))
    ]
    turns = [
        exchange(id="first", mode="replay", reply=Reply("Looking")),
        exchange((SERVICE, "port=8080"), id="second", mode="replay", reply=Reply(calls=tuple(calls))),
    ]
    page = open_page([*turns, *everyday()[1:]], "#verdict=recoverable")
    page.locator("#needed a").scroll_into_view_if_needed()
    page.locator("#needed a").focus()
    place = page.evaluate("scrollY")
    page.keyboard.press("Enter")
    expect(page.locator("mark.current")).to_have_text("45127")
    expect(page.locator(".later p")).to_have_text("Used at turn 2 by bash")
    assert page.inner_text(".later pre") == command
    close(page)
    expect(page.locator("#list .name b")).to_have_text(["ls"])
    expect(page.locator("#needed a")).to_be_focused()
    assert page.evaluate("scrollY") == place


def test_a_link_to_an_unknown_result_says_so(open_page, expect):
    page = open_page(fragment="#result=0123abcd")
    expect(page.locator("#message")).to_contain_text("no result 0123abcd")
    expect(page.locator("#message")).to_be_in_viewport()
    page.click("#list a")
    expect(page.locator("#viewer")).to_be_visible()
