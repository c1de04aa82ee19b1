"""The decision page in headless Chromium."""

import re

import pytest

from headroom_probes.analyzer.checks.decision import decide
from headroom_probes.analyzer.checks.runs import Run
from headroom_probes.analyzer.render.page.decision import page as render
from tests.analyzer.checks.test_decision import run, text
from tests.builders import analyze_records
from tests.views import AS_SHOWN, SECRETS, leaky

pytestmark = pytest.mark.slow


@pytest.fixture
def show(browser):
    page, faults = browser.new_page(), []
    page.on("console", lambda message: faults.append(message.text))

    def visit(runs):
        page.set_content(render(decide(runs)))
        return page

    yield visit
    page.close()
    assert faults == []


@pytest.mark.parametrize("compressors", [5, 6, 12, 20])
def test_it_prints_on_one_sheet_and_fits_a_phone(show, compressors):
    harsh, safe = run("harsh", lambda at: "done").analysis, run("safe", lambda at: text(4)).analysis
    names = [f"headroom:target_ratio=0.{number},frozen=false" for number in range(compressors)]
    baselines = [Run("truncate:2361", safe, baseline_of=name) for name in names]
    page = show([*(Run(name, harsh) for name in names), *baselines])
    for paper in ("A4", "Letter"):
        assert len(re.findall(rb"/Type /Page\b", page.pdf(format=paper))) == 1
    page.set_viewport_size({"width": 390, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") <= 390


@pytest.mark.parametrize(("name", "shown"), AS_SHOWN)
def test_users_text_stays_text(show, name, shown):
    page = show([run(name, lambda at: text(4)), Run("other", None, name)])
    assert all(shown in page.inner_text(part) for part in ("h1", ".worth th", ".remark"))


def test_secrets_are_masked():
    page = render(decide([Run("leaky", analyze_records([leaky()]))]))
    assert "For example" in page and not any(secret in page for secret in SECRETS)
