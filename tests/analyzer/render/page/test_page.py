"""The page as a whole, and its list of results."""

import pytest

from tests.builders import exchange
from tests.views import AS_SHOWN, SECRETS, SERVICE, leaky, marked_up

pytestmark = pytest.mark.slow


def tools(page):
    return page.locator("#list .name b")


def test_it_opens_with_the_answer_then_the_harm_then_the_worst_results(open_page, expect):
    page = open_page()
    expect(page.locator("h1")).to_contain_text("of tokens, lost")
    headings = page.locator("section > h2").all_inner_texts()
    assert headings == [
        "The bill",
        "Causes",
        "Distortions",
        "Needed facts that were lost",
        "Results, worst first",
        "What to change",
    ]
    expect(tools(page)).to_have_text(["pytest", "status", "ls", "run"])
    expect(page.locator("#list .excerpt").nth(1)).to_have_text("line 3pid=45127")


@pytest.mark.parametrize(
    ("control", "choice", "listed"),
    [
        ("#verdict", "Has lost facts", ["pytest", "status"]),
        ("#verdict", "Has recoverable facts", ["ls"]),
        ("#verdict", "All retained", ["run"]),
        ("#verdict", "Has distortions", ["pytest"]),
        ("#verdict", "Lost needed facts", ["status"]),
        ("#dimension", "Errors", ["pytest"]),
        ("#tool", "ls", ["ls"]),
        ("#session", "beta", ["ls", "run"]),
    ],
)
def test_a_filter_narrows_the_list_and_survives_a_reload(open_page, expect, control, choice, listed):
    page = open_page()
    page.select_option(control, label=choice)
    expect(tools(page)).to_have_text(listed)
    page.reload()
    expect(tools(page)).to_have_text(listed)
    page.click("#clear")
    expect(tools(page)).to_have_count(4)


def test_the_keyboard_alone_searches_opens_a_result_and_jumps_between_losses(open_page, expect):
    page = open_page()
    page.keyboard.press("/")
    page.keyboard.type("STATUS")
    expect(tools(page)).to_have_text(["status"])
    for key in ["Tab"] * 5 + ["Enter"]:
        page.keyboard.press(key)
    current = page.locator("mark.current")
    expect(current).to_have_text("45127")
    expect(page.locator("#inspector")).to_contain_text("lost · dropped")
    expect(page.locator("#inspector")).to_contain_text("kill 45127")
    for key, text in (("n", "/var/log/app/worker.log"), ("n", "note"), ("p", "/var/log/app/worker.log")):
        page.keyboard.press(key)
        expect(current).to_have_text(text)
    page.keyboard.press("Escape")
    expect(page.locator("#viewer")).to_be_hidden()
    expect(page.locator("#list a")).to_be_focused()


def test_a_jump_scrolls_to_the_loss_and_its_link_leads_there(open_page, expect):
    filler = "a line with no fact\n" * 300
    records = [exchange((f"pid=45127\n{filler}uid=60413\n{filler}", filler * 2))]
    page = open_page(records)
    page.click("#list a")
    expect(page.locator("mark.current")).to_have_text("45127")
    page.keyboard.press("n")
    expect(page.locator("mark.current")).to_be_in_viewport()
    shared = open_page(records, page.evaluate("location.hash")).locator("mark.current")
    expect(shared).to_have_text("60413")
    expect(shared).to_be_in_viewport()


def test_findings_and_points_open_their_result(open_page, expect):
    page = open_page()
    for link, text in (
        ("#distortions a", "passed"),
        ("#needed a", "45127"),
        ("#scatter .point.lost", "45127"),
    ):
        page.click(link)
        expect(page.locator("mark.current").first).to_contain_text(text)
        page.go_back()
        expect(page.locator("#viewer")).to_be_hidden()


def test_keys_turn_to_the_next_result_and_a_click_explains_any_fact(open_page, expect):
    page = open_page()
    page.click("#list a")
    for tool in ("status", "ls"):
        page.keyboard.press("j")
        expect(page.locator("#viewer-title b")).to_have_text(tool)
    page.locator("#texts mark.recoverable").first.click()
    expect(page.locator("#inspector")).to_contain_text("nothing shows whether the marker works")


def test_each_chart_is_drawn_from_the_report(open_page, expect):
    page = open_page()
    expect(page.locator("#scatter .point")).to_have_count(4)
    expect(page.locator("#ratio .column").first).to_be_visible()
    expect(page.locator("#turns .column")).to_have_count(2)
    expect(page.locator("[data-slices=tool] tbody tr")).to_have_count(4)
    expect(page.locator("#compressors")).to_be_hidden()
    page.click("[data-slices=tool] a:text-is('ls')")
    expect(tools(page)).to_have_text(["ls"])


def test_several_compressors_get_a_point_each(open_page, expect):
    kept = {"gentle": SERVICE.rpartition("\n")[0], "harsh": "port=8080"}
    page = open_page([exchange((SERVICE, text), compressor=name) for name, text in kept.items()])
    expect(page.locator("#compressors text.name")).to_have_text(["gentle", "harsh"])
    gentle, harsh = (point.bounding_box() for point in page.locator("#compressors circle").all())
    assert harsh["x"] > gentle["x"]
    assert harsh["y"] > gentle["y"]
    expect(page.locator("section:visible h2")).to_have_text(["Each compressor", "Results, worst first"])
    page.click("#compressors a:text-is('gentle')")
    expect(page.locator("#list .chip.by")).to_have_text(["gentle"])


def test_it_follows_the_systems_theme_until_told_otherwise(open_page):
    page = open_page(color_scheme="dark")
    red = "parseInt(getComputedStyle(document.documentElement).backgroundColor.slice(4))"
    assert page.evaluate(red) < 50
    page.click("#theme")
    assert page.evaluate(red) > 200


def test_verdicts_differ_in_more_than_colour(open_page):
    page = open_page()
    page.click("#list a")
    page.wait_for_selector("#viewer-score mark")
    look = "mark => { const s = getComputedStyle(mark); return s.textDecorationLine + s.textDecorationStyle }"
    assert len({mark.evaluate(look) for mark in page.locator("#viewer-score mark").all()}) == 4


@pytest.mark.parametrize(("text", "shown"), AS_SHOWN)
def test_users_text_stays_text(open_page, expect, text, shown):
    page = open_page([marked_up(text)])
    for part in (
        "#distortions",
        "#needed",
        "#unmeasured",
        "#protect",
        "#list",
        "#session",
        "[data-slices=tool]",
    ):
        expect(page.locator(part)).to_contain_text(shown)
    page.click("#list a")
    # An error's text is kept without its terminal escapes.
    for part in ("#viewer-title", "#viewer-about", "#texts", *(["#inspector"] if text == shown else [])):
        expect(page.locator(part)).to_contain_text(shown)
    expect(page.locator("img")).to_have_count(0)


def test_masking_leaves_the_marks_in_place(open_page, expect):
    page = open_page([leaky()])
    page.click("#list a")
    expect(page.locator("#texts mark.lost").last).to_have_text("/srv/app/current")
    assert not any(secret in page.inner_text("#viewer") for secret in SECRETS)


def test_a_long_list_is_drawn_a_part_at_a_time(open_page, expect):
    page = open_page([exchange(*((f"pid={45000 + n}", "") for n in range(150)))])
    expect(page.locator("#count")).to_have_text("150 results, showing 10")
    page.click("#more")
    expect(tools(page)).to_have_count(110)


def test_a_report_with_no_changed_result_still_opens(open_page, expect):
    expect(open_page([exchange(("port=8080",) * 2)]).locator("#count")).to_have_text("0 results")
