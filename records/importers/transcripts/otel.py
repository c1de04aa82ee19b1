"""OpenTelemetry traces as OTLP JSON or Jaeger JSON. A GenAI span holds one request and its reply."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from headroom_probes.records.importers.transcripts import genai
from headroom_probes.records.importers.transcripts.entries import Entries, Entry
from headroom_probes.records.model import Exchange, Gap, Record
from headroom_probes.records.protocols.bodies import Object, mapping, objects, string

NO_REQUEST = "passed over: a trace with no GenAI request"

_NO_CONVERSATION = ("execute_tool", "create_agent", "embeddings", "embedding", "retrieval", "rerank")
_FAILED = (2, "STATUS_CODE_ERROR", "ERROR")


class _Span(NamedTuple):
    trace: str
    id: str
    parent: str
    time: float
    service: str
    attributes: Object
    events: list[tuple[str, Object]]
    failed: bool
    line: int


type _Spans = dict[tuple[str, str], _Span]


def recognises(value: Any) -> bool:
    return bool(_resources(value) or _jaeger_traces(value))


def read(stream: Iterable[Entry], entries: Entries) -> Iterator[Record]:
    spans: _Spans = {}
    for value, line in stream:
        with entries.skipping(line):
            if not recognises(value) and not mapping(value).keys() & {"resourceLogs", "resourceMetrics"}:
                raise ValueError("it holds no spans")
            spans.update(((s.trace, s.id), s) for s in (*_otlp(value, line), *_jaeger(value, line)))
    asking = sorted((s for s in spans.values() if genai.asks_a_model(s.attributes)), key=lambda s: s.time)
    if unread := _unread(asking, spans):
        for span in unread:
            entries.client = span.service or "opentelemetry"
            entries.report_unknown(span.line, genai.operation(span.attributes))
    elif not asking:
        yield Gap("notice", NO_REQUEST, 1, entries.location)
    first_agents: dict[str, str] = {}
    for span in _one_for_each_request(asking, spans):
        lineage = [span, *_ancestors(span, spans)]
        session = _inherited(lineage, "gen_ai.conversation.id") or span.trace
        agent = _inherited(lineage, "gen_ai.agent.name")
        if first_agents.setdefault(session, agent) != agent:
            session = f"{session}/{agent}"
        entries.client = span.service or "opentelemetry"
        with entries.skipping(span.line, f"span {span.id}"):
            request, reply = genai.read(span.attributes, span.events, entries)
            yield Exchange(
                id=f"{span.trace}:{span.id}",
                original=request,
                compressed=None,
                time=span.time,
                mode="capture",
                model=genai.model(span.attributes),
                session=session,
                reply=None if span.failed else reply,
            )


def _unread(asking: list[_Span], spans: _Spans) -> list[_Span]:
    """Spans of another operation that hold messages, with no request inside them to give those."""
    read = {(outer.trace, outer.id) for span in asking for outer in (span, *_ancestors(span, spans))}
    return [
        span
        for key, span in spans.items()
        if key not in read
        and genai.operation(span.attributes) not in _NO_CONVERSATION
        and genai.has_messages(span.attributes, span.events)
    ]


def _one_for_each_request(asking: list[_Span], spans: _Spans) -> list[_Span]:
    """Several libraries may each wrap one request. The innermost span with messages stands for it."""
    full = [span for span in asking if genai.has_messages(span.attributes, span.events)]
    full_ids = {(span.trace, span.id) for span in full}
    around_full = {(outer.trace, outer.id) for span in full for outer in _ancestors(span, spans)}
    around_any = {(outer.trace, outer.id) for span in asking for outer in _ancestors(span, spans)}

    def stands(span: _Span) -> bool:
        key = (span.trace, span.id)
        if key in full_ids:
            return key not in around_full
        return key not in around_any and not any((s.trace, s.id) in full_ids for s in _ancestors(span, spans))

    return list(filter(stands, asking))


def _ancestors(span: _Span, spans: _Spans) -> Iterator[_Span]:
    seen = {span.id}
    while span.parent not in seen and (parent := spans.get((span.trace, span.parent))):
        seen.add(parent.id)
        yield (span := parent)


def _inherited(lineage: list[_Span], key: str) -> str:
    return next(filter(None, (string(span.attributes.get(key)) for span in lineage)), "")


def _resources(value: Any) -> list[Object]:
    # Grafana Tempo calls them batches, and its newer API wraps the trace.
    trace = mapping(mapping(value).get("trace")) or mapping(value)
    return [batch for batch in objects(trace.get("resourceSpans") or trace.get("batches")) if _scopes(batch)]


def _scopes(resource: Object) -> list[Object]:
    return objects(resource.get("scopeSpans") or resource.get("instrumentationLibrarySpans"))


def _otlp(value: Any, line: int) -> Iterator[_Span]:
    for resource in _resources(value):
        service = string(_pairs(mapping(resource.get("resource")).get("attributes")).get("service.name"))
        for span in (span for scope in _scopes(resource) for span in objects(scope.get("spans"))):
            events = [
                (string(e.get("name")), _pairs(e.get("attributes"))) for e in objects(span.get("events"))
            ]
            trace, id, parent = (string(span.get(key)) for key in ("traceId", "spanId", "parentSpanId"))
            time = _whole(span.get("startTimeUnixNano")) / 1e9
            failed = mapping(span.get("status")).get("code") in _FAILED
            yield _Span(
                trace, id, parent, time, service, _pairs(span.get("attributes")), events, failed, line
            )


def _jaeger_traces(value: Any) -> list[Object]:
    traces = objects(mapping(value).get("data")) or [mapping(value)]
    return [trace for trace in traces if "traceID" in trace and "spans" in trace]


def _jaeger(value: Any, line: int) -> Iterator[_Span]:
    for trace in _jaeger_traces(value):
        for span in objects(trace["spans"]):
            process = mapping(mapping(trace.get("processes")).get(string(span.get("processID"))))
            parent = next((string(link.get("spanID")) for link in objects(span.get("references"))), "")
            tags, logs = (
                _pairs(span.get("tags")),
                [_pairs(log.get("fields")) for log in objects(span.get("logs"))],
            )
            yield _Span(
                string(trace["traceID"]),
                string(span.get("spanID")),
                parent,
                _whole(span.get("startTime")) / 1e6,
                string(process.get("serviceName")),
                tags,
                [(string(log.get("event")), log) for log in logs],
                tags.get("otel.status_code") in _FAILED,
                line,
            )


def _pairs(pairs: Any) -> Object:
    return {string(pair.get("key")): _plain(pair.get("value")) for pair in objects(pairs)}


def _plain(value: Any) -> Any:
    """OTLP wraps each value in an object that names its type. Jaeger does not."""
    if not isinstance(value, dict):
        return value
    if "arrayValue" in value:
        return [_plain(item) for item in objects(mapping(value["arrayValue"]).get("values"))]
    if "kvlistValue" in value:
        return _pairs(mapping(value["kvlistValue"]).get("values"))
    if isinstance(value.get("intValue"), str):
        return int(value["intValue"])
    return next(iter(value.values()), None)


def _whole(value: Any) -> int:
    """OTLP writes a 64-bit integer as a string, and a JavaScript tool may make a float of it."""
    number = int(value) if string(value).isdecimal() else value
    return int(number) if isinstance(number, int | float) and 0 <= number < 2**64 else 0
