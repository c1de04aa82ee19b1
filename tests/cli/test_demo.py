import json
import os

import pytest

from headroom_probes.benchmarks.demo import tools
from headroom_probes.records.importers.sources import read


def test_the_demo_records_real_traffic_and_shows_all_three_verdicts(cli, tmp_path):
    done = cli("demo", "--output", tmp_path)
    assert (done.exit_code, done.stderr) == (0, "")
    assert "PoolTimeout" in done.stdout

    exchanges = list(read(tmp_path))
    assert [(e.mode, len(e.followups)) for e in exchanges] == [("live", n) for n in (0, 1, 0, 0, 0)]
    assert exchanges[-1].original.messages[4].text == tools.failing_tests()

    results = json.loads(cli("analyze", tmp_path, "--facts", "all", "--json-output").stdout)["results"]
    facts = {(r["tool"], f["text"]): (f["verdict"], f["reason"]) for r in results for f in r["facts"]}
    assert facts["run_tests", "/srv/shop"] == ("retained", "verbatim")
    assert facts["list_deployments", "2870"] == ("recoverable", "verified")
    assert facts["read_log", "/var/spool/shop/refunds.queue"] == ("lost", "dropped")
    assert not any(result["distortions"] for result in results)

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
