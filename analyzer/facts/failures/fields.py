"""Errors in structured data: an error field, an error level, a failed status or a bad exit code."""

import functools
import re

_NOTHING = re.compile(
    r"|0+(?:\.0+)?|-|<nil>|nil|null|none|false|no|n/a|ok|undefined|success|no[ _]?errors?|\[\]|\{\}|\"\"|''"
    r"|str|string|int|integer|number|bool|boolean"
)
_FRACTION = re.compile(r"[-+]?\d*\.\d+(?:e[-+]?\d+)?%?")
_COUNT = r"[1-9]\d*"
_FAILED = (
    r"(?!no[_ -]?(?:error|fail))(?:\w+[_ -])?(?:error(?:ed)?|fail(?:ed|ure)?)|fatal|crashed|broken|panic"
    r"|timed[_ ]?out|crashloopbackoff|imagepullbackoff|errimagepull|oomkilled|evicted|(?!no_?error)\w+error"
)
_HTTP = r"[45]\d\d(?: [a-z ]+)?"
_ERROR = r"(?:err|errors?|exceptions?|failures?|fault|panic)"

# The end of a key in snake case, and the values that make it an error. None: any value but `_NOTHING`.
_FIELDS: list[tuple[str, str | None]] = [
    (r"(?:^|\.)(?:(?:num|n|total)_)?(?:errors|failures|fail|failed|failing)(?:_tests|_test_suites)?", _COUNT),
    (r"(?:^|\.)(?:fatal_)?(?:error|failure|fail|failed)_count", _COUNT),
    (rf"(?:^|\.)(?:(?:last|fatal|root)_)?{_ERROR}", None),
    (
        r"(?<!on|as|is)(?<!std|max|min)(?<!mean)(?<!standard)(?<!ignore)_(?:error|exception)",
        r"(?!no errors?$).*[a-z].* .*",
    ),
    (
        rf"(?:^|[._]){_ERROR}[._]?(?:messages?|msg|text|details?|description|reason|summary|string|cause)",
        None,
    ),
    (rf"(?:^|\.){_ERROR}[._]?(?:code|type|name|class|title|no)", None),
    (r"(?:^|\.)(?:traceback|exc_info|evalue|ename|caused_by|root_cause)", None),
    (r"(?:^|[._])(?:level|lvl|loglevel|levelname)", r"err|error|fatal|crit|critical|panic|severe|emerg"),
    (r"(?:^|[._])severity(?:_text)?", r"err|error|fatal"),
    (r"(?:^|[._])(?:status|state|result|outcome|conclusion|phase|reason|action|verdict)", _FAILED),
    (r"(?:^|\.)(?:(?:http|response)[._])?(?:status|status_?code|response_code|http_code)", _HTTP),
    (r"(?:^|[._])(?:exit_?(?:code|status)|return_?code|rc)", rf"-?{_COUNT}"),
    (r"(?:^|\.)(?:ok|success|successful|succeeded|passed)", "false"),
    (r"(?:^|\.)(?:is_error|has_errors?|failed|errored)", "true"),
]
_LONGEST_KEY, _LONGEST_VALUE = 120, 200
"""The end of a key and the start of a value decide, so no more is read."""


def is_error_field(key: str, value: object) -> bool:
    """Whether one scalar field says that something failed. The key may be dotted, as `error.message`."""
    accepted = _values_for(key[-_LONGEST_KEY:])
    if not accepted:
        return False
    text = str(value)[:_LONGEST_VALUE].strip().lower()
    # A fraction under a key like `error` is a measurement.
    says_something = not _NOTHING.fullmatch(text) and not _FRACTION.fullmatch(text)
    return any(says_something if values is None else values.fullmatch(text) for values in accepted)


@functools.lru_cache(maxsize=4096)
def _values_for(key: str) -> tuple[re.Pattern[str] | None, ...]:
    """The entries of `_FIELDS` that apply to a key."""
    name = re.sub(r"(?<=[a-z0-9])(?=[A-Z])|[ -]", "_", key.strip("@_ ")).lower()
    name = re.sub(r"\[\d*\]|\.\d+\b", "", name)
    return tuple(
        None if values is None else re.compile(values, re.DOTALL)
        for ending, values in _FIELDS
        if re.search(ending + "$", name)
    )


_PAIR = re.compile(
    r"""(?x)
    (?: (?<!\\) (["']) (?P<quoted>[\w.@-]{1,60}) \1 \ ?:\ ? | (?<![^\s]) (?P<bare>[\w.]{1,60}) = )
    (?: " (?P<double>(?:[^"\\]|\\.)*+) | ' (?P<single>[^']*+) | (?P<plain>[^\s,{}\[\]"'<>]++) )"""
)
# Pino and Bunyan number their levels. Without the other fields of a log record, 50 could be any level.
_NUMBERED_LEVEL = re.compile(r'(?=.*"level":[56]0\b)(?=.*"time":)(?=.*"pid":)')


def has_error_field(line: str) -> bool:
    """Whether a line of JSON, logfmt or XML attributes has a field that says that something failed."""
    return bool(_NUMBERED_LEVEL.match(line)) or any(
        is_error_field(
            pair["quoted"] or pair["bare"], pair["double"] or pair["single"] or pair["plain"] or ""
        )
        for pair in _PAIR.finditer(line)
    )
