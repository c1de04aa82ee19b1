"""Replaces the secrets in records before they are written."""

from typing import Any

import msgspec

from headroom_probes.records.model import Record
from headroom_probes.records.secrets import mask_secrets


class Redactor:
    def redact(self, record: Record) -> Record:
        redacted: Record = _masked(record)
        return redacted


def _masked(value: Any) -> Any:
    if isinstance(value, str):
        return mask_secrets(value)
    if isinstance(value, tuple):
        return tuple(map(_masked, value))
    if isinstance(value, dict):
        return {key: _masked(item) for key, item in value.items()}
    if isinstance(value, msgspec.Struct):
        return type(value)(**_masked(msgspec.structs.asdict(value)))
    return value
