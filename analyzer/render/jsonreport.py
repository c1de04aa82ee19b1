"""Reports as JSON."""

import json

import msgspec


def to_json(report: object) -> bytes:
    try:
        return msgspec.json.encode(report) + b"\n"
    except UnicodeEncodeError:
        # A lone surrogate has no UTF-8 form, but it does have a JSON escape.
        return json.dumps(msgspec.to_builtins(report), separators=(",", ":")).encode() + b"\n"
