"""Small codecs in many dialects. A lossless one loses nothing, and a wrong or missing definition shows."""

import json
import random
import re
import string
from itertools import groupby

import pytest

from headroom_probes.analyzer.matching.judge import judge
from headroom_probes.analyzer.matching.shorthand import written_out
from headroom_probes.records.text.source import Source

SEEDS = range(2)
HOSTS = ["birch.internal", "cedar.internal", "hazel.internal", "larch.internal"]
FILES = ["src/shop/cart.py", "src/shop/tax.py", "src/bank/ledger.py"]
EVENTS = ["lease renewed for", "ERROR could not reach", "oven warmed on"]
PHRASES = [*FILES, *EVENTS, *HOSTS]


def log(seed, count=14):
    rng = random.Random(seed)
    return [
        f"2031-03-04 10:1{n % 10}:{10 + n} {FILES[n % 3]}:{rng.randint(10, 99)} "
        f"{rng.choice(EVENTS) if n > 2 else EVENTS[n]} {HOSTS[n % 4]} took={rng.randint(100, 999)}ms"
        for n in range(count)
    ]


def lost(lines, compressed):
    judgement = judge("\n".join(lines), compressed)
    assert not judgement.unmeasured
    return [fact.text for fact in judgement.facts if fact.verdict == "lost"]


def assert_lossless(lines, compressed):
    assert lost(lines, compressed) == []
    assert judge("\n".join(lines), compressed).distortions == []


SPELLINGS = {
    "hashes": lambda n: f"#{n:x}#",
    "dollar": lambda n: f"${n}",
    "section": lambda n: f"§{n + 1}",
    "tilde": lambda n: "~" + string.ascii_lowercase[n],
    "brackets": lambda n: f"[[{n}]]",
    "angles": lambda n: f"<M{n}>",
    "braces": lambda n: f"${{{n}}}",
    "capitals": lambda n: f"Z{n}",
    "greek": lambda n: chr(0x3B1 + n),
    "circled": lambda n: chr(0x2460 + n),
    "private": lambda n: chr(0xE000 + n),
    "emoji": lambda n: chr(0x1F345 + n),
    "bang": lambda n: f"!{n}!",
}


def entries(legend, form, between="\n"):
    return between.join(form.format(alias, meaning) for alias, meaning in legend.items())


LAYOUTS = {
    "sections": lambda legend, body: f"== KEY ==\n{entries(legend, '{} = {}')}\n== TEXT ==\n{body}",
    "tabs": lambda legend, body: entries(legend, "{}\t{}") + f"\n\n{body}",
    "spaces": lambda legend, body: f"{entries(legend, '{} {}')}\n{body}",
    "after": lambda legend, body: f"{body}\nwhere\n{entries(legend, '  {}: {}')}",
    "one line": lambda legend, body: f"[dict {entries(legend, '{}={}', '; ')}]\n{body}",
    "quoted": lambda legend, body: entries(legend, '@def {} -> "{}"') + f"\n{body}",
    "meaning first": lambda legend, body: f"{entries(legend, '{1} => {0}')}\n---\n{body}",
    "remarks": lambda legend, body: f"{entries(legend, '- {} means {} (4 uses)')}\n{body}",
    "table": lambda legend, body: f"{entries(legend, '| {} | {} |')}\n\n{body}",
    "json": lambda legend, body: f"{body}\n{json.dumps(legend, ensure_ascii=False, indent=1)}",
    "all json": lambda legend, body: json.dumps({"dict": legend, "text": body}, ensure_ascii=False),
}


def aliased(lines, spell, phrases=PHRASES):
    """A phrase may hold earlier aliases, and stand inside a word."""
    body, legend = "\n".join(lines), {}
    for number, phrase in enumerate(phrases):
        for alias, meaning in legend.items():
            phrase = phrase.replace(meaning, alias)
        legend[spell(number)], body = phrase, body.replace(phrase, spell(number))
    return legend, body


DIALECTS = [
    (spelling, list(LAYOUTS)[(at + step) % len(LAYOUTS)])
    for at, spelling in enumerate(SPELLINGS)
    for step in (0, 4, 7)
]


@pytest.mark.parametrize(("spelling", "layout"), DIALECTS)
def test_a_legend_says_what_is_retained(spelling, layout):
    lines, write = log(spelling + layout, 8), LAYOUTS[layout]
    legend, body = aliased(lines, SPELLINGS[spelling])
    assert_lossless(lines, write(legend, body))
    alias = SPELLINGS[spelling](1)
    assert FILES[1] in lost(lines, write(legend | {alias: "src/shop/vat.py"}, body))
    del legend[alias]
    assert FILES[1] in lost(lines, write(legend, body))


NUMBERED = {
    "array": lambda meanings, first: json.dumps({"dict": meanings}),
    "object": lambda meanings, first: json.dumps(dict(enumerate(meanings, first))),
    "lines": lambda meanings, first: entries(dict(enumerate(meanings, first)), "{}: {}"),
}


@pytest.mark.parametrize(("spelling", "first"), [("dollar", 0), ("section", 1), ("brackets", 0)])
@pytest.mark.parametrize("layout", NUMBERED)
def test_a_legend_may_only_number_its_entries(layout, spelling, first):
    _, body = aliased(lines := log(layout, 8), SPELLINGS[spelling])
    assert_lossless(lines, f"{NUMBERED[layout](PHRASES, first)}\n{body}")
    wrong = [phrase.replace("tax", "vat") for phrase in PHRASES]
    assert FILES[1] in lost(lines, f"{NUMBERED[layout](wrong, first)}\n{body}")


@pytest.mark.parametrize("spelling", ["hashes", "greek", "angles", "tilde"])
def test_aliases_may_stand_in_aliases_and_in_words(spelling):
    lines = log(spelling)
    legend, body = aliased(lines, SPELLINGS[spelling], ["ntern", "src/", "src/shop/", *PHRASES])
    assert_lossless(lines, LAYOUTS["sections"](dict(reversed(legend.items())), body))
    legend[SPELLINGS[spelling](1)] = "lib/"
    assert set(FILES) <= set(lost(lines, LAYOUTS["sections"](legend, body)))


def test_a_meaning_that_no_line_uses_is_not_retained():
    legend, body = aliased(lines := log(0), SPELLINGS["hashes"])
    assert FILES[1] in lost(lines, LAYOUTS["sections"](legend, body.replace("#1#", "#0#")))


def test_aliases_that_define_each_other_or_double_end():
    legend, body = aliased(lines := log(0), SPELLINGS["hashes"])
    legend |= {f"#{n}#": f"#{n + 1}##{n + 1}#" for n in range(10, 70)} | {"#0#": "#1#", "#1#": "#0##10#"}
    judgement = judge("\n".join(lines), LAYOUTS["sections"](legend, body))
    assert not [fact for fact in judgement.facts if fact.text == FILES[0] and fact.verdict != "lost"]


def templated(lines, name, slot, call):
    legend, body = {}, []
    for line in lines:
        values = re.findall(pattern := r"10:\S+|src\S+|\w+\.internal|\d+(?=ms)", line)
        template = re.sub(pattern, lambda _: slot, line)
        body.append(call(legend.setdefault(template, name.format(len(legend))), values))
    return {name: template for template, name in legend.items()}, "\n".join(body)


CALLS = {
    "colon": ("&{}", "@", lambda name, values: f"{name}:{' '.join(values)}"),
    "function": ("T{}", "<*>", lambda name, values: f"{name}({', '.join(values)})"),
    "bars": ("%{}", "¤", lambda name, values: "|".join([name, *values])),
    "tabs": ("[E{}]", "{}", lambda name, values: "\t".join([name, *values])),
    "spaces": ("@t{}", "??", lambda name, values: " ".join([name, *values])),
    "brackets": ("P{}", "_", lambda name, values: f"{name}[{';'.join(values)}]"),
}


@pytest.mark.parametrize("layout", ["sections", "after"])
@pytest.mark.parametrize("dialect", CALLS)
def test_a_named_template_is_filled_with_its_own_values(dialect, layout):
    lines, write = log(dialect), LAYOUTS[layout]
    legend, body = templated(lines, *CALLS[dialect])
    assert_lossless(lines, write(legend, body))
    took = lines[5].rpartition("=")[2]
    assert took in lost(lines, write(legend, body.replace(took[:-2], "7")))
    wrong = {name: template.replace("could not", "could") for name, template in legend.items()}
    assert any("could not" in text for text in lost(lines, write(wrong, body)))
    missing = {name: template for name, template in legend.items() if "ERROR" not in template}
    assert any("could not" in text for text in lost(lines, write(missing, body)))


PREFIXES = [
    "--- PREFIX ---\n{}\n--- BODY ---",
    "[common]\n{}\n[notes]\n[lines]",
    "every line starts with `{}`",
]


@pytest.mark.parametrize("form", PREFIXES)
@pytest.mark.parametrize("length", [4, 9, 10, 11, 15])
def test_a_prefix_may_be_cut_anywhere(form, length):
    lines = log(length, 6)
    body = "\n".join(line[length:] for line in lines)
    assert_lossless(lines, f"{form.format(lines[0][:length])}\n{body}")
    for miss in (form.format("2041" + lines[0][4:length]), "--- BODY ---"):
        assert lines[3][:19] in lost(lines, f"{miss}\n{body}")


@pytest.mark.parametrize("heading", ["--- REMOVED ---", "--- NOT PREFIX ---"])
def test_a_section_is_a_prefix_only_if_its_heading_says_so(heading):
    assert FILES[0] in lost(FILES[:2], f"{heading}\nsrc/sh\n--- BODY ---\nop/cart.py\nop/tax.py")


def test_a_prefix_ends_with_its_section():
    lines = ["src/shop/cart.py", "src/shop/tax.py", "src/shop/vat.py"]
    short = "[prefix]\nsrc/sh\n[lines]\nop/cart.py\nop/tax.py\n[prefix]\nlib/sh\n[lines]\nop/vat.py"
    assert lost(lines, short) == ["src/shop/vat.py"]


def test_a_prefix_templates_and_aliases_go_together():
    lines = log(1)
    templates, body = templated([line[9:] for line in lines], *CALLS["colon"])
    legend, body = aliased([entries(templates, "{} = {}"), "# body", body], SPELLINGS["hashes"])
    assert_lossless(lines, f"# prefix\n{lines[0][:9]}\n# legend\n{entries(legend, '{} = {}')}\n{body}")


def repetitive(seed, longest_run):
    """Equal lines of code are different facts, so each copy counts."""
    rng, steps = random.Random(seed), [f"locks.add({host});" for host in HOSTS]
    rounds = [[f"round {n + 101} begins", *rng.sample(steps, 3)] for n in range(5)]
    return [line for lines in rounds for line in lines for _ in range(rng.randint(1, longest_run))]


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("form", ["{1}*{0}", "{0} {{{1}}}", "{0} *{1}", "[{1}] {0}"])
def test_a_count_stands_for_that_many_copies(form, seed):
    lines = repetitive(seed, 3)
    runs = [(line, len(list(copies))) for line, copies in groupby(lines)]
    assert_lossless(lines, "\n".join(form.format(line, n) if n > 1 else line for line, n in runs))
    assert lost(lines, "\n".join(form.format(line, n + 5) if n > 1 else line for line, n in runs))


REFERENCES = {
    "a line": lambda at, earlier: f"=L{earlier + 1}",
    "from zero": lambda at, earlier: f"@{earlier}",
    "back": lambda at, earlier: f"^{at - earlier}",
    "with a length": lambda at, earlier: f"<{at - earlier},1>",
    "in unknown words": lambda at, earlier: f"[nochmal 1 von Zeile {earlier + 1}]",
    "beside another number": lambda at, earlier: f"[oven:again 1 msg7:{earlier + 1}]",
}


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("form", REFERENCES)
def test_a_reference_stands_for_the_line_that_it_points_to(form, seed):
    lines, refer = repetitive(seed, 1), REFERENCES[form]
    short = [
        line if (first := lines.index(line)) == at else refer(at, first) for at, line in enumerate(lines)
    ]
    assert_lossless(lines, "\n".join(short))
    wrong = "\n".join([*short[:-1], refer(len(lines) - 1, 0)])
    assert written_out("\n".join(lines), Source(wrong)).text.split("\n") == [*lines[:-1], lines[0]]
    assert lines[-1] in lost(lines, "\n".join([*short[:-1], refer(len(lines) - 1, -40)]))


def test_one_reference_in_unknown_words_needs_to_name_a_line_and_give_the_right_ones():
    lines = ["open();", "mix();", "bake();", "wait();", "mix();", "bake();", "end();"]
    assert lost(lines, "open();\nmix();\nbake();\nwait();\n[oven:again 2 @7:L2]\nend();") == []
    assert lost(lines, "open();\nmix();\nbake();\nwait();\n[oven:again 2 @7:L9]\nend();")
    assert lost(lines, "open();\nmix();\nbake();\nwait();\n[oven: 2 gone, 2 rules]\nend();")


def test_a_reference_to_another_message_is_not_looked_for_in_this_one():
    lines = ["knead();", "bake();", "cool();", "knead();", "slice();", "bake();", "ship();", "wrap();"]
    short = [*lines[:3], "[again 1 @4:L1]", "slice();", "[again 1 @4:L2]", "ship();", "[again 1 @2:L3]"]
    assert lost(lines, "\n".join(short)) == ["wrap();"]
    assert judge("\n".join(lines), "\n".join(short)).distortions == []


def test_a_count_of_lines_that_went_is_no_reference():
    lines = ["trays.pop();", "trays.pop();", "bake(trays);"]
    assert lost(lines, "trays.pop();\n<1>\nbake(trays);") == ["trays.pop();"]
    assert lost(lines, "trays.pop();\n^1\nbake(trays);") == []


def inline(legend, body):
    """Each alias is defined in passing, where its meaning first stands."""
    for alias, meaning in legend.items():
        body = body.replace(alias, f"⟪{meaning}⟫{alias}", 1)
    return body


UNREAD = {
    "defined in passing": inline,
    "meanings in another code": lambda legend, body: LAYOUTS["sections"](
        {alias: meaning.encode().hex() for alias, meaning in legend.items()}, body
    ),
    "a legend elsewhere": lambda legend, body: body,
}


@pytest.mark.parametrize("spelling", ["hashes", "section", "angles", "greek", "private"])
@pytest.mark.parametrize("code", UNREAD)
def test_a_code_that_cannot_be_read_is_unmeasured(code, spelling):
    legend, body = aliased(lines := log(code), SPELLINGS[spelling])
    judgement = judge("\n".join(lines), UNREAD[code](legend, body))
    assert "in a code that could not be read" in judgement.unmeasured
    assert any(alias in judgement.unmeasured or ascii(alias) in judgement.unmeasured for alias in legend)
    assert (judgement.facts, judgement.distortions) == ([], [])


LOSSY = {
    "placeholders": lambda n, line: re.sub(r"\d+", "<n>", re.sub(r"src\S+", "<p>", line[20:])),
    "numbered placeholders": lambda n, line: re.sub(r"took.*", f"<TIME_{n % 6}>", line),
    "counts": lambda n, line: f"{line[:40]} (+{n % 6}) [{n % 6}] ×{n % 6}",
    "line numbers": lambda n, line: f"#{40 + n // 2 * 7} L{n // 2}: {line[:40]}",
    "icons": lambda n, line: f"{'✓✗⚠→•★'[n % 6]} {line[:40]}",
    "keys": lambda n, line: f"p50={n} p99={n} {line[:40]}",
    "templates without values": lambda n, line: f"T{n} = {EVENTS[n]} <*>" if n < 3 else f"T{n % 3} x2",
}


@pytest.mark.parametrize("compressor", LOSSY)
def test_a_lossy_text_is_no_code(compressor):
    lines = log(0)
    short = "\n".join(LOSSY[compressor](n, line) for n, line in enumerate(lines))
    assert lines[5].rpartition("=")[2] in lost(lines, short)


@pytest.mark.parametrize("form", ["  +{} -{}", "[{}/{}]"])
def test_numbers_that_span_earlier_lines_by_chance_are_no_reference(form):
    lines = log(0)
    short = Source("\n".join([*lines[:9], form.format(2, 6), lines[11], form.format(3, 7)]))
    assert written_out("\n".join(lines), short) is short


@pytest.mark.parametrize("layout", ["one line", "spaces", "table"])
@pytest.mark.parametrize("spelling", ["emoji", "capitals", "hashes"])
def test_meanings_and_lines_may_look_like_the_legend_around_them(spelling, layout):
    phrases = ["= note: unused", "bake(trays)", "(cases.test_11)", "Ada <ada@example.org>"]
    lines = ["def load(lo=0, hi=None):", "hi and lo are bounds"]
    lines += [f"step {n} {phrase} done" for n, phrase in enumerate(phrases * 2, 20)]
    assert_lossless(lines, LAYOUTS[layout](*aliased(lines, SPELLINGS[spelling], phrases)))


def in_columns(lines):
    """Each line as the number of its pattern, and then its digits."""
    patterns = list(dict.fromkeys(re.sub(r"\d+", "\0", line) for line in lines))
    rows = ([patterns.index(re.sub(r"\d+", "\0", line)), *re.findall(r"\d+", line)] for line in lines)
    return [json.dumps(patterns), *(" ".join(map(str, row)) for row in rows)]


def test_a_text_that_keeps_every_word_and_number_in_an_unknown_arrangement_is_unmeasured():
    lines = log(0)
    assert "every word and number" in judge("\n".join(lines), "\n".join(in_columns(lines))).unmeasured


def test_an_unknown_arrangement_that_lacks_a_number_is_judged():
    lines = log(0)
    assert lost(lines, "\n".join(in_columns(lines)[:-1]))


def test_columns_may_be_named_under_a_key_of_the_compressor():
    rows = [{"oven": f"deck-{n}", "heat": 200 + n} for n in range(3)]

    def table(key, columns):
        return json.dumps({key: columns, "__acme_rows__": [[*row.values()] for row in rows]})

    assert lost([json.dumps(rows)], table("__acme_cols__", ["oven", "heat"])) == []
    assert "201" in lost([json.dumps(rows)], table("__acme_cols__", ["heat", "oven"]))


@pytest.mark.parametrize("form", ["{}: {}", "{:>4}\t{}", "L{} | {}", "[{}] {}"])
def test_line_numbers_in_front_of_the_kept_lines_change_no_verdict(form):
    lines = ["?? notes.txt", "├── oven", "│   └── deck.py", '{"range": [15, 44]}', "gone 7", "try: bake(9)"]
    numbered = [form.format(at, line) for at, line in enumerate(lines, 1) if at != 5]
    assert lost(lines, "\n".join(numbered)) == lost(lines, "\n".join(lines[:4] + lines[5:])) != []
    changed = judge("\n".join(lines), "\n".join(numbered).replace("44", "45"))
    assert [each.text for each in changed.distortions] == ["45"]


def test_a_column_of_numbers_is_not_taken_for_line_numbers():
    short = Source("2 ash\n1 elm\n9 oak")
    assert written_out("ash 2\nelm 1\noak 9", short) is short


def test_a_prefix_holds_past_a_notice_but_not_past_a_heading():
    lines = log(0, 6)
    rests = [line.removeprefix("2031-03-04 ") for line in lines]

    def with_a_break(line):
        return "\n".join(["all lines start with 2031-03-04", *rests[:3], line, *rests[3:]])

    assert lost(lines, with_a_break("(quiet for a while)")) == []
    assert lost(lines, with_a_break("Next day:"))
