"""The facts that a user defines with patterns in the configuration."""

from headroom_probes.analyzer.facts.parsed import ParsedText
from headroom_probes.analyzer.facts.values import FoundFact, Value
from headroom_probes.analyzer.model.config import Config


def custom_facts(parsed: ParsedText, config: Config) -> list[FoundFact]:
    text = parsed.text
    dimensions = {pattern.name: pattern.dimension for pattern in config.patterns}
    places: dict[tuple[str, str], list[Value]] = {}
    for pattern in config.patterns:
        for start, end in pattern.spans(text):
            found = text[start:end]
            value = Value(pattern.name, found, found, (start, end))
            places.setdefault((pattern.name, found), []).append(value)
    return [(dimensions[kind], values) for (kind, _), values in places.items()]
