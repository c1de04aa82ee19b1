"""Tells a word that says something else from a shorter one that a compressor put for it."""

_OPPOSITES = (
    ("true yes on", "false no off"),
    ("allow accept grant permit", "deny denied reject refuse forbid block"),
    ("pass succe ok good healthy", "fail error bad broken"),
    ("start run open up", "stop close down exit"),
    ("add creat insert install", "remov delet drop"),
    ("before above over max more high", "after below under min less low"),
    ("read get", "write set"),
    ("always all", "never none"),
    ("and", "or"),
    ("in input", "out output"),
    ("first", "last"),
    ("new", "old"),
    ("required must", "optional may"),
    ("public", "private"),
    ("present found", "absent missing"),
)
"""The starts of words, of which those on one side contradict those on the other."""
_NEGATING = ("un", "in", "im", "dis", "non", "a")
_SAME_SENSE = frozenset(("ok", "pass", "passed", "success", "succeeded", "successful", "done", "completed"))


def is_synonym(old: str, new: str) -> bool:
    """A compressor swaps words to save room, so a shorter one is taken to mean the same, unless it cannot.

    `using` as `via` is one. `allowed` as `denied`, `unsafe` as `safe` and `live` as `sandbox` are not.
    """
    if is_same_state(old, new):
        return True
    is_negated = any(old == prefix + new for prefix in _NEGATING) or (old[:3], new[:2]) == ("dis", "en")
    is_opposite = any(
        (_is_one_of(old, one) and _is_one_of(new, other)) or (_is_one_of(old, other) and _is_one_of(new, one))
        for one, other in _OPPOSITES
    )
    return len(new) < len(old) and not is_negated and not is_opposite


def is_same_state(old: str, new: str) -> bool:
    return {old, new} <= _SAME_SENSE


def _is_one_of(word: str, stems: str) -> bool:
    """With an ending such as `ed`, `ping` or `ssful`, unless the stem is too short to tell."""
    return any(word == stem or (len(stem) > 2 and word.startswith(stem)) for stem in stems.split())
