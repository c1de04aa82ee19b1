"""Marks each changed text whose omission notice the agent took for content, and wrote out."""

import itertools
from collections.abc import Mapping

from headroom_probes.analyzer.impact.notices import notices_written
from headroom_probes.analyzer.model.inventory import ScannedResult, Texts
from headroom_probes.analyzer.model.report import Incident
from headroom_probes.analyzer.pipeline.packing import unpack
from headroom_probes.analyzer.pipeline.scanning.both_sides import BothSides
from headroom_probes.records.markers.definitions import MarkerSet
from headroom_probes.records.text.escapes import unescape


def mark_notices_written(sent: BothSides, results: Mapping[str, ScannedResult], markers: MarkerSet) -> None:
    history, reply = sent.history, sent.exchange.reply
    calls = [call for message in history.original.new_messages for call in message.calls]
    for call in (*calls, *(reply.calls if reply else ())):
        for notice in notices_written(call, markers):
            shown = itertools.chain(history.results, *history.messages.by_message.values())
            for result in (results[id] for _, id in shown):
                incident = Incident("notice_written", call.id, notice)
                if incident not in result.incidents and _added(notice, result):
                    result.incidents.append(incident)


def _added(notice: str, result: ScannedResult) -> bool:
    if not result.change:
        return False
    texts = unpack(result.change.texts, Texts)
    before, after = (
        notice in text or notice in unescape(text) for text in (texts.original, texts.compressed)
    )
    return after and not before
