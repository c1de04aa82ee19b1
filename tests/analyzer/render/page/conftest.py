"""The page in headless Chromium, from `file://`. No test may cause a console error, a dialog or a request."""

import shutil
import tempfile
from pathlib import Path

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
def write_page(tmp_path):
    def write(records=None, select=None):
        """The address of a new page on these records."""
        folder = Path(tempfile.mkdtemp(dir=tmp_path))
        scope = Scope(["recording"], select=select or Selection())
        recording = write_recording(folder / "recording", *(records or everyday()))
        analysis = analyze(recording, cache=False, select=scope.select)
        (folder / "report.html").write_text(render(analysis, scope), encoding="utf-8")
        return (folder / "report.html").as_uri()

    return write


@pytest.fixture
def open_page(browser, write_page):
    faults, contexts = [], []

    def visit(records=None, fragment="", select=None, **options):
        address = write_page(records, select)
        contexts.append(browser.new_context(**options))
        page = contexts[-1].new_page()
        page.on("console", lambda message: faults.append(message.text))
        page.on("pageerror", faults.append)
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        page.on("request", lambda sent: sent.url.startswith(address) or faults.append(sent.url))
        page.goto(address + fragment)
        return page

    yield visit
    for context in contexts:
        context.close()
    assert faults == []
