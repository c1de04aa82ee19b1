"""Judges two plain texts, for compressors that act before any request exists."""

import contextlib
from collections.abc import Callable

from headroom_probes.analyzer.matching.judge import judge
from headroom_probes.analyzer.model.config import Config
from headroom_probes.analyzer.model.report import Result
from headroom_probes.analyzer.model.verdicts import Context, Judgement, no_facts
from headroom_probes.analyzer.pipeline.packing import digest
from headroom_probes.compressors.protocol import CompressorError
from headroom_probes.records.errors import NothingMeasured, ProbesError
from headroom_probes.records.text.kinds import content_kind
from headroom_probes.records.text.tokens import token_counter

type Expand = Callable[[str], str | None]
"""Gives the text behind a marker's handle, or None where there is none."""


def judge_texts(original: str, compressed: str, config: Config, expand: Expand | None = None) -> Judgement:
    retrieved: dict[str, str | None] = {}
    if expand:
        for handle in dict.fromkeys(config.marker_set().store_handles(original, compressed)):
            # A store that cannot be asked says nothing about the marker, which stays claimed.
            with contextlib.suppress(CompressorError):
                retrieved[handle] = _expanded(expand, handle)
    return judge(original, compressed, Context(retrieved=retrieved), config)


def _expanded(expand: Expand, handle: str) -> str | None:
    try:
        text = expand(handle)
    except KeyError:
        return None
    if not isinstance(text, str | None):
        raise ProbesError(f"expand must return a str or None, not {type(text).__name__}.")
    return text


def diff(
    original: str,
    compressed: str,
    *,
    config: Config | None = None,
    tokenizer: str | None = None,
    expand: Expand | None = None,
) -> Result:
    """The verdict on every fact of `original`. Raises `NothingMeasured` if the pair cannot be judged."""
    tokens = token_counter(tokenizer)
    judgement = judge_texts(original, compressed, config or Config(), expand)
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
