"""What an agent needed at a turn whose older messages a compressor replaced with a summary."""

from collections.abc import Callable, Iterable, Iterator

from headroom_probes.analyzer.impact.compactions.texts import Conversation
from headroom_probes.analyzer.impact.in_view import verdict_in
from headroom_probes.analyzer.impact.needed import ChangedMessages, Results
from headroom_probes.analyzer.impact.text_index import whole_text
from headroom_probes.analyzer.model.inventory import Use
from headroom_probes.analyzer.pipeline.compactions.summarised import Summarised
from headroom_probes.analyzer.pipeline.history import History

_REPLACED = "replaced"
"""In the place of an id. A message that a summary replaced is not judged by itself, so it has none."""


def uses_under(
    summarised: Summarised, history: History, find: Callable[[Results, ChangedMessages], Iterable[Use]]
) -> Iterator[Use]:
    """`find` gives the reply's uses. Those from replaced messages are looked for in the summary."""
    ids = dict(history.results)
    results = [(result, ids.get(result, _REPLACED)) for result in history.original.results]
    replaced = {message: [(whole_text(message), _REPLACED)] for message in summarised.replaced}
    summary = Conversation([summarised.summary])
    for use in find(results, history.messages.by_message | replaced):
        if _REPLACED in use.result_ids:
            use.result_ids = [id for id in use.result_ids if id != _REPLACED]
            is_shortened = use.dimension == "artifacts" and summary.has_artifact(use.value)
            use.in_summary = (
                "retained" if is_shortened else verdict_in(use.dimension, use.value, (), summary.text)
            )
        yield use
