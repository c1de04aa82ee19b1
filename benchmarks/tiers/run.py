"""What the benchmarks of one run share: the compressor, the models, the spending meter and the recording.

Each case is asked twice. These are its two arms: one with the original request, one with the compressed.
"""

import contextlib
import secrets
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from typing import NamedTuple, Self

from headroom_probes.benchmarks.asking.client import ModelClient
from headroom_probes.benchmarks.asking.conversation import Round
from headroom_probes.benchmarks.asking.errors import Unmeasured
from headroom_probes.benchmarks.asking.meter import Meter
from headroom_probes.benchmarks.asking.providers import DEFAULT_MODELS, ProviderName
from headroom_probes.benchmarks.tiers.choice import choose_compressor
from headroom_probes.benchmarks.tiers.conversation import ask_arm, request_tokens
from headroom_probes.benchmarks.tiers.results import EvalResult
from headroom_probes.benchmarks.tiers.scoring.similarity import Embeddings
from headroom_probes.benchmarks.tiers.settings import Settings, new_folder
from headroom_probes.benchmarks.tiers.trial import Trial
from headroom_probes.compressors import Compressed, compress_safely, expand_safely
from headroom_probes.compressors.recording import look_up_markers, with_answer
from headroom_probes.records.files import cache_path
from headroom_probes.records.markers.definitions import MarkerSet
from headroom_probes.records.model import Exchange, Followup, Gap, Lookup, Record, Reply, Request
from headroom_probes.records.storage.writer import Writer

type Progress = Callable[[str, int, int], None]


class ArmReplies(NamedTuple):
    """One case on both arms, not yet scored. The replies are empty when `result.unmeasured` is set."""

    result: EvalResult
    original: Reply = Reply()
    compressed: Reply = Reply()


class BenchmarkRun:
    """Several threads may use it at once."""

    def __init__(self, settings: Settings, progress: Progress | None = None) -> None:
        self.settings = settings
        self.progress: Progress = progress or (lambda task, done, total: None)
        self.meter = Meter(settings.budget_usd, settings.price)
        self.compressor, self.chosen_by = choose_compressor(settings)
        self.notices: list[str] = []
        self.recording = settings.recording or new_folder(cache_path("runs"))
        self.embeddings = Embeddings() if settings.similarity and not settings.dry_run else None
        self.clients: dict[str, ModelClient] = {}
        """By role, `model` or `judge`, the clients that were needed."""
        self._trials: defaultdict[str, Trial] = defaultdict(Trial)
        self._writer: Writer | None = None
        self._lock = threading.RLock()
        # A user's compressor may not be thread-safe.
        self._compressing = threading.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error: object, *_: object) -> None:
        with self._lock:
            if self._writer is not None:
                if error is not None:
                    self._writer.write(Gap("dropped", "the run was stopped before its end"))
                self._writer.close()

    @property
    def recorded(self) -> bool:
        return self._writer is not None

    @property
    def model(self) -> ModelClient:
        """Made at first use, so that a run with no model needs no key and no extra."""
        settings = self.settings
        name = settings.model or DEFAULT_MODELS.get(settings.provider or "openai", "")
        return self._client("model", name, settings.provider)

    @property
    def judge(self) -> ModelClient:
        name, provider = self.settings.judge_model, self.settings.judge_provider
        if name is None and provider in (None, self.model.provider.name):
            name, provider = self.model.model, self.model.provider.name
        return self._client("judge", name or DEFAULT_MODELS.get(provider or "openai", ""), provider)

    def both_arms(self, benchmark: str, case_id: str, request: Request) -> ArmReplies:
        """Asks with the request as it is, then compressed; serves retrievals; and records it all."""
        result = EvalResult(case_id=case_id, session=f"{benchmark}/{case_id}")
        model = self.model
        before: list[Round] = []
        after: list[Round] = []
        try:
            # First, so that nothing is paid for a case that the compressor fails on.
            compressed = self._compress(request, result.session)
            sent = compressed.request
            with self._lock:
                trial = self._trials[benchmark]
            try:
                # A request that was left as it was cannot show that compressed ones are accepted.
                with trial.case(before) if sent != request else contextlib.nullcontext():
                    api = None
                    # If the server asks for another API halfway, both arms are asked through that one.
                    while api != model.provider.api:
                        api, ask = model.provider.api, self._ask_same_model()
                        before.clear()
                        after.clear()
                        ask_arm(request, request, ask, self.retrieve, before)
                        result.retrievals = ask_arm(request, sent, ask, self.retrieve, after)
            finally:
                # A reply to the original lets `analyze` tell which of the lost facts the answer needed.
                # Only the compressed arm's rounds can show a retrieval.
                live = len(after) > 1
                self._record(request, compressed, result.session, after if live else before[-1:], live=live)
        except Unmeasured as error:
            result.unmeasured = str(error)
            return ArmReplies(result)
        _note_change(result, request, sent)
        if result.retrievals:
            result.retrieval_tokens = sum(request_tokens(each.request) for each in after[1:])
        replies = before[-1].reply, after[-1].reply
        result.response_original, result.response_compressed = (reply.text for reply in replies)
        return ArmReplies(result, *replies)

    def compress_only(
        self, benchmark: str, case_id: str, request: Request
    ) -> tuple[EvalResult, Request | None]:
        """What a model would be sent, recorded. None when the result is unmeasured."""
        result = EvalResult(case_id=case_id, session=f"{benchmark}/{case_id}")
        try:
            compressed = self._compress(request, result.session)
        except Unmeasured as error:
            result.unmeasured = str(error)
            return result, None
        self._record(request, compressed, result.session, [])
        _note_change(result, request, compressed.request)
        return result, compressed.request

    def retrieve(self, handle: str) -> str | None:
        """What the compressor's store holds for a handle. None when it says that it has no such entry."""
        if (lookup := self._expand(handle)) is None:
            raise Unmeasured("the compressor's store could not be asked")
        self.write(lookup)
        return lookup.text

    def note(self, notice: str) -> None:
        """Adds a notice to the reports and the recording, unless they already have it."""
        with self._lock:
            if notice not in self.notices:
                self.notices.append(notice)
                self.write(Gap("notice", notice))

    def each[T, R](self, task: str, work: Callable[[T], R], items: Sequence[T]) -> list[R]:
        """`work` on every item, concurrently, with the results in the items' order."""
        self.progress(task, 0, len(items))
        with ThreadPoolExecutor(self.settings.concurrency) as pool:
            try:
                futures = [pool.submit(work, item) for item in items]
                for done, future in enumerate(as_completed(futures), 1):
                    future.result()
                    self.progress(task, done, len(items))
            except BaseException:
                # Calls in flight are paid for, so they finish and are cached. No other is started.
                for client in self.clients.values():
                    client.halt("the run was stopped")
                pool.shutdown(cancel_futures=True)
                raise
        return [future.result() for future in futures]

    def _ask_same_model(self) -> Callable[[Request], Reply]:
        """An `ask` for one case, which fails if two models answer, as after a gateway's fallback."""
        client = self.model
        models: set[str] = set()

        def ask(request: Request) -> Reply:
            answered = client.answer(request)
            models.add(answered.model)
            if len(models) > 1 and not client.dry_run:
                names = " and ".join(sorted(models))
                raise Unmeasured(f"two models answered, {names}; if one's reply was cached, give --no-cache")
            return answered.reply

        return ask

    def _client(self, role: str, model: str, provider: ProviderName | None) -> ModelClient:
        settings = self.settings
        with self._lock:
            if role not in self.clients:
                self.clients[role] = ModelClient(
                    model,
                    provider,
                    meter=self.meter,
                    cache=settings.cache,
                    max_tokens=settings.max_tokens,
                    dry_run=settings.dry_run,
                )
            return self.clients[role]

    def _compress(self, request: Request, session: str) -> Compressed:
        model = self.clients["model"].model if "model" in self.clients else ""
        with self._compressing:
            compressed = compress_safely(self.compressor, request, model=model)
        for notice in compressed.notices:
            self.note(notice)
        if compressed.failures:
            self._record(request, compressed, session, [])
            raise Unmeasured(f"the compressor failed: {next(iter(compressed.failures.values()))}")
        self._look_up(request, compressed.request)
        return compressed

    def _look_up(self, original: Request, sent: Request) -> None:
        """Records what each marker leads to, so that `analyze` can verify it."""
        if self.settings.dry_run:
            return
        before, after = ("\n".join(_texts(request)) for request in (original, sent))
        for lookup in look_up_markers(before, after, MarkerSet.builtin(), self._expand):
            self.write(lookup)

    def _expand(self, handle: str) -> Lookup | None:
        with self._compressing:
            return expand_safely(self.compressor, handle)

    def _record(
        self,
        request: Request,
        compressed: Compressed,
        session: str,
        rounds: list[Round],
        *,
        live: bool = False,
    ) -> None:
        client = self.clients.get("model") if rounds else None
        exchange = Exchange(
            id=secrets.token_hex(8),
            original=request,
            compressed=None,
            time=time.time(),
            mode="live" if live else "shadow",
            provider=client.provider.name if client else "",
            model=client.model if client else "",
            session=session,
            reply=rounds[0].reply if rounds else None,
            followups=tuple(Followup(*each) for each in rounds[1:]),
        )
        self.write(with_answer(exchange, compressed, self.compressor.name))

    def write(self, record: Record) -> None:
        if self.settings.dry_run:
            return
        with self._lock:
            self._writer = self._writer or Writer(self.recording)
            self._writer.write(record)
            self._writer.commit()


def _note_change(result: EvalResult, original: Request, sent: Request) -> None:
    # Merely adding a tool or an instruction compresses nothing.
    before, after = ({*each.messages, *(each.tools or ())} for each in (original, sent))
    result.exercised = not before <= after
    result.tokens_before, result.tokens_after = request_tokens(original), request_tokens(sent)


def _texts(request: Request) -> list[str]:
    return [*(m.text for m in request.messages), *(tool.definition for tool in request.tools or ())]
