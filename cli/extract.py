"""`extract`: one result as two texts and a test that fails until its compressor is fixed."""

import os
import shlex
from pathlib import Path

import click

from headroom_probes.analyzer.impact import ranking
from headroom_probes.analyzer.model.config import load_config
from headroom_probes.analyzer.model.figures import count
from headroom_probes.benchmarks.extract import files
from headroom_probes.benchmarks.extract.example import failed_results, take
from headroom_probes.benchmarks.extract.fault import Reproducer, as_recorded, choose_fault
from headroom_probes.cli import reporting
from headroom_probes.cli.compressor_options import NAMES, timeout_option
from headroom_probes.cli.console import warn
from headroom_probes.cli.options import config_option, output_option, require_writable, write_output
from headroom_probes.cli.show import one_result
from headroom_probes.compressors import load_router
from headroom_probes.records.errors import ProbesError
from headroom_probes.records.text.printable import one_line
from headroom_probes.records.text.public_names import public_name


@click.command("extract")
@click.argument("paths", nargs=-1, required=True, metavar="PATH...", type=click.Path(readable=False))
@click.argument("name", metavar="RESULT")
@output_option("Write the files to this folder.", required=True)
@click.option("--cause", metavar="WORDS", help="Which of the result's causes to test, such as 'cut short'.")
@click.option("--compressor", metavar="NAME", help=f"The compressor to run, now and in the test: {NAMES}")
@click.option("--minimize", is_flag=True, help="Shrink the original to the least that still shows the cause.")
@click.option("--mask/--no-mask", default=True, help="Mask what looks like a secret.  [default: mask]")
@timeout_option
@config_option
def command(
    *,
    paths: tuple[str, ...],
    name: str,
    output: Path,
    cause: str | None,
    compressor: str | None,
    minimize: bool,
    mask: bool,
    timeout: float,
    config: str | None,
) -> None:
    """Write one result as original.txt, compressed.txt and a pytest file that fails until its cause is fixed.

    RESULT is an id from a report, the start of one, or a tool call's id. It can also name a result on which
    the compressor raised.

    \b
    Examples:
      headroom-probes extract trial/ 3f9c2a --output tests/cut_ip
      headroom-probes extract trial/ 3f9c2a --output tests/cut_ip --minimize --compressor py:shrink:shorten
    """
    if minimize and not compressor:
        raise click.UsageError(
            "--minimize runs the compressor on smaller texts, so it needs --compressor NAME."
        )
    require_writable(output, is_folder=True)
    _require_free(output, "original.txt", "compressed.txt", "request.json")
    settings, analysis = load_config(config), reporting.look_at(paths, config)
    if failed := failed_results(analysis, name):
        result_id = failed[0].id
    else:
        analysis.require_measured()
        result_id = one_result(ranking.worst_first(analysis.report), name).id
    example = take(analysis, result_id, mask=mask)
    description = choose_fault(analysis, result_id, example, cause)
    test = files.name_of_test(description, result_id)
    _require_free(output, f"{test}.py")

    if compressor:
        loaded = load_router(compressor, timeout=timeout)
        reproducer = Reproducer(loaded, description, settings)
        runs = public_name(compressor) if mask else compressor
        if runs != compressor:
            warn("Credentials are masked in the test's COMPRESSOR. Put them back to run it.", label="Note")
        fault = reproducer.reproduce(example)
        if minimize:
            fault, is_least = reproducer.minimize(fault)
            if not is_least:
                warn("The search stopped early, so a smaller text may show the cause too.", label="Note")
    else:
        # Never the compressor that the recording names: that could be a stranger's command.
        fault, runs = as_recorded(example, description, settings), ""
        warn("No compressor was run. Add --compressor NAME to check that the test fails.", label="Note")
    for file, data in files.contents(fault, test, runs, timeout, config).items():
        write_output(output / file, data)

    sizes = [count(len(each.original.splitlines()), "line") for each in (fault.example, example)]
    others = len(fault.example.request.messages) - (example.place[0] not in ("arguments", "definition"))
    lines = [
        example.failure or description,
        f"  original.txt  {sizes[0]}"
        + f", from {sizes[1]}" * minimize
        + "; secrets masked" * example.is_masked,
        f"  request.json  the {count(others, 'message')} around it",
        f"  The test runs {runs}"
        if runs
        else "  The test judges compressed.txt until you name a compressor in it",
        "",
        "Next",
        f"  pytest {shlex.quote(str(output / f'{test}.py'))}",
    ]
    click.echo("\n".join(map(one_line, lines)))


def _require_free(folder: Path, *names: str) -> None:
    for name in names:
        if os.path.lexists(folder / name):
            raise ProbesError(f"{folder} already holds {name}. Name another folder, or delete that file.")
