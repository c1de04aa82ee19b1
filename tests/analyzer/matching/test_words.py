"""Names, the values of records, and lines of text."""

import json
import random
import re
import textwrap

import pytest

from headroom_probes.analyzer.matching.judge import judge
from headroom_probes.analyzer.model.config import Config
from headroom_probes.analyzer.model.verdicts import Context
from tests.analyzer.matching.test_properties import ENCODINGS, NAMES

PYTHON = """\
import os

def settle(account, amount, retries=3):
    if amount <= 0 or not account.is_open:
        return None
    for entry in account.entries:
        total += entry.value * rate
    options = {"mode": mode, "strict": True}
    send(
        account,
        reason,
        total
    )
    return None
"""
GO = """\
func Open(u User) (Session, error) {
\tif !u.Verified && u.Age < limit {
\t\treturn Session{}, ErrDenied
\t}
\ts := newSession(u, opts...)
\treturn s, nil
}
"""
PROSE = """\
# Restoring backups

Stop every worker first. Do not delete the old volume until checks pass.
- Copy snapshots to cold storage
- Never restore over live data
"""
LOG = """\
2031-01-05T10:00:00Z INFO worker started job nightly-export on host elm
2031-01-05T10:00:04Z INFO cache warm, state=ready mode=live
test_refund ... ok
test_invoice ... ok
"""
SETTINGS = "APP_MODE=live\nDEBUG=false\nservice:\n  owner: payments\n  zones:\n    - north\n    - south\n"
RECORDS = json.dumps(
    {
        "team": "core",
        "users": [
            {"name": "ada", "admin": True, "note": "works nights during every release week"},
            {"name": "bob", "admin": False, "note": None, "limits": {"plan": "free"}},
        ],
    }
)
TABLE = "NAME      READY   STATUS    AGE\napi-0     yes     Running   4d\nworker    no      Pending   2d\n"
NUMBERED = "".join(f"{number:6}\t{line}\n" for number, line in enumerate(PYTHON.splitlines(), 1))
NO_CONTENT = {"the", "to", "on", "do"}


def missing(original, compressed, *arguments):
    facts = judge(original, compressed, *arguments).facts
    return [(fact.text, fact.reason) for fact in facts if fact.verdict != "retained"]


def unreported(text, pattern, wrap=str):
    """The edits of one token after which nothing is lost or distorted."""
    for token in re.finditer(pattern, text):
        others = ("", "zebra") if token[0][0].isalpha() else ("", "^")
        for other in others if token[0].lower() not in NO_CONTENT else ():
            edited = text[: token.start()] + other + text[token.end() :]
            judgement = judge(wrap(text), wrap(edited))
            if not judgement.distortions and all(fact.verdict == "retained" for fact in judgement.facts):
                yield text[max(token.start() - 15, 0) : token.start()], token[0], other


def quoted(text):
    return json.dumps({"output": text})


@pytest.mark.parametrize("wrap", [str, quoted])
@pytest.mark.parametrize("text", [PYTHON, GO, NUMBERED], ids=["python", "go", "numbered"])
def test_deleting_or_changing_any_token_of_code_is_reported(text, wrap):
    assert list(unreported(text, r"[A-Za-z_]\w*|[^\w\s]", wrap)) == []


@pytest.mark.parametrize(
    "text", [PROSE, LOG, SETTINGS, RECORDS, TABLE], ids=["prose", "log", "settings", "records", "table"]
)
def test_deleting_or_changing_any_content_word_is_reported(text):
    assert list(unreported(text, r"\b[A-Za-z_]{2,}\w*")) == []


@pytest.mark.parametrize("source", ENCODINGS)
def test_reencoded_words_are_retained_and_those_of_dropped_rows_are_not(source):
    rng = random.Random(source)
    rows = [
        {"host": name, "state": rng.choice(["up", "down"]), "zone": f"eu-{rng.randint(1, 2)}", "size": size}
        for size, name in enumerate(rng.sample(NAMES, 6), 11)
    ]
    original = ENCODINGS[source](rows)
    for target, encode in ENCODINGS.items():
        assert missing(original, encode(rows)) == [], target
        lost = " ".join(text for text, _ in missing(original, encode(rows[:4])))
        assert [row["host"] for row in rows if row["host"] in lost] == [row["host"] for row in rows[4:]], (
            target
        )


LOSSLESS = {
    "articles dropped": ("The cache is shared by the workers.", "cache shared workers"),
    "markup stripped": ("## Set up\n\n- Run **all** the `checks`", "Set up\nRun all the checks"),
    "HTML stripped": (
        "<div><h1>Plans</h1><p>Pay <b>once</b> &amp; keep it</p></div>",
        "Plans\nPay once & keep it",
    ),
    "wrapped": (PROSE, textwrap.fill(PROSE, 30)),
    "a prefix said once": (
        "INFO worker: job started\nINFO worker: job done",
        "INFO worker:\njob started\njob done",
    ),
    "a file said once": (
        "a/x.py:1:import os\na/x.py:9:os.exit(code)",
        "a/x.py (2)\n  1: import os\n  9: os.exit(code)",
    ),
    "a narrower indent": (PYTHON, PYTHON.replace("    ", " ")),
    "braces without indent": (GO, GO.replace("\t", "")),
    "code on one line": (GO, " ".join(GO.split())),
    "line numbers removed": (NUMBERED, PYTHON),
    "a repeated line": ("waiting for lock\nwaiting for lock\ngot lock", "waiting for lock\ngot lock"),
    "rows grouped": (
        '[{"host":"elm","state":"up"},{"host":"oak","state":"up"},{"host":"fir","state":"down"}]',
        "state up:\n  host elm\n  host oak\nstate down:\n  host fir",
    ),
    "a table turned over": (
        '[{"host":"elm","state":"up"},{"host":"oak","state":"down"}]',
        "host elm oak\nstate up down",
    ),
    "tags around output": ("<output>\nall done\n</output>", "all done"),
    "code in another string": (
        json.dumps({"out": GO.strip(), "code": 0}),
        f"out: {json.dumps(GO.strip())}\ncode: 0",
    ),
    "null as an empty cell": ('[{"a":"elm","b":null},{"a":"oak","b":true}]', "a,b\nelm,\noak,True"),
}


@pytest.mark.parametrize(("original", "compressed"), LOSSLESS.values(), ids=list(LOSSLESS))
def test_another_layout_loses_nothing(original, compressed):
    assert judge(original, compressed).distortions == []
    assert missing(original, compressed) == []


CHANGED = {
    "a state": ("APP_MODE=live\nREGION=north", "APP_MODE=sandbox\nREGION=north", "live"),
    "a lone setting": ("APP_MODE=live", "APP_MODE=sandbox", "live"),
    "a state that moved": ("APP_MODE=live\n\nall is well", "all is well\n\nAPP_MODE=sandbox", "live"),
    "a boolean": ('[{"user":"ada","admin":false}]', "user,admin\nada,true", "false"),
    "an operator": ("if used < quota:\n    go()", "if used > quota:\n    go()", "if used < quota:"),
    "a negation": ("Do not delete the old volume.", "delete old volume", "Do not delete the old volume."),
    "a new negation": ("the branch is merged", "the branch is not merged", "the branch is merged"),
}


@pytest.mark.parametrize(("original", "compressed", "fact"), CHANGED.values(), ids=list(CHANGED))
def test_a_change_of_meaning_is_altered_and_a_distortion(original, compressed, fact):
    assert missing(original, compressed) == [(fact, "altered")]
    assert [(each.kind, each.before) for each in judge(original, compressed).distortions] == [
        ("altered", fact)
    ]


def test_python_needs_its_indentation():
    assert missing("if ready:\n    start()\nstop()", "if ready:\nstart()\nstop()") == [("start()", "altered")]


def test_each_sentence_of_a_paragraph_is_a_fact():
    sentences = [f"The {name} service was restarted after it had been slow all night." for name in NAMES[:4]]
    assert missing(" ".join(sentences), " ".join(sentences[:3])) == [(sentences[3], "dropped")]


def test_a_name_is_not_retained_inside_a_longer_one():
    assert missing("web-1\nweb-12", "pods: web-12") == [("web-1", "dropped")]


def test_a_marker_makes_names_and_text_recoverable():
    marker = f"[3 lines compressed to 1. Retrieve more: hash={'ab' * 12}]"
    facts = judge("first line\nteal-prod\nlast words", f"first line\n{marker}").facts
    assert [(fact.dimension, fact.verdict) for fact in facts] == [
        ("text", "retained"),
        ("names", "recoverable"),
        ("text", "recoverable"),
    ]


def test_what_a_user_ignores_is_no_part_of_a_line():
    assert missing("built by ada today", "built today", Context(), Config(ignore=(r"by \w+",))) == []


def test_a_pod_is_one_name_and_not_the_hash_in_it():
    assert missing("api-7d9f8b6c5d-x2k4p", "") == [("api-7d9f8b6c5d-x2k4p", "dropped")]


@pytest.mark.parametrize(
    ("original", "text", "subject"),
    [
        ("Package  Version\npip      26.3.1\nruff     0.17.8", "26.3.1", "pip"),
        ("├── globby@16.2.4", "16.2.4", "globby"),
        ('[{"name":"left-pad","version":"1.3.0"}]', "1.3.0", "left-pad"),
        ("pkg/billing:\ntax.py", "tax.py", "pkg/billing/"),
        (" M jobs/nightly.py", "jobs/nightly.py", "M"),
    ],
)
def test_a_lost_fact_says_what_it_belongs_to(original, text, subject):
    assert [fact.subject for fact in judge(original, "").facts if fact.text == text] == [subject]


def test_a_listing_needs_its_folders_and_its_status_column():
    assert missing(" M a/x.py\n D a/y.py", "a/x.py\na/y.py") != []
    flattened = missing("a/x:\ntax.py\n\na/y:\nrank.py\n", "x/\ny/\ntax.py\nrank.py\n")
    assert ("tax.py", "altered") in flattened
