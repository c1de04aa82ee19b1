"""Counts the tool calls that an agent made a second time because compression removed something."""

from headroom_probes.analyzer.model.inventory import ScannedResult, ScannedTurn
from headroom_probes.analyzer.model.report import Result


def repeated_calls(turns: list[ScannedTurn], results: list[ScannedResult], judged: list[Result]) -> int:
    """Calls that the model made again after it was shown their result with a fact taken out."""
    reduced = {result.id for result in judged if result.tally.retained < result.tally.total}
    first_loss: dict[tuple[str, str], int] = {}
    originals: set[str] = set()
    repeats = 0
    for result in results:
        turn = turns[result.turn]
        if not turn.live or not result.call_digest:
            continue
        call = (turn.session, result.call_digest)
        if result.original_id not in originals:
            originals.add(result.original_id)
            repeats += first_loss.get(call, result.turn) < result.turn
        if result.id in reduced:
            first_loss.setdefault(call, result.turn)
    return repeats
