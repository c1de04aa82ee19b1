"""The page on a phone and on paper."""

import pytest

from tests.builders import exchange
from tests.views import SERVICE, everyday, marked_up

pytestmark = pytest.mark.slow

OVERFLOW = "node => node.scrollWidth - node.clientWidth"
CUT_OFF = """nodes => nodes.filter(node => {
    const box = node.getBoundingClientRect();
    const clipped = node.scrollWidth > node.clientWidth + 1 || node.scrollHeight > node.clientHeight + 1;
    return box.right > innerWidth || (clipped && getComputedStyle(node).overflow !== "visible");
}).map(node => node.textContent)"""


@pytest.mark.parametrize("spacing", ["0", "2px"], ids=["this machine's font", "a much wider font"])
def test_a_narrow_window_never_scrolls_sideways(open_page, expect, spacing):
    page = open_page([*everyday(), marked_up("very_long_name_" * 20)], viewport={"width": 360, "height": 700})
    page.locator("body, button").evaluate_all(
        f"all => all.forEach(each => each.style.letterSpacing = '{spacing}')"
    )
    assert page.locator("html").evaluate(OVERFLOW) <= 0
    # Printing and full-page screenshots squeeze the window for a moment.
    for width in (20, 360):
        page.set_viewport_size({"width": width, "height": 700})
        page.evaluate("new Promise(requestAnimationFrame)")
    page.click("#list a")
    expect(page.locator("mark.current").first).to_be_in_viewport()
    assert [page.locator(part).evaluate(OVERFLOW) for part in ("#viewer", "#texts")] == [0, 0]


def test_a_phone_cuts_off_no_name_column_call_or_use(open_page, expect):
    tool, compressor = "mcp__kubernetes__describe_deployment", "py:acme.compress:keep_errors_only"
    named = exchange((SERVICE, "All tests passed"), id="r9", tool=tool, compressor=compressor)
    page = open_page([*everyday(), named], viewport={"width": 390, "height": 800})
    assert page.locator("th, td, .use, .scroll, #list .name > *").evaluate_all(CUT_OFF) == []
    assert page.locator(".slices .bar").first.bounding_box()["width"] > 60
    row = page.locator("#list a", has_text=tool)
    expect(row.locator(".by")).to_have_text(compressor)
    assert row.locator(".name code").bounding_box()["width"] > 200


def test_the_buttons_stay_in_view_on_a_phone_held_sideways(open_page, expect):
    long = "a line with no fact\n" * 300
    page = open_page([exchange((long + SERVICE, long))], viewport={"width": 740, "height": 340})
    page.click("#list a")
    for part in ("mark.current", "#close", "#next-stop", "#next-result", "#inspector .chip"):
        expect(page.locator(part).first).to_be_in_viewport(ratio=1)
    assert page.locator("#texts").bounding_box()["height"] > 340 / 2


def test_dark_mode_prints_dark_text(open_page):
    page = open_page(color_scheme="dark")
    red = "parseInt(getComputedStyle(document.body).color.slice(4))"
    assert page.evaluate(red) > 200
    page.emulate_media(media="print")
    assert page.evaluate(red) < 50
