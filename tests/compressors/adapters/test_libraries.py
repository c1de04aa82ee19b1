"""distil, TOON and LLMLingua, each the real package."""

import importlib.util
import json

import pytest

from headroom_probes.compressors import CompressorError, compress_safely, expand_safely, load_router
from headroom_probes.records.model import Lookup
from tests.builders import analyze_records, request
from tests.compressors.samples import CODE, LOG, OTHER, PROSE, ROWS, replayed, results

pytestmark = pytest.mark.slow

PAGE = (
    f"<!DOCTYPE html><html><head><style>{'p{top:0}' * 300}</style></head><body><p>{PROSE}</p></body></html>"
)


def test_each_marker_of_distil_leads_to_its_original(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    distil, texts = load_router("distil"), (ROWS, LOG, CODE, OTHER, PAGE)
    records = replayed(distil, request(*texts, tools=()))
    # The rows are folded into a table, which needs no handle.
    assert {record.text for record in records if isinstance(record, Lookup)} == set(texts) - {ROWS}
    assert [tool.name for tool in records[0].compressed.tools] == ["distil_expand"]
    assert expand_safely(distil, "0" * 8).text is None
    assert not list(tmp_path.iterdir())
    assert analyze_records(records).report.summary.tally.lost == 0


def test_verbatim_distil_leaves_no_handle():
    answer = compress_safely(load_router("distil:verbatim=true"), request(ROWS, LOG))
    assert answer.request.tools is None and "handle=" not in "".join(results(answer))


def test_toon_changes_only_json_and_can_be_decoded():
    import toon_format

    answer = compress_safely(load_router("toon"), request(ROWS, LOG, "[INFO] up", "[]"))
    rows, *others = results(answer)
    assert len(rows) < len(ROWS) / 2 and toon_format.decode(rows) == json.loads(ROWS)
    assert others == [LOG, "[INFO] up", "[]"] and not answer.failures


@pytest.mark.skipif(not importlib.util.find_spec("llmlingua"), reason="needs the llmlingua extra")
def test_llmlingua_keeps_about_the_share_that_it_is_told_to():
    try:
        half = load_router("llmlingua")
    except CompressorError as error:
        if "Fetch it once" not in str(error):
            raise
        pytest.skip(str(error))
    text = PROSE[:1500]
    more, less = (results(compress_safely(each, request(text)))[0] for each in (half, half.with_budget(0.2)))
    assert 0 < len(less) < len(more) < 0.75 * len(text) and "crew" in more
