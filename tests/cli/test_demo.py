import json
import os

import pytest

from headroom_probes.benchmarks.demo import tools
from headroom_probes.records.importers.sources import read
from headroom_probes.records.model import Exchange


def test_the_demo_records_real_traffic_and_shows_money_turns_and_every_verdict(cli, tmp_path):
    done = cli("demo", "--output", tmp_path)
    assert (done.exit_code, done.stderr) == (0, "")
    said = " ".join(done.stdout.split())
    assert "Saves $" in said
    assert "1 of 6 turns would have lacked something they used; 1 more needed a retrieval" in said

    exchanges = [record for record in read(tmp_path) if isinstance(record, Exchange)]
    assert [exchange.mode for exchange in exchanges] == ["replay"] * 6
    assert exchanges[-1].original.messages[4].text == tools.failing_tests()

    results = json.loads(cli("analyze", tmp_path, "--facts", "all", "--json-output").stdout)["results"]
    facts = {(r["tool"], f["text"]): (f["verdict"], f["reason"]) for r in results for f in r["facts"]}
    assert facts["search_code", "CHANGELOG.md"] == ("retained", "verbatim")
    assert facts["list_deployments", "2870"] == ("recoverable", "verified")
    assert facts["read_log", "/var/spool/shop/refunds.queue"] == ("lost", "dropped")
    assert [result["tool"] for result in results if result["distortions"]] == ["run_tests"]

    assert "already holds a recording" in cli("demo", "--output", tmp_path).stderr


@pytest.mark.slow
def test_the_demo_leaves_nothing_behind_and_ignores_the_users_proxy(probes, tmp_path):
    homes = dict.fromkeys(("HOME", "TMPDIR", "XDG_CACHE_HOME"), str(tmp_path))
    # No client can use a proxy of this kind, so heeding it would fail at once.
    proxies = dict.fromkeys(("HTTP_PROXY", "http_proxy", "ALL_PROXY"), "unusable://proxy")
    done = probes("demo", cwd=tmp_path, env=os.environ | homes | proxies | {"NO_PROXY": "", "no_proxy": ""})
    assert (done.returncode, done.stderr) == (0, "")
    assert "demo --output" in done.stdout
    assert list(tmp_path.iterdir()) == []
