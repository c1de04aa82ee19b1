"""What must hold for any data, tried on seeded random rows in each format."""

import csv
import io
import json
import random
from xml.sax.saxutils import quoteattr

import pytest

from headroom_probes.analyzer.matching.judge import judge

NAMES = ["ash", "birch", "cedar", "elm", "fir", "hazel", "larch", "maple", "oak", "pine", "rowan", "yew"]
SEEDS = range(3)


def make_rows(rng):
    fields = {
        "workers": lambda: rng.randint(0, 3),
        "bytes_out": lambda: rng.randint(1000, 10**12),
        "drift": lambda: round(rng.uniform(-5, 5), 3),
        "timeout": lambda: f"{rng.randint(1, 9)}{rng.choice(['ms', 's'])}",
        "log": lambda: f"/var/log/{rng.choice(NAMES)}/{rng.randint(1, 999)}.log",
        "digest": lambda: f"a1{rng.getrandbits(120):030x}",
        "link": lambda: f"https://{rng.choice(NAMES)}.example/runs/{rng.randint(1, 99)}",
    }
    keys = ["workers", *rng.sample(list(fields)[1:], rng.randint(1, 5))]
    return [
        {"host": name, **{key: fields[key]() for key in keys}}
        for name in rng.sample(NAMES, rng.randint(3, 9))
    ]


def grid(rows):
    return [list(rows[0]), *([str(value) for value in row.values()] for row in rows)]


def delimited(rows, delimiter=",", quoting=csv.QUOTE_MINIMAL):
    out = io.StringIO()
    csv.writer(out, delimiter=delimiter, quoting=quoting).writerows(grid(rows))
    return out.getvalue()


def markdown(rows):
    header, *body = grid(rows)
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (header, ["---"] * len(header), *body))


def aligned(rows):
    widths = [max(map(len, column)) for column in zip(*grid(rows), strict=True)]
    return "\n".join("  ".join(map(str.ljust, cells, widths)) for cells in grid(rows))


def html(rows):
    lines = ("<tr>" + "".join(f"<td>{cell}</td>" for cell in cells) + "</tr>" for cells in grid(rows))
    return "<table>\n" + "\n".join(lines) + "\n</table>"


def each(rows, record, field, between):
    return "\n".join(record % between.join(field(*item) for item in row.items()) for row in rows)


ENCODINGS = {
    "json": json.dumps,
    "pretty": lambda rows: json.dumps({"items": rows}, indent=2, sort_keys=True),
    "jsonl": lambda rows: "\n".join(map(json.dumps, rows)),
    "quoted": lambda rows: json.dumps({"output": json.dumps(rows, indent=1)}),
    "repr": repr,
    "yaml": lambda rows: each(rows, "- %s", "{}: {}".format, "\n  "),
    "toml": lambda rows: each(
        rows, "[[item]]\n%s\n", lambda key, value: f"{key} = {json.dumps(value)}", "\n"
    ),
    "toon": lambda rows: (
        f"items[{len(rows)}]{{{','.join(rows[0])}}}:\n" + each(rows, "  %s", "{1}".format, ",")
    ),
    "csv": delimited,
    "quoted csv": lambda rows: delimited(rows, ";", csv.QUOTE_ALL),
    "tsv": lambda rows: delimited(rows, "\t"),
    "markdown": markdown,
    "aligned": aligned,
    "logfmt": lambda rows: each(rows, "%s", "{}={}".format, " "),
    "xml": lambda rows: (
        "<items>\n" + each(rows, "<item %s/>", lambda k, v: f"{k}={quoteattr(str(v))}", " ") + "\n</items>"
    ),
    "html": html,
}


def mangled(rng, text):
    """The text with pieces deleted, repeated, moved and replaced by what readers look out for."""
    pieces = [
        '"',
        "'",
        "\\",
        "\n",
        "\r",
        "[",
        "]",
        "{",
        "}",
        "<",
        ">",
        ":",
        ",",
        "|",
        "\t",
        "- ",
        "/",
        "\0",
        "\ud800",
    ]
    pieces += [
        "\\n",
        "…",
        "²",
        "٣",
        "\x1b[",
        "1e999",
        "@@ -1 +1 @@\n",
        "[×2]",
        "<<ccr:0123456789ab>>",
        "\nError: no\n",
    ]
    for _ in range(rng.randint(1, 8)):
        start = rng.randint(0, len(text))
        end, other = start + rng.choice([0, 0, 1, 5, 40]), rng.randint(0, len(text))
        text = text[:start] + rng.choice([rng.choice(pieces), "", text[other : other + 30]]) + text[end:]
    return text


def texts(source, seed):
    rng = random.Random(f"{source}{seed}")
    rows = make_rows(rng)
    return rng, rows, ENCODINGS[source](rows)


def retained(original, compressed):
    return sum(fact.verdict == "retained" for fact in judge(original, compressed).facts)


@pytest.mark.parametrize("source", ENCODINGS)
def test_a_lossless_reencoding_loses_nothing_and_distorts_nothing(source):
    for seed in SEEDS:
        rng, rows, original = texts(source, seed)
        keys = rng.sample(list(rows[0]), len(rows[0]))
        shuffled = [{key: row[key] for key in keys} for row in rng.sample(rows, len(rows))]
        for target, encode in ENCODINGS.items():
            judgement = judge(original, encode(shuffled))
            assert len(judgement.facts) > len(rows)
            assert [fact for fact in judgement.facts if fact.verdict != "retained"] == [], (seed, target)
            assert judgement.distortions == [], (seed, target)


@pytest.mark.parametrize("source", ENCODINGS)
def test_dropping_rows_loses_exactly_their_numbers(source):
    for seed in SEEDS:
        rng, rows, original = texts(source, seed)
        for target in rng.sample(list(ENCODINGS), 5):
            kept = [row for row in rows if rng.random() < 0.5] or rows[:1]
            judgement = judge(original, ENCODINGS[target](kept))
            verdicts = [fact.verdict for fact in judgement.facts if fact.label == "workers"]
            assert verdicts == ["retained" if row in kept else "lost" for row in rows], (seed, target)
            assert judgement.distortions == [], (seed, target)


@pytest.mark.parametrize("source", ENCODINGS)
def test_deleting_more_never_raises_retention(source):
    for seed in SEEDS:
        rng, _, original = texts(source, seed)
        lines = original.split("\n")
        counts = [retained(original, original)]
        while lines:
            start = rng.randrange(len(lines))
            del lines[start : start + rng.randint(1, 4)]
            counts.append(retained(original, "\n".join(lines)))
        assert counts == sorted(counts, reverse=True), seed
        assert counts[0] > counts[-1] == 0


@pytest.mark.parametrize("source", ENCODINGS)
def test_a_planted_corruption_is_found(source):
    for seed in SEEDS:
        rng, rows, original = texts(source, seed)
        for target in rng.sample(list(ENCODINGS), 5):
            changed = [dict(row) for row in rows]
            at = rng.randrange(len(rows))
            # Most often another row has the new value, so only its place gives it away.
            changed[at]["workers"] = (rows[at]["workers"] + 1) % 4
            judgement = judge(original, ENCODINGS[target](changed))
            reasons = [fact.reason for fact in judgement.facts if fact.label == "workers"]
            assert [index for index, reason in enumerate(reasons) if reason == "altered"] == [at], (
                seed,
                target,
            )
            assert [each.text for each in judgement.distortions] == [str(changed[at]["workers"])], (
                seed,
                target,
            )


@pytest.mark.parametrize("source", ENCODINGS)
def test_damaged_text_gets_an_answer_whose_spans_are_in_bounds(source):
    for seed in range(25):
        rng, rows, text = texts(source, seed)
        original = mangled(rng, text)
        compressed = mangled(rng, rng.choice([original, rng.choice(list(ENCODINGS.values()))(rows)]))
        judgement = judge(original, compressed)
        assert all(0 <= a < b <= len(original) for fact in judgement.facts for a, b in fact.spans)
        assert all(0 <= a < b <= len(compressed) for each in judgement.distortions for a, b in each.spans)
        assert all(fact.verdict == "retained" for fact in judge(original, original).facts)
