"""Gemini's generateContent, as sent to the Gemini API, to Vertex AI and to Code Assist."""

import re
from functools import cache
from typing import Any, NamedTuple

from headroom_probes.records.model import Reply, Usage
from headroom_probes.records.protocols.bodies import (
    Object,
    as_object,
    as_objects,
    compact,
    count,
    exact_object,
    mapping,
    objects,
    string,
)
from headroom_probes.records.protocols.content import Content, read_content, read_json
from headroom_probes.records.protocols.messages import as_reply
from headroom_probes.records.protocols.protocol import Answer, Protocol
from headroom_probes.records.protocols.reading import Reading, read_role
from headroom_probes.records.protocols.rewriting import plain_data

# A result must be an object, so clients put plain text under one of these keys.
_WRAPPERS = ("output", "result", "content", "error")
_SCHEMA_KEYS = ("parameters", "parametersJsonSchema", "parameters_json_schema")


class Gemini(Protocol):
    name = "gemini"
    route = re.compile(r"(?:/models/([^/]+))?:(?:streamG|g)enerateContent$")

    def _read(self, body: Object) -> Reading:
        body = _inner(body)
        reading = Reading()
        instruction = _field(body, "systemInstruction")
        reading.system(read_content(mapping(instruction).get("parts", instruction)))
        for position, content in enumerate(_listed(body.get("contents"), '"contents"')):
            reading.position = position
            add_content(reading, content)
        groups = _listed(body.get("tools") or [], '"tools"')
        for group in groups:
            declarations = as_objects(_field(group, "functionDeclarations") or [], '"functionDeclarations"')
            for fields in declarations:
                schema_key = next((key for key in _SCHEMA_KEYS if key in fields), "parametersJsonSchema")
                reading.tool(declarations, fields, fields, schema_key)
            if group and _field(group, "functionDeclarations") is None:
                reading.tool(groups, group, {}, "parameters")
        # Cached content can bring tools of its own.
        reading.tools_known = not _field(body, "cachedContent")
        return reading

    def answered(self, body: Object, whole: Object, answer: Answer) -> Object:
        said = objects(_first_content(mapping(whole.get("response")) or whole).get("parts"))
        results = []
        for call in objects([_field(part, "functionCall") for part in said]):
            named = {key: call[key] for key in ("id", "name") if call.get(key)}
            text = answer(string(call.get("name")), compact(call.get("args")))
            results.append({"functionResponse": named | {"response": {"output": text}}})
        added = [{"role": "model", "parts": said}, {"role": "user", "parts": results}]
        inner = _inner(body)
        extended = inner | {"contents": [*_listed(inner.get("contents"), '"contents"'), *added]}
        return extended if inner is body else body | {"request": extended}

    def _add_tools(self, body: Object, definitions: list[Object]) -> None:
        if _field(_inner(body), "cachedContent"):
            raise ValueError("a tool cannot be added to those of cached content")
        added = [
            {"name": new["name"], "description": new["description"], _SCHEMA_KEYS[1]: new["parameters"]}
            for new in definitions
        ]
        groups = _inner(body)["tools"] = _listed(_inner(body).get("tools") or [], '"tools"')
        for group in groups:
            if declarations := _field(group, "functionDeclarations"):
                declarations += added
                return
        # Some models refuse a function beside Google's own tools, whose results are never changed.
        if not groups:
            groups.append({"functionDeclarations": added})

    def _drop_tools(self, body: Object) -> None:
        super()._drop_tools(_inner(body))

    def _join(self, events: list[Object]) -> Object:
        parts: list[Object] = []
        usage: Object = {}
        for event in events:
            event = mapping(event.get("response")) or event
            usage |= mapping(event.get("usageMetadata"))
            for part in objects(_first_content(event).get("parts")):
                joins = parts and _is_text(part) and _is_text(parts[-1], like=part)
                if joins and not _field(parts[-1], "thoughtSignature"):
                    parts[-1] |= part | {"text": parts[-1]["text"] + part["text"]}
                else:
                    parts.append(part)
        return {"candidates": [{"content": {"role": "model", "parts": parts}}], "usageMetadata": usage}

    def _reply(self, whole: Object) -> Reply:
        whole = mapping(whole.get("response")) or whole
        if not whole.keys() & {"candidates", "promptFeedback", "usageMetadata"}:
            raise ValueError('the reply has no "candidates"')
        reading = Reading()
        add_content(reading, _first_content(whole) | {"role": "model"})
        return as_reply(reading, _usage(mapping(whole.get("usageMetadata"))))


def add_content(reading: Reading, content: Object) -> None:
    named = content.get("role") or "user"
    role = read_role("user" if named in ("function", "tool") else named)
    parts = _listed(content.get("parts") or [], '"parts"')
    calls = [
        reading.calls.call(call.get("id"), call.get("name"), call.get("args"))
        for call in objects([_field(part, "functionCall") for part in parts])
    ]
    calls += [
        reading.calls.call(code.get("id"), "code_execution", code.get("code"))
        for code in objects([_field(part, "executableCode") for part in parts])
    ]
    said = read_content(parts)
    # The model speaks before its tools answer, and the user after.
    if role == "assistant" or calls:
        reading.say(role, said, tuple(calls))
    before = len(reading.messages)
    for part in parts:
        if (answer := _field(part, "functionResponse")) is not None:
            _add_result(reading, as_object(answer, '"functionResponse"'))
        elif run := mapping(_field(part, "codeExecutionResult")):
            call_id = reading.calls.answer(run.get("id"), "code_execution")
            failed = run.get("outcome") not in (None, "OUTCOME_OK")
            reading.result(call_id, read_content(run.get("output"), result=True), None, is_error=failed)
    if role != "assistant" and not calls and (any(said) or len(reading.messages) == before):
        reading.say(role, said)


def _add_result(reading: Reading, answer: Object) -> None:
    response = answer.get("response")
    if key := _wrapper(response):
        content = Content(mapping(response)[key])
    else:
        content = read_content(response) if isinstance(response, str | None) else read_json(response)
    content = Content(content.text, content.attachments + read_content(answer.get("parts")).attachments)
    failed = bool(mapping(response).get("error"))
    call_id = reading.calls.answer(answer.get("id"), answer.get("name"))
    plain = _Response(answer, key or ("error" if failed else "output"))
    reading.result(call_id, content, plain, is_error=failed)


class _Response(NamedTuple):
    """The plain text of a function's response."""

    answer: Object
    key: str
    """Where a text goes that is not a JSON object."""

    def read(self) -> str:
        response = self.answer.get("response")
        if key := _wrapper(response):
            return string(mapping(response)[key])
        text = string(response) if isinstance(response, str | None) else plain_data(response)
        # A response names its binary parts in this way.
        return "" if self.answer.get("parts") and '"$ref"' in text else text

    def write(self, text: str) -> None:
        structured = None if _wrapper(self.answer.get("response")) else exact_object(text)
        self.answer["response"] = structured if structured and not _wrapper(structured) else {self.key: text}


def _wrapper(response: Any) -> str | None:
    fields = mapping(response)
    return next((key for key in _WRAPPERS if len(fields) == 1 and isinstance(fields.get(key), str)), None)


def _usage(usage: Object) -> Usage | None:
    if not usage:
        return None
    output = count(usage.get("candidatesTokenCount")) + count(usage.get("thoughtsTokenCount"))
    return Usage(count(usage.get("promptTokenCount")), output, count(usage.get("cachedContentTokenCount")))


def _inner(body: Object) -> Object:
    """Code Assist, which Gemini CLI uses with a Google login, wraps the request."""
    return mapping(body.get("request")) or body


def _field(fields: Object, name: str) -> Any:
    """Google's APIs take each field in camel case or in snake case."""
    return fields[name] if name in fields else fields.get(_snake_case(name))


@cache
def _snake_case(name: str) -> str:
    return re.sub("[A-Z]", lambda capital: f"_{capital[0].lower()}", name)


def _listed(value: Any, what: str) -> list[Object]:
    """Google's APIs take one object in place of a list of one."""
    return [value] if isinstance(value, dict) else as_objects(value, what)


def _first_content(response: Object) -> Object:
    candidates = (found for found in objects(response.get("candidates")) if not found.get("index"))
    return mapping(next(candidates, {}).get("content"))


def _is_text(part: Object, like: Object | None = None) -> bool:
    return isinstance(part.get("text"), str) and part.get("thought") == (like or part).get("thought")
