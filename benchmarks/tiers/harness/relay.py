"""A chat endpoint on loopback, which lm-eval calls in place of the model."""

import contextlib
import json
import secrets
import threading
from collections.abc import Callable, Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Literal, NamedTuple

from headroom_probes.benchmarks.asking.conversation import with_context
from headroom_probes.records.model import Message, Request

type Arm = Literal["original", "compressed"]

ARMS: tuple[Arm, ...] = ("original", "compressed")


class Prompt(NamedTuple):
    """What lm-eval asks for one case."""

    case: str
    examples: str
    question: str
    stop: tuple[str, ...]

    @classmethod
    def read(cls, body: Any) -> "Prompt":
        case, *turns, question = (message["content"] for message in body["messages"])
        examples = [f"{asked} {answer}" for asked, answer in zip(turns[::2], turns[1::2], strict=True)]
        return cls(case.strip(), "\n\n".join(examples), question, tuple(body.get("stop") or ()))

    def request(self, instruction: str) -> Request:
        """The examples go in as a tool result, since that is what a compressor works on."""
        if not self.examples:
            return Request((Message("system", instruction), Message("user", self.question)), tools=())
        system = f"{instruction} The tool gives solved examples of other questions."
        return with_context(self.question, self.examples, system=system, tool="fetch_examples")


class Relay(ThreadingHTTPServer):
    request_queue_size = 1024
    # Closing then waits for the calls in flight, which are paid for and should reach the cache.
    daemon_threads = False

    def __init__(self, answer: Callable[[Prompt, Arm], str]) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.answer = answer
        self.errors: list[Exception] = []
        # Whoever can post here spends the user's money, so the paths cannot be guessed.
        self.arms = {f"/{secrets.token_urlsafe()}/v1/chat/completions": arm for arm in ARMS}

    def url(self, arm: Arm) -> str:
        path = next(path for path in self.arms if self.arms[path] == arm)
        return f"http://127.0.0.1:{self.server_port}{path}"


@contextlib.contextmanager
def relaying(answer: Callable[[Prompt, Arm], str]) -> Iterator[Relay]:
    """An error in `answer` is raised here, in place of whatever lm-eval made of it."""
    with Relay(answer) as relay:
        threading.Thread(target=relay.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield relay
        except Exception:
            if not relay.errors:
                raise
        finally:
            relay.shutdown()
    if relay.errors:
        raise relay.errors[0]


class _Handler(BaseHTTPRequestHandler):
    server: Relay
    timeout = 30
    """For reading and writing, so that an idle connection cannot keep the relay from closing."""

    def handle(self) -> None:
        with contextlib.suppress(ConnectionError):
            super().handle()

    def log_message(self, format: str, *arguments: Any) -> None:
        pass

    def do_POST(self) -> None:
        arm = self.server.arms.get(self.path)
        if arm is None:
            self.send_error(404)
            return
        try:
            body = json.loads(self.rfile.read(int(self.headers["content-length"])))
            text = self.server.answer(Prompt.read(body), arm)
        except Exception as error:  # noqa: BLE001 - raised again by `relaying`
            self.server.errors.append(error)
            self.send_error(500)
            return
        data = json.dumps({"choices": [{"index": 0, "message": {"role": "assistant", "content": text}}]})
        self.send_response(200)
        self.send_header("content-type", "application/json")
        self.send_header("content-length", str(len(data)))
        self.end_headers()
        self.wfile.write(data.encode())
