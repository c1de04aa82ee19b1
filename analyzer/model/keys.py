"""Rejects misspelt keys in the files that users write: configuration, floors and fixtures."""

import difflib
from collections.abc import Sequence

_MESSAGES = "{where} must be a table. Its keys are: {keys}.", "unknown key {key!r} in {where}. {advice}"


class BadKeys(ValueError):
    """Whoever reads the file catches this, and adds the file's name."""


def check_keys(
    table: object, known: Sequence[str], where: str, messages: tuple[str, str] = _MESSAGES
) -> None:
    """Raises for an unknown key, which would otherwise switch a setting or a check off in silence."""
    not_a_table, unknown_key = messages
    if not isinstance(table, dict):
        raise BadKeys(not_a_table.format(where=where, keys=", ".join(known)))
    for key in table:
        if key not in known:
            raise BadKeys(unknown_key.format(key=key, where=where, advice=suggestion(key, known, "keys")))


def suggestion(word: str, known: Sequence[str], what: str) -> str:
    """The known word that was probably meant, or else a list of them all."""
    close = difflib.get_close_matches(word.lower(), known, n=1)
    return f"Did you mean {close[0]!r}?" if close else f"The {what} are: {', '.join(known)}."
