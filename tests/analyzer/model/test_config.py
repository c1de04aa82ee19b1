import re
from pathlib import Path

import pytest

from headroom_probes.analyzer.model.config import BadConfig, Config, load_config
from headroom_probes.analyzer.plain_texts import diff

EXAMPLE = re.search(
    r"```toml\n(.*?)```", (Path(__file__).parents[3] / "docs/configuration.md").read_text(), re.S
)[1]


def saved(folder, text, name="headroom-probes.toml", encoding="utf-8"):
    (folder / name).write_bytes(text.encode(encoding))
    return folder / name


def test_the_documented_example_adds_facts_ignores_text_and_knows_a_marker(tmp_path):
    config = load_config(saved(tmp_path, EXAMPLE))
    original = "See OPS-41\nALARM: disk is warm\nrequest_id=9911"

    def verdicts(compressed):
        return {(f.kind, f.text, f.verdict) for f in diff(original, compressed, config=config).facts}

    assert verdicts("See OPS-41") == {
        ("ticket", "OPS-41", "retained"),
        ("alarm", "disk is warm", "lost"),
        ("line", "See OPS-41", "retained"),
    }
    assert {verdict for *_, verdict in verdicts("[acme: 3 rows stored as k9]")} == {"recoverable"}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_nearest_file_is_found_however_it_was_saved(tmp_path, monkeypatch, encoding):
    saved(tmp_path, "[tool.headroom-probes]\r\nignore = ['é+']\r\n", "pyproject.toml", encoding)
    (tmp_path / "sub").mkdir()
    saved(tmp_path / "sub", "[project\nbroken, and not ours", "pyproject.toml")
    monkeypatch.chdir(tmp_path / "sub")
    assert load_config() == Config(ignore=("é+",))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("ignores = ['a']", "Did you mean 'ignore'"),
        ("ignore = 'a'", "ignore: Expected `array`"),
        ("ignore = ['(']", "not a regular expression"),
        ("ignore = ['a*']", "matches empty text"),
        ('ignore = ["\\d+"]', "single quotes"),
        ('ignore = ["\\bid"]', "backspace"),
        ("[patterns]\nt = 'a'\nignore = ['b']", "Move it above"),
        ("[patterns]\nt = { pattern = 'a', dimension = 'x' }", "numerics, artifacts, errors"),
        ("[[markers]]\nname = 'm'\npattern = 'a'\ntools = ['t']", "needs a group"),
        ("[[markers]]\nname = 'm'\npattern = '(?P<handle>a)'", "needs 'tools'"),
        ("[tool.headroom_probes]\nignore = ['a']", "with a hyphen"),
    ],
)
def test_a_mistake_is_named(tmp_path, text, message):
    with pytest.raises(BadConfig, match=message):
        load_config(saved(tmp_path, text))
