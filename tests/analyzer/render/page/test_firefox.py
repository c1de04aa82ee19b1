"""The page's main paths in Debian's Firefox. Playwright cannot drive it, so this speaks WebDriver BiDi."""

import json
import shutil
import subprocess
import time

import pytest

from tests.builders import exchange
from tests.views import everyday

pytestmark = pytest.mark.slow

ENTER, ESCAPE = "\ue007", "\ue00c"


class Tab:
    def __init__(self, socket):
        self._socket = socket
        self.logged = []
        self._ask("session.new", capabilities={})
        self._ask("session.subscribe", events=["log.entryAdded"])
        self._context = self._ask("browsingContext.create", type="tab")["context"]

    def _ask(self, method, **params):
        self._socket.send(json.dumps({"id": 1, "method": method, "params": params}))
        while (answer := json.loads(self._socket.recv(timeout=60)))["type"] == "event":
            self.logged.append(answer["params"]["text"])
        assert answer["type"] == "success", answer
        return answer["result"]

    def open(self, address):
        self._ask("browsingContext.navigate", context=self._context, url=address, wait="complete")

    def press(self, keys):
        strokes = [{"type": kind, "value": key} for key in keys for kind in ("keyDown", "keyUp")]
        actions = [{"type": "key", "id": "keyboard", "actions": strokes}]
        self._ask("input.performActions", context=self._context, actions=actions)

    def run(self, script):
        done = self._ask(
            "script.evaluate", expression=script, target={"context": self._context}, awaitPromise=False
        )
        assert done["type"] == "success", done
        return done["result"].get("value")

    def expect(self, condition):
        deadline = time.monotonic() + 15
        while not self.run(condition):
            assert time.monotonic() < deadline, condition
            time.sleep(0.05)


@pytest.fixture
def tab(tmp_path):
    from websockets.sync.client import connect

    firefox = shutil.which("firefox-esr")
    assert firefox, "This test needs firefox-esr on PATH."
    command = [firefox, "--headless", "--offline", "--profile", tmp_path, "--remote-debugging-port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            address = next(line.split()[-1] for line in process.stderr if "BiDi listening" in line)
            with connect(f"{address}/session", proxy=None, ping_interval=None) as socket:
                yield Tab(socket)
        finally:
            process.terminate()


def in_view(selector):
    """A script that tells whether an element is what is drawn at its own place."""
    return f"""{{
        const node = document.querySelector("{selector}"), box = node.getClientRects()[0];
        node.contains(document.elementFromPoint(box.left + box.width / 2, box.top + box.height / 2));
    }}"""


def test_searching_stepping_and_going_back_work_in_firefox(tab, write_page):
    rows = [{"host": f"web-{n}", "zone": "eu-west " * 12, "pid": 61000 + n} for n in range(3)]
    slim = [{"host": row["host"], "pid": row["pid"]} for row in rows]
    tab.open(write_page([*everyday(), exchange((json.dumps(rows), json.dumps(slim)), id="r9")]))
    tab.press("/61002")
    tab.run("document.querySelector('#list a').focus()")
    tab.press(ENTER)
    for position in ("1 of 2", "2 of 2"):
        tab.expect(f"document.querySelector('#inspector').innerText.includes('{position}')")
        tab.press("w")
        tab.expect(in_view(".current"))
        heights = "[...document.querySelectorAll('.match')].map(match => match.getBoundingClientRect().y)"
        tab.expect(f"new Set({heights}).size == 1")
        tab.press("n")
    tab.press(ESCAPE)
    tab.expect("location.hash == '#q=61002' && document.activeElement.matches('#list a')")
    tab.run("document.querySelector('#ratio a').focus()")
    tab.press(ENTER)
    tab.expect(f"if (location.hash.includes('ratio')) {in_view('#only')}")
    tab.run("history.back()")
    tab.expect(f"if (location.hash == '#q=61002') {in_view('#ratio a')}")
    assert tab.logged == []
