"""The judging of one result, as a piece of work that can be cached or sent to another process."""

from collections import Counter
from operator import attrgetter

import msgspec

from headroom_probes.analyzer.impact.causes.totals import causes_of
from headroom_probes.analyzer.impact.in_view import verdict_in
from headroom_probes.analyzer.impact.minor import minor_losses
from headroom_probes.analyzer.impact.notices import is_hidden_whole
from headroom_probes.analyzer.matching.judge import judge
from headroom_probes.analyzer.model.causes import ResultCause
from headroom_probes.analyzer.model.config import Config
from headroom_probes.analyzer.model.inventory import Change, Texts
from headroom_probes.analyzer.model.report import FactChoice
from headroom_probes.analyzer.model.verdicts import (
    Context,
    Dimension,
    Distortion,
    Fact,
    Judgement,
    Reason,
    Verdict,
)
from headroom_probes.analyzer.pipeline.packing import digest, pack, unpack
from headroom_probes.records.text.kinds import Kind


class Job(msgspec.Struct):
    change: Change
    evidence: dict[str, bytes | None]
    """By handle, the packed text behind each marker. None where fetching it failed."""
    needed: list[tuple[Dimension, str]]
    """Values that the agent went on to use."""
    tokens: int
    """The size of the original, by which jobs are shared out among workers."""
    kind: Kind

    @property
    def key(self) -> str:
        return digest(self.change.digest, self.change.tools, self.evidence, self.needed)

    def judge(self, config: Config, texts: Texts | None = None) -> Judgement:
        texts = texts or unpack(self.change.texts, Texts)
        tools = None if self.change.tools is None else frozenset(self.change.tools)
        retrieved = {handle: unpack(text, str) if text else None for handle, text in self.evidence.items()}
        context = Context(texts.is_error, texts.earlier, tools, retrieved, self.kind)
        return judge(texts.original, texts.compressed, context, config)


class Outcome(msgspec.Struct, array_like=True):
    """A judgement, without the facts that the report will not list."""

    counts: list[tuple[Dimension, str, Verdict, Reason, int]]
    """How many facts have each dimension, kind, verdict and reason."""
    facts: list[Fact]
    distortions: list[Distortion]
    needed: dict[str, Verdict]
    """The best verdict on each of the job's needed values."""
    form: str
    unmeasured: str
    hidden_whole: bool
    minor_lost: int
    unknown_markers: list[str]
    causes: list[ResultCause]


def outcome_of(job: Job, config: Config, listed: FactChoice) -> Outcome:
    texts = unpack(job.change.texts, Texts)
    judgement = job.judge(config, texts)
    facts = judgement.facts
    counts = Counter(map(attrgetter("dimension", "kind", "verdict", "reason"), facts))
    judged = () if judgement.unmeasured else job.needed
    needed = {value: verdict_in(dimension, value, facts, texts.compressed) for dimension, value in judged}
    hidden = bool(job.change.handles) and is_hidden_whole(
        texts.original, texts.compressed, config.marker_set()
    )
    minor = minor_losses(facts, texts.original, texts.compressed)
    missed = [(dimension, value) for dimension, value in judged if needed[value] == "lost"]
    if listed != "all":
        facts = [fact for fact in facts if fact.verdict == listed]
    rows = [(*key, count) for key, count in counts.items()]
    return Outcome(
        rows,
        facts,
        judgement.distortions,
        needed,
        judgement.form,
        judgement.unmeasured,
        hidden,
        len(minor),
        judgement.unknown_markers,
        causes_of(texts.original, texts.compressed, judgement, minor, missed),
    )


def run_batch(config: Config, listed: FactChoice, jobs: list[Job]) -> list[bytes]:
    return [pack(outcome_of(job, config, listed)) for job in jobs]
