"""The page in headless Chromium, from `file://`. No test may cause a console error, a dialog or a request."""

import shutil

import pytest

from headroom_probes.analyzer import analyze
from headroom_probes.analyzer.model.selection import Selection
from headroom_probes.analyzer.render.page.html import page as render
from headroom_probes.analyzer.render.scope import Scope
from tests.builders import write_recording
from tests.views import everyday


@pytest.fixture(scope="package")
def browser():
    from playwright.sync_api import sync_playwright

    chromium = shutil.which("chromium")
    assert chromium, "These tests need chromium on PATH."
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def expect():
    from playwright.sync_api import expect

    expect.set_options(timeout=15_000)
    return expect


@pytest.fixture
def open_page(browser, tmp_path):
    file, faults, contexts = tmp_path / "report.html", [], []

    def visit(records=None, fragment="", select=None, **options):
        scope = Scope(["recording"], select=select or Selection())
        folder = write_recording(tmp_path / f"recording{len(contexts)}", *(records or everyday()))
        analysis = analyze(folder, cache=False, select=scope.select)
        file.write_text(render(analysis, scope), encoding="utf-8")
        contexts.append(browser.new_context(**options))
        page = contexts[-1].new_page()
        page.on("console", lambda message: faults.append(message.text))
        page.on("pageerror", faults.append)
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        page.on("request", lambda sent: sent.url.startswith(file.as_uri()) or faults.append(sent.url))
        page.goto(file.as_uri() + fragment)
        return page

    yield visit
    for context in contexts:
        context.close()
    assert faults == []
