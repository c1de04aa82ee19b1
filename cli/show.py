"""`show`: one result, original beside compressed."""

from typing import TYPE_CHECKING

import click

from headroom_probes.cli import reporting
from headroom_probes.cli.options import config_option, tokenizer_option
from headroom_probes.records.errors import ProbesError

if TYPE_CHECKING:
    from headroom_probes.analyzer.model.compactions import Compaction
    from headroom_probes.analyzer.model.report import Result

_CHOICES = 5


@click.command("show")
@click.argument("paths", nargs=-1, required=True, metavar="PATH...", type=click.Path(readable=False))
@click.argument("name", metavar="RESULT")
@reporting.all_option
@config_option
@tokenizer_option
def command(
    paths: tuple[str, ...], name: str, everything: bool, config: str | None, tokenizer: str | None
) -> None:
    """Show one result, original beside compressed, with each fact marked.

    RESULT is an id from a report, the start of one, or a tool call's id. It can be a compaction's id too.

    \b
    Examples:
      headroom-probes show recording/ 3f9c2a
      headroom-probes show recording/ call_7 --all | less
    """
    from headroom_probes.analyzer.analysis import all_compactions
    from headroom_probes.analyzer.impact import ranking
    from headroom_probes.analyzer.render.terminal import resultview
    from headroom_probes.analyzer.render.terminal.compactions import draw_compaction

    analysis = reporting.look_at(paths, config, tokenizer)
    analysis.require_measured()
    report = analysis.report
    if report.compactions and not _matching(ranking.worst_first(report), name):
        found = _one_compaction(all_compactions(analysis), name)
        screen = reporting.new_screen()
        draw_compaction(screen, found, analysis.texts(found.id), everything=everything)
        reporting.print_screen(screen)
        return
    for each in report.unmeasured:
        if each.tool_call_id == name and not _matching(ranking.worst_first(report), name):
            raise ProbesError(f"The result of {name} could not be measured: {each.reason}")
    result = one_result(ranking.worst_first(report), name)
    screen = reporting.new_screen()
    resultview.draw_answer(screen, result, report.tokenizer)
    resultview.draw_origin(screen, result, report.retrievals.failures)
    needed = ranking.needed_by_result(report)[result.id]
    texts, facts = analysis.texts(result.id), analysis.facts(result.id)
    resultview.draw_result(screen, result, texts, facts, needed, everything=everything)
    reporting.print_screen(screen)


def _one_compaction(compactions: list["Compaction"], name: str) -> "Compaction":
    found = [each for each in compactions if each.id.startswith(name)]
    if len(found) != 1:
        ids = ", ".join(each.id for each in (found or compactions)[:_CHOICES])
        raise ProbesError(
            f"{name!r} names no changed result, and no one compaction. The compactions include: {ids}"
        )
    return found[0]


def _matching(results: list["Result"], name: str) -> list["Result"]:
    exact = [result for result in results if name in (result.id, result.tool_call_id)]
    return exact or [result for result in results if result.id.startswith(name)]


def one_result(results: list["Result"], name: str) -> "Result":
    found = _matching(results, name)
    if len(found) == 1:
        return found[0]
    choices = ", ".join(f"{result.id} ({result.tool})" for result in (found or results)[:_CHOICES])
    if found:
        raise ProbesError(f"{name!r} fits {len(found):,} results. Name one by its id, such as: {choices}")
    raise ProbesError(f"No result that compression changed is called {name!r}. The worst are: {choices}")
