"""`diff`: the verdicts on two plain files."""

import re
import sys
import tempfile
from pathlib import Path

import click

from headroom_probes.cli import reporting
from headroom_probes.cli.console import warn
from headroom_probes.cli.options import config_option, tokenizer_option, write_output
from headroom_probes.records.errors import ProbesError
from headroom_probes.records.files import naming_lack_of_memory, read_text

_FILE = click.Path(readable=False, allow_dash=True)
_NOT_TEXT = re.compile("[\udc80-\udcff]")
_BINARY_SHARE = 0.1
_MOST_BYTES_A_CHARACTER = 4


@click.command("diff")
@click.argument("original", type=_FILE)
@click.argument("compressed", type=_FILE)
@reporting.all_option
@reporting.json_option
@reporting.facts_option
@config_option
@tokenizer_option
def command(
    original: str,
    compressed: str,
    everything: bool,
    json_output: str | None,
    facts: str,
    config: str | None,
    tokenizer: str | None,
) -> None:
    """Show which facts of the file ORIGINAL were kept or lost in the file COMPRESSED.

    Use it for a compressor that works on a command's output, where there is no request to record. One of the
    files may be -, for standard input.

    \b
    Examples:
      headroom-probes diff full.log short.log
      tail -20 full.log | headroom-probes diff full.log -
      headroom-probes diff full.json short.txt --json-output --facts all
    """
    import msgspec

    from headroom_probes.analyzer.model.config import load_config
    from headroom_probes.analyzer.plain_texts import diff
    from headroom_probes.analyzer.render.jsonreport import to_json
    from headroom_probes.analyzer.render.terminal import resultview

    if original == compressed == "-":
        raise click.UsageError("Only one of the two files can be standard input.")
    texts = _read(original), _read(compressed)
    if not texts[0].strip():
        raise ProbesError(f"The original, {original}, is empty, so there is nothing to judge.")
    if texts[0] == texts[1]:
        warn("The two texts are the same, so nothing was compressed.", label="Note")
    with naming_lack_of_memory(original):
        result = diff(*texts, config=load_config(config), tokenizer=tokenizer)
    if json_output:
        listed = [fact for fact in result.facts if facts in ("all", fact.verdict)]
        write_output(json_output, to_json(msgspec.structs.replace(result, facts=listed)))
    if json_output != "-":
        screen = reporting.new_screen()
        resultview.draw_answer(screen, result, tokenizer or "estimate")
        resultview.draw_result(screen, result, texts, result.facts, everything=everything)
        reporting.print_screen(screen)


def _read(path: str) -> str:
    from headroom_probes.analyzer.matching.judge import LONGEST_TEXT

    name = "Standard input" if path == "-" else path
    with tempfile.TemporaryDirectory(prefix="headroom-probes-") as folder:
        if path == "-":
            # Saved to a file, so that its encoding is detected in the same way.
            path = str(Path(folder, "standard input"))
            Path(path).write_bytes(sys.stdin.buffer.read(_MOST_BYTES_A_CHARACTER * (LONGEST_TEXT + 2)))
        # Tool output is not always text in any encoding, and a compressor may cut a character in two.
        text = read_text(path, errors="surrogateescape", longest=LONGEST_TEXT)
    # Zeros alone are the output of `find -print0`, and stray bytes alone are text in an older encoding.
    zeros, strays = text.count("\0"), _NOT_TEXT.subn("", text)[1]
    if zeros and strays and zeros + strays > _BINARY_SHARE * len(text):
        raise ProbesError(f"{name} is binary, not text, so there is nothing to judge.")
    return text
