import json

import pytest

from headroom_probes.benchmarks import CompressionCase, load_fixtures
from headroom_probes.records.errors import ProbesError

CASE = {"id": "a", "content": '{"price": 7.50}', "question": "What is the price?", "expected": "7.50"}
TOML = """[[cases]]
id = "a"
content_file = "a.txt"
question = "What is the price?"
expected = 7.50
"""


@pytest.mark.parametrize(
    "data",
    [
        TOML.encode(),
        TOML.replace("\n", "\r\n").encode("utf-16"),
        json.dumps({"cases": [CASE]}).encode("utf-8-sig"),
        json.dumps([CASE], indent=2).replace('"7.50"', "7.50").encode(),
        json.dumps(CASE).encode() + b"\n\n",
    ],
)
def test_every_form_gives_the_same_case(tmp_path, data):
    (tmp_path / "a.txt").write_text(CASE["content"])
    (tmp_path / "mine").write_bytes(data)
    fixtures = load_fixtures(tmp_path / "mine")
    assert fixtures.name == "mine" and list(fixtures.cases) == [CompressionCase(kind="json", **CASE)]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (json.dumps([CASE | {"needs_details": True}]), "Did you mean 'needs_detail'"),
        (json.dumps([CASE | {"needs_detail": "false"}]), "true or false"),
        (json.dumps([CASE | {"expected": ""}]), "not empty"),
        (json.dumps([CASE | {"expected": None}]), "case 1 has no expected"),
        (json.dumps([CASE | {"content": {"price": 1}}]), "content of the case 'a' must be text"),
        (json.dumps([CASE | {"content_file": "x"}]), "either content or content_file"),
        (json.dumps([CASE, CASE]), "2 cases have the id 'a'"),
        (json.dumps([CASE]).replace('"id"', '"expected": "1", "id"'), "'expected' stands 2 times"),
        (json.dumps([CASE])[:-5], "not valid JSON.*line 1"),
        (TOML, r"Cannot read .*a\.txt"),
        (TOML.replace("cases", "case"), "Did you mean 'cases'"),
        ("", "no cases"),
        ("id,question\n1,2", "neither JSON nor valid TOML"),
    ],
)
def test_a_bad_file_says_what_is_wrong(tmp_path, text, said):
    (tmp_path / "mine").write_text(text)
    with pytest.raises(ProbesError, match=said):
        load_fixtures(tmp_path / "mine")
