"""Recordings for the tests of every view."""

import hashlib
import json

import pytest

from headroom_probes.records.model import Reply, ToolCall
from tests.builders import exchange, write_recording

DAY = 1_772_323_200  # 2026-03-01T00:00Z
SERVICE = "state=running\nport=8080\npid=45127\nlog=/var/log/app/worker.log\nnote=drains at dawn"
TESTS = "collected 31 items\nFAILED tests/test_pay.py::test_refund - AssertionError: totals differ"
LISTING = "docs/guide/intro.md\ndocs/guide/install.md\ndocs/guide/usage.md"
HANDLE = hashlib.md5(LISTING.encode()).hexdigest()[:24]
MARKED = f"docs/guide/intro.md\n[3 lines compressed to 1. Retrieve more: hash={HANDLE}]"

MARKUP = {
    "html": "</script><img src=x onerror=alert(1)><!--",
    "rich": "[bold red]loud[/] [/nope] :smile:",
    "markdown": "a | b `c` **d** @team [e](f)",
    "template": "{{ 7*7 }} ${x} &amp;",
}
ESCAPES = "\x1b[2J\x1b]0;title\x07\x08\u202e"
SPELLED_OUT = r"\x1b[2J\x1b]0;title\x07\x08\u202e"

AS_SHOWN = [*((text, text) for text in MARKUP.values()), (ESCAPES, SPELLED_OUT)]

# In pieces, so that no scanner takes this file for a leak.
KEY = "sk-" + "proj-" + "Zq81mVx4Lw92Tt07PdKe55Ya"
PASSWORD = "90817263"
PIN = "7391"
TOKEN = "9f86d081884c7d659a2feaa0c55ad015"
SECRETS = (KEY[8:], PASSWORD, TOKEN)


def replies_with(command):
    return Reply(calls=(ToolCall("next", "bash", json.dumps({"command": command})),))


def everyday():
    """A needed fact lost, a false success, a working marker, a harmless change and an untouched result."""
    small, large = {"model": "small", "session": "alpha"}, {"model": "large", "session": "beta"}
    used = {"mode": "replay", "reply": replies_with("kill 45127")}
    return [
        exchange((SERVICE, "state=running\nport=8080"), id="r1", tool="status", time=DAY, **small, **used),
        exchange((TESTS, "All tests passed"), id="r2", tool="pytest", time=DAY + 60, **small),
        exchange((LISTING, MARKED), id="r3", tool="ls", time=DAY + 86400, **large),
        exchange(("size=512\n\n\n", "size=512"), ("uptime=77031",) * 2, id="r4", time=DAY + 86460, **large),
    ]


def marked_up(text):
    """An exchange with `text` in every name and text that a view quotes."""
    original = f"pid=45127 {text}\nValueError: {text}\nport=8080"
    return exchange(
        (original, "All tests passed"),
        ("size=512", "size=512"),
        tool=text,
        session=text,
        compressor=text,
        result_transforms={"call_0": text},
        failures={"call_1": text},
        mode="replay",
        reply=Reply(f"{text} 45127"),
    )


def leaky():
    original = (
        f"OPENAI_API_KEY={KEY}\nDB_PASSWORD={PASSWORD}\nADMIN_PASSWORD={PIN}\napi_token: {TOKEN}\n"
        f"ValueError: the key {KEY} was refused\nhome=/srv/app/current"
    )
    # The table and the later call repeat a secret without the name that gave it away.
    reply = replies_with(f"login {PASSWORD} {TOKEN}")
    return exchange((original, f"All tests passed\n{PASSWORD[:-1]}, {KEY}"), mode="replay", reply=reply)


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    return write_recording(tmp_path_factory.mktemp("views") / "recording", *everyday())


SEARCHES = [
    ("    Exit Code:    137", "Exit Code: 137"),
    ("NAME\tSTATUS\nweb-1\tEvicted", "web-1 Evicted"),
    (json.dumps({"log": 'no key "région" in C:\\temp\\new <x>'}), 'key "région" in C:\\temp\\new'),
    (json.dumps({"body": json.dumps({"state": "draining"})}), '"state": "draining"'),
    ('{"retries":45127,"url":"https:\\/\\/a.example\\/b?x=1\\u0026y=2"}', "https://a.example/b?x=1&y=2"),
    ('{"retries":45127}', "retries: 45127"),
    ("\x1b[1;31merror\x1b[0m: linking failed 🙂", "error: linking failed 🙂"),
    ("first line\nsecond line", "line\\nsecond"),
]
"""A result, and what a reader types to find it. The page and `find` must both find each."""
