"""JSON that keeps every number as it was written, and checks on its shape."""

import json
from typing import Any, Self

import msgspec

type Object = dict[str, Any]

_LARGEST_COUNT = 2**53
"""Past this, a JSON reader cannot keep an integer exact."""


class _Spelled(float):
    """A number such as 7.50 or 0.12345678901234567890, whose digits a float would change."""

    spelling: str

    def __new__(cls, spelling: str) -> Self:
        number = super().__new__(cls, spelling)
        number.spelling = spelling
        return number


def _number(spelling: str) -> float:
    number = float(spelling)
    return number if repr(number) == spelling else _Spelled(spelling)


_DECODER = msgspec.json.Decoder(float_hook=_number)
_ENCODER = msgspec.json.Encoder(enc_hook=lambda number: msgspec.Raw(number.spelling))


def parse(data: bytes | str) -> Any:
    """Any JSON value, with lone surrogates and NaN allowed."""
    try:
        try:
            return _DECODER.decode(data)
        except (msgspec.DecodeError, UnicodeError):
            return json.loads(data, parse_float=_number, parse_constant=_Spelled)
    except RecursionError:
        raise ValueError("the JSON is nested too deeply") from None
    except json.JSONDecodeError as error:
        raise ValueError(f"not JSON ({error.msg.lower()} at character {error.pos})") from None
    except UnicodeError:
        raise ValueError("not UTF-8") from None


def parse_body(data: bytes) -> Object:
    """A body as a dictionary. Write it out with `dump_body`, which keeps its numbers' digits."""
    return as_object(parse(data), "the body")


def dump_body(body: Object) -> bytes:
    # A lone surrogate can only stand in a string, where its escape is valid JSON.
    return compact(body).encode("utf-8", "backslashreplace")


def compact(value: Any) -> str:
    try:
        try:
            return _ENCODER.encode(value).decode()
        except UnicodeError:
            return _with_surrogates(value)
    except RecursionError:
        raise ValueError("the JSON is nested too deeply") from None


def _with_surrogates(value: Any) -> str:
    if isinstance(value, dict):
        members = (f"{_with_surrogates(key)}:{_with_surrogates(item)}" for key, item in value.items())
        return "{" + ",".join(members) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(_with_surrogates, value)) + "]"
    return value.spelling if isinstance(value, _Spelled) else json.dumps(value, ensure_ascii=False)


def exact_object(text: str) -> Object | None:
    """The JSON object that `compact` writes as exactly `text`, if there is one."""
    try:
        value = parse(text)
        return value if isinstance(value, dict) and compact(value) == text else None
    except ValueError:
        return None


def as_object(value: Any, what: str) -> Object:
    if not isinstance(value, dict):
        raise ValueError(f"{what} is not a JSON object")
    return value


def as_objects(value: Any, what: str) -> list[Object]:
    if not isinstance(value, list) or not all(isinstance(item, dict) for item in value):
        raise ValueError(f"{what} is not a list of JSON objects")
    return value


# These four read fields that are optional: a value of another type counts as absent.


def mapping(value: Any) -> Object:
    return value if isinstance(value, dict) else {}


def objects(value: Any) -> list[Object]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def string(value: Any) -> str:
    return value if isinstance(value, str) else ""


def count(value: Any) -> int:
    return int(value) if isinstance(value, int | float) and 0 <= value < _LARGEST_COUNT else 0
