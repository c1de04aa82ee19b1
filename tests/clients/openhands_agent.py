"""An agent made with the OpenHands SDK, which runs in the SDK's own environment.

Each argument after the provider's URL is a prompt, or one of the commands in `main`.
"""

import sys
import uuid
from pathlib import Path

from openhands.sdk import LLM, Agent, Conversation, Tool
from openhands.sdk.context.condenser import LLMSummarizingCondenser
from openhands.sdk.event import ActionEvent
from openhands.sdk.security.confirmation_policy import AlwaysConfirm, NeverConfirm
from openhands.sdk.subagent import register_agent
from openhands.tools.file_editor import FileEditorTool
from openhands.tools.task import TaskToolSet
from openhands.tools.terminal import TerminalTool

TERMINAL = Tool(name=TerminalTool.name, params={"terminal_type": "subprocess"})


def open_conversation(url):
    llm = LLM(model="openai/m", base_url=f"{url}/v1", api_key="made-up-key", usage_id="agent", num_retries=0)
    condenser = LLMSummarizingCondenser(llm=llm.model_copy(update={"usage_id": "condenser"}), keep_first=2)
    tools = [TERMINAL, Tool(name=FileEditorTool.name), Tool(name=TaskToolSet.name)]
    return Conversation(
        Agent(llm=llm, tools=tools, condenser=condenser),
        workspace=Path.cwd(),
        persistence_dir=Path.home() / ".openhands/conversations",
        conversation_id=uuid.UUID(int=1),
        visualizer=None,
    )


def main(url, *steps):
    register_agent("looker", lambda llm: Agent(llm=llm, tools=[TERMINAL]), "Looks at things.")
    conversation = open_conversation(url)
    for step in steps:
        match step.split(maxsplit=1):
            case ["/condense"]:
                conversation.condense()
            case ["/resume"]:
                conversation.close()
                conversation = open_conversation(url)
            case ["/fork"]:
                conversation = conversation.fork()
            case ["/rewind"]:
                calls = [event for event in conversation.state.events if isinstance(event, ActionEvent)]
                conversation.navigate_to(calls[-1].id)
            case ["/reject", prompt]:
                conversation.set_confirmation_policy(AlwaysConfirm())
                conversation.send_message(prompt)
                conversation.run()
                conversation.reject_pending_actions("Not now.")
                conversation.set_confirmation_policy(NeverConfirm())
            case _:
                conversation.send_message(step)
                conversation.run()
    conversation.close()


if __name__ == "__main__":
    main(*sys.argv[1:])
