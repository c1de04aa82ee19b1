"""Works out which of the transforms that a compressor reported for a request changed a given result."""

import re
from collections.abc import Iterable, Sequence

INFERRED = " (inferred)"

_LABEL_DETAILS = re.compile(r":\d[\d.]*[a-z]*$|\(.*\d.*\)$|:(?:[A-Z]:)?[^:]*(?:[/\\].*|\.[a-z]\w*$)")
# Headroom also labels what it left alone, and its bookkeeping.
_TOUCHES_NOTHING = re.compile(
    r"^cache_|:protected:|_protected$|:excluded:(?!lossless)|:netcost_|_verbatim$|noop$|^skipped:|system_prompt"
)
_FOR_DEFINITIONS = re.compile(r"tool_(?:schema|desc)")
_FOR_KIND = {
    "json": "crusher|json|table",
    "tabular": "crusher|tabular|table",
    "code": "code",
    "prose": "text|kompress|prose",
    "log": "log",
    "diff": "diff",
    "search": "search|paths",
}


def plain_labels(labels: Iterable[str]) -> list[str]:
    """Distinct labels, without the ratios, counts and paths that would make each one unique."""
    return list(dict.fromkeys(_LABEL_DETAILS.sub("", label) for label in labels))


def candidates(labels: Iterable[str], *, definition: bool) -> list[str]:
    """The request's labels that could have touched a result, or a tool definition."""
    return [
        label
        for label in plain_labels(labels)
        if not _TOUCHES_NOTHING.search(label) and bool(_FOR_DEFINITIONS.search(label)) == definition
    ]


def attribute(labels: Sequence[str], *, certain: bool, kind: str, form: str) -> tuple[list[str], bool]:
    """The transforms that changed a result, and whether they had to be inferred from its kind or form."""
    if labels and certain:
        return list(labels), False
    pattern = _FOR_KIND.get(kind)
    fitting = [label for label in labels if pattern and re.search(pattern, label)]
    return fitting if len(fitting) == 1 else [form or "unknown"], True
