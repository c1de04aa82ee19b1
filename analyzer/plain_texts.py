"""Judges two plain texts, for compressors that act before any request exists."""

from headroom_probes.analyzer.matching.judge import judge
from headroom_probes.analyzer.model.config import Config
from headroom_probes.analyzer.model.report import Result
from headroom_probes.analyzer.model.verdicts import Context, no_facts
from headroom_probes.analyzer.pipeline.packing import digest
from headroom_probes.records.errors import NothingMeasured
from headroom_probes.records.text.kinds import content_kind
from headroom_probes.records.text.tokens import token_counter


def diff(
    original: str, compressed: str, *, config: Config | None = None, tokenizer: str | None = None
) -> Result:
    """The verdict on every fact of `original`. Raises `NothingMeasured` if the pair cannot be judged."""
    tokens = token_counter(tokenizer)
    judgement = judge(original, compressed, Context(), config or Config())
    if judgement.unmeasured:
        raise NothingMeasured(f"The texts could not be judged: {judgement.unmeasured}.")
    dimensions = no_facts()
    for fact in judgement.facts:
        dimensions[fact.dimension].count(fact.verdict)
    return Result(
        id=digest(original, compressed)[:12],
        original_id=digest(original)[:12],
        tool_call_id="",
        tool="",
        arguments="",
        session="",
        model="",
        compressor="",
        event=0,
        kind=content_kind(original),
        transforms=[judgement.form] if judgement.form else [],
        transform_inferred=True,
        tokens_before=tokens(original),
        tokens_after=tokens(compressed),
        times_sent=1,
        dimensions=dimensions,
        facts=judgement.facts,
        distortions=judgement.distortions,
        unknown_markers=judgement.unknown_markers,
    )
