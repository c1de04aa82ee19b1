import json

import pytest

from headroom_probes.analyzer.matching.judge import judge
from headroom_probes.analyzer.model.config import load_config
from headroom_probes.analyzer.model.verdicts import Context
from headroom_probes.records.markers.definitions import MarkerSet

KEPT = "job=build port=8080"
ORIGINAL = f"{KEPT}\njob=lint took=412ms\nwrote the full output to /srv/app/out.txt\n"
MARKERS = [
    ("[squash: 2 of 3 rows put aside as k7f3a9c2]", "k7f3a9c2"),
    ("[2 lines omitted, call zip_get(id='9f8e7d6c5b') for the rest]", "9f8e7d6c5b"),
    ("⟦tk:4be19d07a3c5⟧", "4be19d07a3c5"),
    ("<!-- gekürzt, Schlüssel a81bc3f0 -->", "a81bc3f0"),
    ('<stash ref="blob_17" bytes="4812"/>', "blob_17"),
    ("<folded>2 rows, see 77aa01bc</folded>", "77aa01bc"),
    ("--- 4.7KB trimmed (saved 61%); run `slim show 0c1d2e3f` ---", "0c1d2e3f"),
    ("Whole log: /home/u/.cache/slim/1798197752_make.log", "/home/u/.cache/slim/1798197752_make.log"),
    ("Vollständige Ausgabe unter /tmp/kurz/7.txt", "/tmp/kurz/7.txt"),
    ("... 2 more lines (expand with handle=17)", "17"),
    ("90 rows put aside (ref 3c9d0e1f)", "3c9d0e1f"),
    ("(use `slim read 42` for the whole text)", "42"),
    ('Shortened. Retrieve with key "XkQpZr"', "XkQpZr"),
    ("[see memo://results/41]", "memo://results/41"),
    ("# archived as 0b9f6c1e-7d2a-4e55-9a10-3f1c2b4d5e6f", "0b9f6c1e-7d2a-4e55-9a10-3f1c2b4d5e6f"),
    ("其余 2 行见 7c1d9e0a", "7c1d9e0a"),
    ("Два ряда скрыты, ключ a81bc3f0", "a81bc3f0"),
    ("… +2, zip k7f3a9c2", "k7f3a9c2"),
    ("[省略 2 行 7c1d9e0a]", "7c1d9e0a"),
    ('{"_stored": "d41d8cd98f00", "_rows": 2}', "d41d8cd98f00"),
    ("[recovery: omitted 2 lines; copy: 170000000123]", "170000000123"),
    ("[tee: 170000000123]", "170000000123"),
    ("[zz:#r7 -2L]", "r7"),
    ("--- peek 1234567c | 3 lines | showing 1 ---", "1234567c"),
    ("--- peek bacdeec5 | 3 lines | showing 1 ---", "bacdeec5"),
]


def missing(judgement):
    return {fact.reason for fact in judgement.facts if fact.verdict != "retained"}


@pytest.mark.parametrize("wrap", [str, lambda text: json.dumps({"output": text})])
@pytest.mark.parametrize(("marker", "handle"), MARKERS)
def test_a_marker_is_known_by_its_shape_and_its_configuration_works(marker, handle, wrap, tmp_path):
    original, compressed = wrap(ORIGINAL), wrap(f"{KEPT}\n{marker}\n")
    if wrap is not str and (marker.startswith("{") or "Ausgabe" in marker):
        original, compressed = ORIGINAL, f"{marker}\n{KEPT}"
    judgement = judge(original, compressed)
    assert (missing(judgement), judgement.distortions) == ({"unknown_marker"}, [])
    assert [fact.verdict for fact in judgement.facts if fact.text == "8080"] == ["retained"]
    assert MarkerSet.builtin().store_handles(original, compressed) == [handle]

    (file := tmp_path / "headroom-probes.toml").write_text("\n".join(judgement.unknown_markers), "utf-8")
    other = compressed.replace(handle, handle[:-1] + "4").replace("2 ", "1,250 ")
    again = judge(original, other, config=load_config(file))
    assert (missing(again), again.distortions, again.unknown_markers) == ({"claimed"}, [], [])


@pytest.mark.parametrize(
    ("marker", "way"),
    [
        (MARKERS[1][0], 'tools = ["zip_get"]'),
        (MARKERS[6][0], "command = 'slim show (?P<handle>"),
        (MARKERS[7][0], 'way = "file"'),
    ],
)
def test_the_way_back_is_read_from_the_marker(marker, way):
    assert way in judge(ORIGINAL, f"{KEPT}\n{marker}").unknown_markers[0]


@pytest.mark.parametrize(
    ("context", "expected"),
    [
        ({"retrieved": {"k7f3a9c2": ORIGINAL}}, "verified"),
        ({"retrieved": {"k7f3a9c2": ORIGINAL}, "tools": frozenset({"squash_expand"})}, "verified"),
        ({"retrieved": {"k7f3a9c2": ORIGINAL}, "tools": frozenset({"bash"})}, "unknown_marker"),
        ({"retrieved": {"k7f3a9c2": "something else"}}, "dangling"),
        ({"retrieved": {"k7f3a9c2": None}}, "unknown_marker"),
    ],
)
def test_a_text_that_came_back_settles_it(context, expected):
    assert missing(judge(ORIGINAL, f"{KEPT}\n{MARKERS[0][0]}", Context(**context))) == {expected}


@pytest.mark.parametrize(
    ("original", "compressed"),
    [
        (ORIGINAL, f"{KEPT}\nCreated commit 9f8e7d6c on main"),
        (ORIGINAL, f"{KEPT}\nwrote the full output to /srv/app/other.txt"),
        ("提交 4be19d07a3c5 完成", "提交 9f8e7d6c5b41 完成"),
        (ORIGINAL, f"{KEPT}\n[2 lines omitted]"),
        (ORIGINAL, f"{KEPT}\n[2 lines omitted, 1234567 bytes]"),
        (ORIGINAL, f"{KEPT}\n[time: 1700000001]"),
        (f"see #r7\n{ORIGINAL}", f"{KEPT}\n[zz:#r7 -2L]"),
        ('[{"id":"abc123ef","state":"cached"}]', "id,state\nabc124ef,cached"),
        ("[cache restored from key 4be19d07a3c5]\nok", "[cache restored from key 4be19d07]"),
        (f"{MARKERS[0][0]}\n{ORIGINAL}", f"{MARKERS[0][0]}"),
    ],
)
def test_content_is_no_marker(original, compressed):
    assert MarkerSet.builtin().added_handles(original, compressed) == set()


def test_a_handle_may_have_a_line_of_its_own():
    compressed = f"{KEPT}\nslim: ask for the rest by this\nid: 01JABCDEF2345XYZ"
    assert MarkerSet.builtin().added_handles(ORIGINAL, compressed) == {"01JABCDEF2345XYZ"}


def test_a_marker_in_a_field_or_after_content_leaves_the_rest_alone():
    original = json.dumps({"port": 8080, "rows": [11, 22, 33]})
    for compressed in (
        '{"port": 8080, "rows": [11], "full_result_id": "k7f3a9c2"}',
        '{"port": 8080, "rows": [11, "2 others stored as k7f3a9c2"]}',
        "port=8080 rows=11 … the others are stored as k7f3a9c2",
    ):
        judgement = judge(original, compressed)
        reasons = {fact.text: fact.reason for fact in judgement.facts}
        assert reasons["8080"] in ("verbatim", "reformatted")
        assert (reasons["33"], judgement.distortions) == ("unknown_marker", [])
