"""Compresses each case, has it answered before and after, and checks each kind against its floor."""

import asyncio
import contextlib
import difflib
import functools
import inspect
import time
import unicodedata
from collections.abc import Callable

import msgspec

from headroom_probes.analyzer.checks.policy import ALL, BadFloors, EvalIncompleteError, FloorPolicy
from headroom_probes.analyzer.model.config import Config
from headroom_probes.benchmarks.asking.errors import Unmeasured
from headroom_probes.benchmarks.asking.scoring import Level
from headroom_probes.benchmarks.gate import requests
from headroom_probes.benchmarks.gate.cases import (
    Answer,
    BadFixtures,
    CompressionCase,
    CompressionFixtures,
    Scorer,
    Solver,
    contains,
    scorer_at,
)
from headroom_probes.benchmarks.gate.defaults import DEFAULT_FLOORS
from headroom_probes.benchmarks.gate.report import MEASURES, CaseResult, CompressionReport, Outcome, by_kind
from headroom_probes.compressors import Compressor, compress_safely, expand_safely
from headroom_probes.compressors.guard import describe
from headroom_probes.compressors.protocol import Budgeted
from headroom_probes.compressors.recording import look_up_markers, with_answer
from headroom_probes.compressors.wire import offering
from headroom_probes.records.errors import ProbesError
from headroom_probes.records.markers.definitions import configuration
from headroom_probes.records.model import Exchange, Gap, Record
from headroom_probes.records.text.tokens import token_counter

SOLVER_TIMEOUT = 300.0
"""Seconds for one answer: enough for a slow model to retrieve several times."""


async def measure_compression(
    fixtures: CompressionFixtures,
    router: Compressor,
    solver: Solver,
    *,
    floors: FloorPolicy = DEFAULT_FLOORS,
    budget_fraction: float | None = None,
    scorer: Scorer | Level = contains,
    config: Config | None = None,
    tokenizer: str | None = None,
    progress: Callable[[str, int, int], None] | None = None,
    solver_timeout: float = SOLVER_TIMEOUT,
) -> CompressionReport:
    """Savings and accuracy in one pass. Raises `EvalIncompleteError` for a floor whose kind has no case.

    `budget_fraction` is the share of each content that the compressor should keep. `scorer(case, text)`
    says whether an answer is right, or `scorer` names a level, such as "strict" for a model's answers.
    `config` holds the markers of a compressor that is not built in. An answer that is not given and scored
    within `solver_timeout` seconds is unmeasured.
    """
    if not isinstance(fixtures, CompressionFixtures):
        raise BadFixtures("Give the cases as CompressionFixtures(name, version, cases).")
    if not isinstance(floors, FloorPolicy):
        raise BadFloors("Give the floors as FloorPolicy(version, floors).")
    if not fixtures.cases:
        raise EvalIncompleteError(f"The fixtures {fixtures.name!r} hold no case.")
    kinds = list(dict.fromkeys(case.kind for case in fixtures.cases))
    floors.require(MEASURES, kinds, noun="case", otherwise="is for `analyze --floors` alone")
    _refuse_misspelt_kinds(fixtures, floors)
    if not solver_timeout > 0:
        raise ProbesError(f"The solver's timeout must be above 0 seconds, not {solver_timeout:g}.")
    score = scorer_at(scorer) if isinstance(scorer, str) else scorer
    run = _CaseRunner(router, solver, score, config or Config(), token_counter(tokenizer), solver_timeout)
    if budget_fraction is not None:
        run.set_budget(budget_fraction)
    results: list[CaseResult] = []
    for case in fixtures.cases:
        if progress:
            progress("Answering", len(results), len(fixtures.cases))
        results.append(await run.measure(case))
    return CompressionReport(
        fixtures=fixtures.name,
        fixtures_version=str(fixtures.version),
        floors_version=str(floors.version),
        compressor=run.name,
        solver=getattr(solver, "name", type(solver).__name__),
        kinds=by_kind(results, floors),
        cases=results,
        notices=list(run.notices),
        records=[*run.records, *(Gap("notice", notice) for notice in run.notices)],
    )


def _refuse_misspelt_kinds(fixtures: CompressionFixtures, floors: FloorPolicy) -> None:
    """A case of the kind `JSON` or `jsno` would escape the floor that was meant for it."""
    known = {floor.kind.casefold(): floor.kind for floor in floors.floors if floor.kind != ALL}
    for case in fixtures.cases:
        kind = unicodedata.normalize("NFKC", case.kind).strip().casefold()
        if not floors.for_kind(case.kind) and (close := difflib.get_close_matches(kind, known, 1, 0.75)):
            raise BadFixtures(
                f"The case {case.id!r} has the kind {case.kind!r}, which has no floor. "
                f"Write {known[close[0]]!r}, or give that kind a floor of its own."
            )


class _CaseRunner:
    def __init__(
        self,
        router: Compressor,
        solver: Solver,
        scorer: Scorer,
        config: Config,
        tokens: Callable[[str], int],
        timeout: float,
    ) -> None:
        if not hasattr(router, "compress"):
            raise ProbesError(f"{router!r} is not a compressor. Get one from load_router(name).")
        self.name = getattr(router, "name", type(router).__name__)
        self.notices: dict[str, None] = {}
        self.records: list[Record] = []
        self._router, self._solver, self._scorer, self._tokens = router, solver, scorer, tokens
        self._markers = config.marker_set()
        self._timeout = timeout

    def set_budget(self, fraction: float) -> None:
        if not 0 < fraction <= 1:
            raise ProbesError(f"The budget is the share to keep, above 0 and at most 1, not {fraction:g}.")
        if isinstance(self._router, Budgeted):
            self._router = self._router.with_budget(fraction)
        else:
            self.notices[f"{self.name} takes no budget, so it ran with its own settings"] = None

    async def measure(self, case: CompressionCase) -> CaseResult:
        original = requests.case_request(case.question, case.content)
        compressed = await asyncio.to_thread(compress_safely, self._router, original)
        self.notices.update(dict.fromkeys(compressed.notices))
        failure = compressed.failures.get(requests.CALL.id)
        texts = [message.text for message in compressed.request.messages if message.role == "tool"]
        content = case.content if failure is not None else "\n".join(texts)
        handles = self._markers.store_handles(case.content, content)
        result = CaseResult(
            id=case.id,
            kind=case.kind,
            tokens_before=self._tokens(case.content),
            tokens_after=self._tokens(content),
            pass_through=failure is None and content == case.content,
        )
        exchange = Exchange(id=case.id, session=case.id, original=original, compressed=None)
        exchange = with_answer(exchange, compressed, self.name)
        try:
            _, result.correct_whole = await self._ask(case, case.content, "")
            if failure is not None:
                raise Unmeasured(f"the compressor failed: {failure}")
            answer, is_right = await self._ask(case, content, handles[0] if handles else "")
        except Unmeasured as error:
            result.reason = str(error)
        else:
            # Check the retrievals that the solver claims: each handle must be this case's, and give text.
            retrieve = functools.partial(requests.retrieve, self._router)
            retrieved = {h: await asyncio.to_thread(retrieve, h) for h in answer.expanded if h in handles}
            result.answer = answer.text
            result.tokens_expanded = sum(self._tokens(retrieved.get(h) or "") for h in answer.expanded)
            result.outcome, result.reason = _outcome(case, is_right, retrieved, has_handle=bool(handles))
            tool = requests.retrieval_tool_for(content, handles[0] if handles else "", self._markers)
            sent = offering(compressed.request, tool) if handles else compressed.request
            reply, followups = requests.replies(sent, answer.text, retrieved, tool)
            exchange = msgspec.structs.replace(exchange, compressed=sent, reply=reply, followups=followups)
        expand = functools.partial(expand_safely, self._router)
        lookups = look_up_markers(case.content, content, self._markers, expand)
        found = await asyncio.to_thread(list, lookups)
        self.records += [exchange, *found]
        settled = {lookup.handle for lookup in found if lookup.text}
        added = self._markers.added_of_any_style(case.content, content)
        styles = (each.style for each in added if each.is_unknown and each.handle not in settled)
        result.unknown_markers = list(dict.fromkeys(map(configuration, styles)))
        return result

    async def _ask(self, case: CompressionCase, content: str, handle: str) -> tuple[Answer, bool]:
        deadline = time.monotonic() + self._timeout
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(self._timeout):
                scored = await self._answer_and_score(case, content, handle)
            # A solver that blocks the event loop cannot be interrupted, but its late answer does not count.
            if time.monotonic() <= deadline:
                return scored
        raise Unmeasured(f"the solver or the scorer took more than {self._timeout:g} s")

    async def _answer_and_score(
        self, case: CompressionCase, content: str, handle: str
    ) -> tuple[Answer, bool]:
        try:
            answer = await self._solver.answer(case, content, handle=handle)
        except Exception as error:
            raise Unmeasured(f"the solver raised {describe(error)}") from error
        if not isinstance(answer, Answer) or not isinstance(answer.text, str):
            raise Unmeasured(f"the solver returned {type(answer).__name__}, not Answer(text)")
        is_collection = isinstance(answer.expanded, tuple | list | set | frozenset)
        if not (is_collection and all(isinstance(each, str) for each in answer.expanded)):
            raise Unmeasured("the solver's Answer.expanded is not a tuple of handles")
        try:
            verdict = self._scorer(case, answer.text)
            verdict = await verdict if inspect.isawaitable(verdict) else verdict
        except Exception as error:
            raise Unmeasured(f"the scorer raised {describe(error)}") from error
        # Python would take a score of 0.1, or the word "no", as true.
        if verdict not in (True, False):
            raise Unmeasured(f"the scorer returned {verdict!r}, not True or False")
        return answer, bool(verdict)


def _outcome(
    case: CompressionCase, is_right: bool, retrieved: dict[str, str | None], *, has_handle: bool
) -> tuple[Outcome, str]:
    if any(retrieved.values()):
        return ("recovered", "") if is_right else ("lost", "wrong, even after retrieving")
    if is_right and not case.needs_detail:
        return "kept", ""
    why = "nothing was retrieved" if has_handle else "there is no handle"
    if retrieved:
        why = "the handle led nowhere"
    return "lost", f"right, but it needs detail and {why}" if is_right else f"wrong, and {why}"
