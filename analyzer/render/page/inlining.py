"""The styles, scripts and templates that go inside a page."""

import base64
import hashlib
from importlib.resources import files

ASSETS = files("headroom_probes.analyzer.render.page") / "assets"


def asset(name: str) -> str:
    return (ASSETS / name).read_text(encoding="utf-8")


def content_hash(text: str) -> str:
    """How a content security policy names an inline style or script."""
    return "sha256-" + base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()
