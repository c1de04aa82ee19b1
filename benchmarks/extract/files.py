"""The files of a regression test. Users' text enters the Python file only as string literals."""

import inspect
import json
import re
from importlib.resources import files

import jinja2
import msgspec

from headroom_probes.benchmarks.extract.fault import Fault
from headroom_probes.benchmarks.extract.place import text_in, with_text

_LONGEST_NAME = 50


def name_of_test(description: str, result_id: str) -> str:
    """With the id, as pytest cannot collect two files of one name from different folders."""
    words = re.findall("[a-z0-9]+", f"{description[:_LONGEST_NAME]} {result_id[:6]}".lower())
    return "_".join(["test", *words])


def contents(
    fault: Fault, name: str, compressor: str, timeout: float, config: str | None
) -> dict[str, bytes]:
    """By file name. With no `compressor`, the test reads `compressed.txt` until its owner names one."""
    example = fault.example
    environment = jinja2.Environment(
        undefined=jinja2.StrictUndefined, trim_blocks=True, keep_trailing_newline=True, finalize=ascii
    )
    template = files("headroom_probes.benchmarks.extract") / "test.py.jinja"
    source = template.read_text(encoding="utf-8").replace("TEST_NAME", name)
    source = source.replace(
        "PLACE_FUNCTIONS\n", f"{inspect.getsource(with_text)}\n\n{inspect.getsource(text_in)}"
    )
    test = environment.from_string(source).render(
        fault=fault, example=example, compressor=compressor, timeout=timeout, config=config
    )
    texts = {"original.txt": example.original, f"{name}.py": test}
    if not example.failure:
        texts["compressed.txt"] = example.compressed
    # The text is in original.txt alone, so that editing that file changes the test.
    texts["request.json"] = (
        json.dumps(msgspec.to_builtins(example.with_original("").request), indent=1) + "\n"
    )
    return {file: text.encode("utf-8", "surrogatepass") for file, text in texts.items()}
