"""Charts and tables lead to the results behind them."""

import re

import pytest

from headroom_probes.analyzer.model.selection import Selection
from tests.builders import exchange
from tests.views import SERVICE, everyday

pytestmark = pytest.mark.slow


def test_every_column_and_row_leads_to_results_with_as_many_facts(open_page):
    page = open_page()
    for link in page.locator("#ratio a, #turns a").all():
        counted = sum(
            map(int, re.findall(r"(\d+) (?:retained|recoverable|lost)", link.get_attribute("aria-label")))
        )
        link.click()
        listed = page.locator("#list [data-unit=lost]").all_inner_texts()
        assert 0 < len(listed) < 4
        assert sum(int(text.split()[-1]) for text in listed) >= counted > 0
    for key in ("tool", "kind", "transform", "session"):
        rows = page.locator(f"[data-slices={key}] tbody tr")
        assert rows.locator("a").count() == rows.count() > 0
        rows.locator("a").first.click()
        assert page.locator("#list a").count() > 0


def test_the_keyboard_reaches_each_point_and_results_that_overlap(open_page, expect):
    twins = [(f"pid={45000 + n}", "") for n in range(3)]
    page = open_page([exchange(*twins, ("size=512\n\n\n\n\n", "size=512"))])
    page.locator("#scatter a[tabindex='0']").focus()
    page.keyboard.press("Enter")
    expect(page.locator("#count")).to_have_text("3 of 4 results match")
    page.go_back()
    expect(page.locator("#scatter a[tabindex='0']")).to_be_focused()
    for key in ("ArrowRight", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#texts")).to_contain_text("size=512")


def test_a_table_link_works_twice_and_back_returns_to_it(open_page, expect):
    page = open_page()
    link = page.locator("[data-slices=tool] a:text-is('ls')")
    for _ in range(2):
        link.click()
        expect(page.locator("#list a")).to_be_in_viewport()
        expect(link).not_to_be_in_viewport()
    page.go_back()
    expect(link).to_be_in_viewport()
    expect(link).to_be_focused()


def test_a_page_of_one_tool_charts_no_other_tools_figures(open_page, expect):
    other = exchange((SERVICE * 2, ""), id="r9", tool="other", session="alpha")
    page = open_page([*everyday(), other], select=Selection(tools=("status",)))
    expect(page.locator("#turns a")).to_have_count(1)
    expect(page.locator("#turns")).not_to_contain_text("tokens", ignore_case=True)
