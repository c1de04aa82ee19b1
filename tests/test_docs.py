"""The manual cannot drift from the product."""

import importlib
import re
import shlex
import subprocess
import sys
from pathlib import Path

import click
import pytest

from headroom_probes.analyzer import Report
from headroom_probes.cli.main import cli

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
ALL_TEXT = "\n".join(page.read_text() for page in PAGES)
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@each_page
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


@each_page
def test_commands_use_options_that_exist(page):
    text = page.read_text().replace("\\\n", " ")
    for name, rest in re.findall(r"(?:^|[`$|/] ?)headroom-probes ([a-z]+) ([^`\n#|]*)", text, re.MULTILINE):
        if command := cli.get_command(click.Context(cli), name):
            known = {option for each in command.params for option in (*each.opts, *each.secondary_opts)}
            used = [word for word in shlex.split(rest.partition(" -- ")[0]) if re.match(r"--?[a-z]", word)]
            assert set(used) <= known | {"--help"}, f"{name} {rest}"


@pytest.mark.parametrize("package", ["records", "compressors", "analyzer", "benchmarks"])
def test_every_public_name_exists_and_is_documented(package):
    module = importlib.import_module(f"headroom_probes.{package}")
    assert all(getattr(module, name) is not None for name in module.__all__)
    assert [name for name in module.__all__ if not re.search(rf"\b{name}\b", ALL_TEXT)] == []


def test_every_key_of_the_report_is_documented():
    page = (ROOT / "docs/formats.md").read_text()
    assert [key for key in Report.__struct_fields__ if f"`{key}`" not in page] == []


def test_the_python_examples_print_what_the_page_says(tmp_path):
    page = (ROOT / "docs/python-api.md").read_text()
    code, printed = (
        "".join(re.findall(rf"```{kind}\n(.*?)```", page, re.DOTALL)) for kind in ("python", "text")
    )
    done = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True)
    assert (done.stdout, done.stderr) == (printed, "")


@pytest.mark.parametrize("page", ["reports.md", "gate.md"])
def test_sample_output_is_what_the_command_prints(cli, page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = (ROOT / "docs" / page).read_text()
    ((command, printed),) = re.findall(r"```console\n\$ headroom-probes (.*?)\n(.*?)```", text, re.DOTALL)
    if "recording" in command:
        cli("demo", "--output", "recording")
    assert cli(*shlex.split(command)).stdout == printed


def test_the_map_of_the_code_names_only_what_exists():
    paths = re.findall(r"`([\w.]+/[\w./]*)`", (ROOT / "docs" / "architecture.md").read_text())
    assert len(paths) > 30
    assert [path for path in paths if not (path.startswith("..") or (ROOT / path).exists())] == []
