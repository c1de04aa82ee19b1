"""A user's patterns, ignored text, markers and prices, from `headroom-probes.toml` or `pyproject.toml`."""

import functools
import math
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec
import regex

from headroom_probes.analyzer.model.cost import Price
from headroom_probes.analyzer.model.keys import BadKeys, check_keys
from headroom_probes.analyzer.model.verdicts import DIMENSIONS, Dimension, Span
from headroom_probes.records.errors import ProbesError
from headroom_probes.records.files import Location, read_text
from headroom_probes.records.markers.definitions import MarkerSet, MarkerStyle

_CONFIG_FILE, _PYPROJECT, _TABLE = "headroom-probes.toml", "pyproject.toml", "headroom-probes"
_BAD_KEYS = "{where} must be a table with the keys: {keys}.", "unknown key '{key}' in {where}. {advice}"
_TIMEOUT_SECONDS = 10
"""How long one pattern may take on one text. A large text gets this much more for each 10 MB."""


class BadConfig(ProbesError):
    """The configuration cannot be used as it stands."""


class Pattern(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A kind of fact that a user defines."""

    name: str
    pattern: str
    """A regular expression. The fact is its group `value` if it has one, or else the whole match."""
    dimension: Dimension = "artifacts"

    def spans(self, text: str) -> list[Span]:
        """Where this kind of fact stands in a text."""
        return list(_spans(self.pattern, text))


class Config(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    patterns: tuple[Pattern, ...] = ()
    ignore: tuple[str, ...] = ()
    """Regular expressions. What stands within a match is neither a fact nor a distortion."""
    markers: tuple[MarkerStyle, ...] = ()
    prices: tuple[Price, ...] = ()
    """The first that matches a model replaces its listed price."""

    def marker_set(self) -> MarkerSet:
        """The user's marker styles, then the built-in ones."""
        return _marker_set(self.markers)

    def ignored(self, text: str) -> list[Span]:
        """The parts of a text to ignore: in order, and not overlapping."""
        merged: list[Span] = []
        for start, end in sorted(span for pattern in self.ignore for span in _spans(pattern, text)):
            if merged and start <= merged[-1][1]:
                merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
            else:
                merged.append((start, end))
        return merged


def load_config(path: Location | None = None) -> Config:
    """The configuration in `path`, else the nearest one from the current folder up, else the default."""
    if path is not None:
        table = _read_table(path)
        if table is None:
            raise BadConfig(f"{path} has no [tool.{_TABLE}] table.")
        return _parse(table, path)
    for folder in (Path.cwd(), *Path.cwd().parents):
        for file in (folder / _CONFIG_FILE, folder / _PYPROJECT):
            # Another project's broken pyproject.toml is not ours to complain about.
            is_ours = file.is_file() and (file.name == _CONFIG_FILE or _mentions_us(file))
            if is_ours and (table := _read_table(file)) is not None:
                return _parse(table, file)
    return Config()


@functools.cache
def _marker_set(styles: tuple[MarkerStyle, ...]) -> MarkerSet:
    return MarkerSet.builtin().extended(styles)


@functools.cache
def _compiled(pattern: str) -> regex.Pattern[str]:
    return regex.compile(pattern, regex.MULTILINE)


def _spans(pattern: str, text: str) -> Iterator[Span]:
    compiled = _compiled(pattern)
    group = compiled.groupindex.get("value", 0)
    try:
        for match in compiled.finditer(text, timeout=_TIMEOUT_SECONDS * (1 + len(text) / 10e6)):
            if match[group]:
                yield match.span(group)
    except TimeoutError:
        raise BadConfig(
            f"The pattern '{pattern}' takes too long on a text of {len(text):,} characters. "
            "Bound its repeats, or make them possessive."
        ) from None


def _mentions_us(file: Path) -> bool:
    return regex.search(r"tool\W+headroom[-_]probes|\[tool\]", read_text(file, errors="replace")) is not None


def _read_table(path: Location) -> Any:
    try:
        document = tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        advice = " Write patterns in 'single quotes'." if "\\" in str(error) else ""
        raise BadConfig(f"{path} is not valid TOML: {error}.{advice}") from error
    except RecursionError:
        raise BadConfig(f"{path} is nested too deeply.") from None
    tools = document.get("tool")
    if isinstance(tools, dict):
        if "headroom_probes" in tools:
            raise BadConfig(f"{path}: the table is [tool.{_TABLE}], with a hyphen.")
        if _TABLE in tools:
            return tools[_TABLE]
    return None if Path(path).name == _PYPROJECT else document


def _parse(table: Any, path: Location) -> Config:
    try:
        check_keys(table, Config.__struct_fields__, "the settings", _BAD_KEYS)
        patterns = _convert(table.get("patterns", {}), dict[str, Any], "patterns")
        ignore = _convert(table.get("ignore", ()), tuple[str, ...], "ignore")
        markers = _convert(table.get("markers", []), list[Any], "markers")
        prices = _convert(table.get("prices", {}), dict[str, Any], "prices")
        for pattern in ignore:
            _check_pattern(pattern, "ignore")
        return Config(
            tuple(_parse_pattern(name, entry) for name, entry in patterns.items()),
            ignore,
            tuple(_parse_marker(number, entry) for number, entry in enumerate(markers, 1)),
            tuple(_parse_price(model, entry) for model, entry in prices.items()),
        )
    except (BadConfig, BadKeys) as error:
        raise BadConfig(f"{path}: {error}") from None


def _parse_pattern(name: str, entry: Any) -> Pattern:
    where = f"patterns.{name}"
    if name in Config.__struct_fields__:
        raise BadConfig(f"'{name}' stands inside the patterns table. Move it above that table's heading.")
    fields = {"pattern": entry} if isinstance(entry, str) else entry
    check_keys(fields, ("pattern", "dimension"), where, _BAD_KEYS)
    if fields.get("dimension", "artifacts") not in DIMENSIONS:
        raise BadConfig(f"the dimension of {where} must be one of: {', '.join(DIMENSIONS)}.")
    pattern = _convert({"name": name, **fields}, Pattern, where)
    _check_pattern(pattern.pattern, where)
    return pattern


def _parse_marker(number: int, entry: Any) -> MarkerStyle:
    where = f"marker {number}"
    check_keys(entry, MarkerStyle.__struct_fields__, where, _BAD_KEYS)
    way = entry.get("way", "tool" if entry.get("tools") else "shell" if entry.get("command") else "none")
    if way not in ("tool", "shell", "file", "none"):
        raise BadConfig(f"the way of {where} must be one of: tool, shell, file, none.")
    style = _convert({**entry, "way": way}, MarkerStyle, where)
    where = f"the marker '{style.name}'"
    has_handle = "handle" in _check_pattern(style.pattern, where).groupindex
    if way != "none" and not has_handle:
        raise BadConfig(f"the pattern of {where} needs a group (?P<handle>...).")
    if has_handle and (way == "none" or (way == "tool" and not style.tools)):
        raise BadConfig(f"{where} has a handle, so it needs 'tools', or a 'way' of shell or file.")
    if style.command and "handle" not in _check_pattern(style.command, where).groupindex:
        raise BadConfig(f"the command of {where} needs a group (?P<handle>...).")
    return style


def _parse_price(model: str, entry: Any) -> Price:
    where = f"the price of '{model}'"
    if isinstance(entry, dict) and any(isinstance(value, dict) for value in entry.values()):
        raise BadConfig(f'{where} holds a table. Put a name with a dot in quotes, as in "gpt-5.2".')
    check_keys(entry, Price.__struct_fields__[1:], where, _BAD_KEYS)
    price = _convert({**entry, "model": model}, Price, where)
    if not all(0 <= value < math.inf for value in entry.values()):
        raise BadConfig(f"{where} must be in dollars for a million tokens: 0 or more.")
    return price


def _convert[T](value: Any, kind: type[T], where: str) -> T:
    try:
        return msgspec.convert(value, kind)
    except msgspec.ValidationError as error:
        raise BadConfig(f"{where}: {str(error).replace('`object`', '`table`')}.") from None


def _check_pattern(pattern: str, where: str) -> regex.Pattern[str]:
    if "\b" in pattern:
        raise BadConfig(f"{where}: in double quotes, \\b is a backspace. Write patterns in 'single quotes'.")
    try:
        compiled = _compiled(pattern)
    except (regex.error, RecursionError) as error:
        raise BadConfig(f"{where}: '{pattern}' is not a regular expression: {error}.") from None
    if compiled.fullmatch(""):
        raise BadConfig(f"{where}: '{pattern}' matches empty text. It must need at least one character.")
    return compiled
