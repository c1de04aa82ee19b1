"""What real providers refuse on chat completions. Each rule gives the error's body, or None."""

import re


def tools_while_reasoning(body):
    """The refusal quoted in github.com/langflow-ai/langflow/issues/14361 and Wei-Shaw/sub2api/issues/6740."""
    reasons = re.match(r"gpt-(5\.[6-9]|6)", body["model"]) and body.get("reasoning_effort") != "none"
    if reasons and body.get("tools"):
        message = (
            f"Function tools with reasoning_effort are not supported for {body['model']} in "
            "/v1/chat/completions. To use function tools, use /v1/responses "
            "or set reasoning_effort to 'none'."
        )
        return {"error": {"message": message, "type": "invalid_request_error", "param": "reasoning_effort"}}
    return None


def unsigned_call(body):
    """The rule is at ai.google.dev/gemini-api/docs/thought-signatures.

    The refusal is the one quoted in github.com/ccch1mneyyy/dsh-Go/discussions/2016.
    """
    firsts = [message["tool_calls"][0] for message in body["messages"] if message.get("tool_calls")]
    if not all(call.get("extra_content", {}).get("google", {}).get("thought_signature") for call in firsts):
        message = (
            "Function call is missing a thought_signature in functionCall parts. "
            "This is required for tools to work correctly."
        )
        return [{"error": {"code": 400, "message": message, "status": "INVALID_ARGUMENT"}}]
    return None


def chat_refusal(body):
    model = str(body.get("model"))
    if model.startswith("gemini-3"):
        return unsigned_call(body)
    return tools_while_reasoning(body) if model.startswith("gpt-") else None
