"""Describes a turn: its size on both sides, its bill, and the provider's own counts."""

from headroom_probes.analyzer.impact.cost.outlines import Outliner
from headroom_probes.analyzer.model import attribution
from headroom_probes.analyzer.model.inventory import ScannedTurn
from headroom_probes.analyzer.model.report import Traffic
from headroom_probes.analyzer.pipeline.scanning.both_sides import BothSides
from headroom_probes.analyzer.pipeline.scanning.token_counts import TokenCounts
from headroom_probes.records.model import Exchange


def describe_turn(sent: BothSides, tokens: TokenCounts, outliner: Outliner) -> ScannedTurn:
    exchange = sent.exchange
    # If only one side recorded its tool list, counting it would look like a change by the compressor.
    before, after = sent.history.original.tokens, sent.history.compressed.tokens
    if sent.compressed.tools is not None:
        before += tokens.of_tools(sent.original)
    if sent.original.tools is not None or exchange.mode == "replay":
        after += tokens.of_tools(sent.compressed)
    ratio = after / before if before else 1.0
    if exchange.tokens_before and exchange.tokens_after is not None:
        ratio = exchange.tokens_after / exchange.tokens_before
    return ScannedTurn(
        id=exchange.id,
        time=exchange.time,
        session=sent.session,
        model=exchange.model,
        compressor=exchange.compressor,
        live=exchange.mode == "live",
        labels=attribution.plain_labels(exchange.transforms),
        tokens_before=before,
        tokens_after=after,
        ratio=round(ratio, 4),
        client=exchange.client,
        billing=outliner.billing(exchange, sent.history.original.kept, sent.history.compressed.kept),
        compressor_seconds=exchange.compressor_seconds,
    )


def add_usage(exchange: Exchange, traffic: Traffic) -> None:
    # Only in a live exchange did the provider count the compressed request.
    replies = [exchange.reply, *(f.reply for f in exchange.followups)] if exchange.mode == "live" else []
    for usage in (reply.usage for reply in replies if reply and reply.usage):
        traffic.provider_input_tokens += usage.input_tokens
        traffic.provider_cache_read_tokens += usage.cache_read_tokens
        traffic.provider_cache_write_tokens += usage.cache_write_tokens
