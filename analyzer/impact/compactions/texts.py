"""Each side of a compaction as one text, and whether such a text holds a value."""

import functools
import re
from collections.abc import Iterator, Sequence

from headroom_probes.analyzer.facts.spellings import has_name
from headroom_probes.analyzer.facts.wording import FILLERS, plain_words
from headroom_probes.analyzer.impact import written
from headroom_probes.analyzer.model.verdicts import Span
from headroom_probes.records.markers.summaries import is_summary
from headroom_probes.records.model import Message

_REACH = 150
"""Characters on each side of a value: about a sentence."""
_SENTENCE_END = re.compile(r" (?<=[^\d\s][.!?] ) *(?=[A-Z])| (?<=\d[.!?] ) *(?=[A-Z][a-z]* )|\n")
_NUMBER = re.compile(r"\d+(?:,\d{3})*(?:\.\d+)*")
_IN_A_NUMBER, _NUMBER_ENDS = re.compile(r"(?<=\d)|(?<=\d[.,])"), re.compile(r"(?!\d|[.,]\d*[1-9])")
_PATH_ENDS = re.compile(r"(?![\w-]|\.\w)")
_NUMBER_WORDS = "zero one two three four five six seven eight nine ten eleven twelve"
_HASH = re.compile(r"[0-9a-f]{7,}")
_SHORTEST_HASH = 7
_VAGUE = FILLERS | {"i", "we", "you", "user", "use", "set", "must", "should", "be", "or", "not", "now", "all"}
_STEM = 5
"""Words that start with so many equal letters count as one: `connect` and `connections`."""


class Conversation:
    """Messages as a person would read them, each under a line that says whose it is."""

    def __init__(self, messages: Sequence[Message], after: "Conversation | None" = None) -> None:
        """With `after`, it is that conversation and then these messages."""
        self.messages: Sequence[Message] = [*after.messages, *messages] if after else messages
        self.starts: dict[Message, int] = dict(after.starts) if after else {}
        """Where each message's own text starts."""
        opening = after.text if after else ""
        parts, length = [], len(opening)
        for message in messages:
            head = f"[{'summary' if is_summary(message) else message.role}]\n"
            self.starts.setdefault(message, length + len(head))
            lines = [message.text] * bool(message.text)
            for call in message.calls:
                given = written.arguments(call.name, call.arguments)
                lines += [f"[call {call.name}]", *(f"{p.key}: {p.text}" if p.key else p.text for p in given)]
            parts.append(head + "\n".join(lines) + "\n\n")
            length += len(parts[-1])
        self.text: str = opening + "".join(parts)
        self._after, self._parts = after, parts

    @functools.cached_property
    def folded(self) -> str:
        # Part by part, as most parts are ASCII, which is far quicker.
        parts = [part.lower() for part in self._parts]
        parts = [part.replace("\\\\", "/").replace("\\", "/") if "\\" in part else part for part in parts]
        return "".join([self._after.folded if self._after else "", *parts])

    def span_of(self, value: str, message: Message | None = None) -> tuple[Span, ...]:
        start = self.text.find(value, self.starts.get(message, 0) if message else 0)
        return ((start, start + len(value)),) if start >= 0 else ()

    def has_word(self, name: str) -> bool:
        return has_name(self.folded, name.lower())

    def has_artifact(self, value: str) -> bool:
        """A path may be given by its last parts, and a hash by its start."""
        value = value.lower().replace("\\", "/").removeprefix("./").rstrip("/")
        if _HASH.fullmatch(value):
            starts = re.findall(rf"\b{value[:_SHORTEST_HASH]}[0-9a-f]*", self.folded)
            return any(value.startswith(start) or start.startswith(value) for start in starts)
        if has_name(self.folded, value):
            return True
        steps = [] if "://" in value else value.split("/")
        tails = ("/".join(steps[start:]) for start in range(1, len(steps)))
        return any(tail and self.stands_alone(tail) for tail in tails)

    def stands_alone(self, tail: str) -> bool:
        """Whether the end of a path stands somewhere with no other folder before it."""
        for start, _ in _places(self.folded, tail, _PATH_ENDS):
            before = self.folded[max(start - 4, 0) : start]
            if not re.search(r"[\w/.-]\Z", before) or re.search(r"(?:\.|…)/\Z", before):
                return True
        return False

    def number_places(self, number: str) -> Iterator[Span]:
        """Where the number stands, with or without its commas, or as a word."""
        digits = bare_number(number)
        forms = {digits, f"{int(digits):,}" if digits.isdecimal() and len(digits) < _REACH else digits}
        forms.update(word for at, word in enumerate(_NUMBER_WORDS.split()) if str(at) == digits)
        for form in forms:
            for start, end in _places(self.text, form, _NUMBER_ENDS):
                if not _IN_A_NUMBER.match(self.text, start):
                    yield start, end

    def has_number_beside(self, number: str, subject: set[str]) -> bool:
        return any(subject & stems(sentence_at(self.text, span)) for span in self.number_places(number))


def _places(text: str, part: str, ends: re.Pattern[str]) -> Iterator[Span]:
    """Where `part` stands with `ends` matching after it. A pattern for each part would be slow to compile."""
    start = text.find(part)
    while start >= 0:
        end = start + len(part)
        if is_whole := ends.match(text, end):
            yield start, end
        start = text.find(part, end if is_whole and part else start + 1)


def bare_number(text: str) -> str:
    """Without its sign, unit and commas."""
    found = _NUMBER.search(text)
    return found[0].replace(",", "") if found else text


def sentence_at(text: str, span: Span) -> str:
    start, end = span
    before = _SENTENCE_END.split(text[max(start - _REACH, 0) : end])[-1]
    return (before + _SENTENCE_END.split(text[end - 1 : end + _REACH])[0][1:]).strip()


def stems(text: str) -> set[str]:
    """The words that can say what a value belongs to."""
    return set(stem_list(text))


def stem_list(text: str) -> list[str]:
    words = plain_words(re.sub(r"(?<=[a-z])(?=[A-Z])|[_\d]", " ", text))
    return [_stem(word) for word in words if word not in _VAGUE]


@functools.lru_cache(maxsize=2**14)
def _stem(word: str) -> str:
    return re.sub("(?<=..)(?:ie|y)$", "i", word)[:_STEM]
