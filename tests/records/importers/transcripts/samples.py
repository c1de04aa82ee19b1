"""Small transcripts in each client's format, and a short way to state what was read from one."""

import json

from headroom_probes.records.importers.transcripts import read_transcript
from headroom_probes.records.model import Exchange, Gap

LOG = "\n".join(f"job {n} wrote /srv/out/part-{n}.csv in {1000 + 37 * n} ms, café" for n in range(60))


def jsonl(entries):
    return "".join(json.dumps(entry, ensure_ascii=False) + "\n" for entry in entries)


def read(tmp_path, content, name="session.jsonl"):
    """The exchanges and the gaps in a list of lines, a document, or a file's text or bytes."""
    if not isinstance(content, str | bytes):
        content = jsonl(content) if isinstance(content, list) else json.dumps(content, indent=2)
    path = tmp_path / name
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    records = list(read_transcript(path))
    return [r for r in records if isinstance(r, Exchange)], [r for r in records if isinstance(r, Gap)]


def story(exchange):
    """A turn as `history -> reply`, with `(id)` for a call and `id=text` for a result."""

    def said(message):
        return message.text + "".join(f"({call.id})" for call in message.calls)

    history = [f"{m.call_id}={m.text}" if m.role == "tool" else said(m) for m in exchange.original.messages]
    return " ".join([*history, "->", said(exchange.reply) if exchange.reply else "none"])


def stories(tmp_path, content):
    exchanges, gaps = read(tmp_path, content)
    assert gaps == []
    return list(map(story, exchanges))


def claude(uuid, parent, kind, **fields):
    when = "2026-03-04T09:00:00.000Z"
    return {"uuid": uuid, "parentUuid": parent, "type": kind, "sessionId": "s", "timestamp": when, **fields}


def prompt(uuid, parent, content, **fields):
    return claude(uuid, parent, "user", message={"role": "user", "content": content}, **fields)


def result(uuid, parent, call_id, content, is_error=False, **fields):
    block = {"type": "tool_result", "tool_use_id": call_id, "content": content, "is_error": is_error}
    return prompt(uuid, parent, [block], **fields)


def reply(uuid, parent, id, text=None, call=None, model="claude-x", usage=None, **fields):
    block = {"type": "thinking", "thinking": "hm"}
    if text or call:
        use = {"type": "tool_use", "id": call, "name": "Bash", "input": {"command": "ls"}}
        block = use if call else {"type": "text", "text": text}
    message = {"id": id, "role": "assistant", "model": model, "content": [block], "usage": usage}
    return claude(uuid, parent, "assistant", message=message, **fields)


def claude_session(output=LOG):
    return [
        {"type": "summary", "summary": "Jobs", "leafUuid": "elsewhere"},
        prompt("1", None, "go"),
        reply("2", "1", "m1", call="a"),
        result("3", "2", "a", output),
        reply("4", "3", "m2", "See /srv/out/part-30.csv"),
    ]


def codex(kind, **payload):
    return {"timestamp": "2026-03-04T09:00:00.000Z", "type": kind, "payload": payload}


def item(**fields):
    return {"timestamp": "2026-03-04T09:00:01.000Z", "type": "response_item", "payload": fields}


def says(role, text):
    return item(type="message", role=role, content=[{"type": "input_text", "text": text}])


def calls(id):
    return item(type="function_call", call_id=id, name="shell", arguments='{"command":["ls"]}')


def answers(id, output):
    return item(type="function_call_output", call_id=id, output=output)


def codex_session(output=LOG):
    return [
        codex("session_meta", id="s", instructions=None),
        says("user", "go"),
        codex("turn_context", model="gpt-x"),
        item(type="reasoning", encrypted_content="opaque"),
        calls("a"),
        answers("a", output),
        codex("event_msg", type="agent_message", message="See /srv/out/part-30.csv"),
        says("assistant", "See /srv/out/part-30.csv"),
    ]


def gemini_call(id, response):
    answer = {"functionResponse": {"id": id, "name": "shell", "response": response}}
    return {
        "id": id,
        "name": "shell",
        "args": {"command": "ls"},
        "result": [answer],
        "resultDisplay": "shown",
    }


def gemini_session(output=LOG):
    turn = {"type": "gemini", "model": "gemini-x", "timestamp": "2026-03-04T09:00:00.000Z"}
    messages = [
        {"id": "1", "type": "user", "content": "go"},
        {"id": "2", "type": "info", "content": "An update is available"},
        {"id": "3", **turn, "content": "", "toolCalls": [gemini_call("a", {"output": output})]},
        {"id": "4", **turn, "content": "See /srv/out/part-30.csv"},
    ]
    return {"sessionId": "s", "projectHash": "p", "messages": messages}


def chat_messages(output=LOG):
    call = {"id": "a", "type": "function", "function": {"name": "shell", "arguments": "{}"}}
    return [
        {"role": "user", "content": "go"},
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "a", "content": output},
        {"role": "assistant", "content": "See /srv/out/part-30.csv"},
    ]


def anthropic_messages(output=LOG):
    return [entry["message"] for entry in claude_session(output)[1:]]


def responses_items(output=LOG):
    return [entry["payload"] for entry in codex_session(output) if entry["type"] == "response_item"]


def gemini_contents(output=LOG):
    return [
        {"role": "user", "parts": [{"text": "go"}]},
        {"role": "model", "parts": [{"functionCall": {"id": "a", "name": "shell", "args": {}}}]},
        {"role": "user", "parts": gemini_call("a", {"output": output})["result"]},
        {"role": "model", "parts": [{"text": "See /srv/out/part-30.csv"}]},
    ]


def swe_trajectory(output=LOG):
    history = [message | {"agent": "main"} for message in chat_messages(output)]
    history[2]["tool_call_ids"] = [history[2].pop("tool_call_id")]
    return {"environment": "main", "trajectory": [], "history": history}


# The same two turns in every format: each gives a list of lines, or a document.
FORMATS = {
    "claude-code": claude_session,
    "codex": codex_session,
    "gemini-cli": gemini_session,
    "swe-agent": swe_trajectory,
    "chat-lines": chat_messages,
    "chat-body": lambda output=LOG: {"messages": chat_messages(output)},
    "anthropic-lines": anthropic_messages,
    "anthropic-body": lambda output=LOG: {"messages": anthropic_messages(output)},
    "responses-body": lambda output=LOG: {"input": responses_items(output)},
    "gemini-checkpoint": lambda output=LOG: {"history": gemini_contents(output)},
}


def text_of(sample):
    return jsonl(sample) if isinstance(sample, list) else json.dumps(sample, indent=2, ensure_ascii=False)
