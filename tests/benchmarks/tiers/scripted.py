"""Models for the scripted provider, which can answer only from what they are sent."""

import json
import re

from headroom_probes.benchmarks.asking.scoring import holds
from headroom_probes.records.model import Reply, ToolCall


def reader(cases, *, retrieves=False):
    """Gives a case's ground truth when a tool result shows it, and otherwise retrieves or declines."""

    def answer(received):
        request = received.request
        if is_judging(received):
            return judge(received)
        question = next(message.text for message in request.messages if message.role == "user")
        results = [message.text for message in request.messages if message.role == "tool"]
        shown = "\n".join(results)
        # Cases can share a question, so the one meant is the one whose context this is.
        asked = [case for case in cases if case.query == question and case.ground_truth]
        case = max(asked, key=lambda case: len(_words(case.context) & _words(shown)), default=None)
        if case and holds(shown, case.ground_truth):
            return case.ground_truth
        handle = re.search(r"(?:handle=|hash=|<<ccr:)(\w+)", results[0])
        if retrieves and handle and request.tools and len(results) == 1:
            tool = json.loads(request.tools[0].definition)
            arguments = {tool["parameters"]["required"][0]: handle[1]}
            return Reply(calls=(ToolCall("call_back", tool["name"], json.dumps(arguments)),))
        return "unanswerable"

    return answer


def _words(text):
    return set(re.findall(r"[\w.-]+", text))


def is_judging(received):
    return bool(received.body.keys() & {"response_format", "text", "output_config"})


def judge(received):
    """5 for an answer that holds the last word of a reference, else 1."""
    task = json.loads(received.request.messages[-1].text)
    right = any(holds(task["answer"], reference.split()[-1]) for reference in task["references"])
    return json.dumps({"reason": "scripted", "score": 5 if right else 1})
