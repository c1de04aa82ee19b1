"""The less common ways to write each format. A fact keeps its row and key in all of them."""

import itertools

from tests.analyzer.conformance.cases import Case, each_of
from tests.builders import analyze_records, exchange

TRAYS = [(name, "+-"[at % 2], 300 + 7 * at) for at, name in enumerate("abcdefghijkl")]

JSON_AND_YAML = {
    "lines of text in a JSON array": Case(
        '{"output": ["baked «+240» loaves", "«!+ERROR oven two is cold»", "burnt «-13» rolls"]}',
        "baked 240 loaves\nERROR oven two is cold",
    ),
    "columns named apart from their rows": Case(
        '{"columns": [{"name": "bread"}, {"name": "sold"}], "rows": [["rye", «+310»], ["spelt", «-145»]]}',
        "bread,sold\nrye,310",
    ),
    "a header as the first row": Case(
        '[["bread", "sold"], ["rye", «+310»], ["spelt", «-145»]]', '[{"bread": "rye", "sold": 310}]'
    ),
    "escapes in a key": Case('{"caf\\u00e9": «+310», "th\\u00e9": «-145»}', "café: 310"),
    "a whole text as one JSON string": Case('"flour=«+310»\\nyeast=«-145»"', "flour=310"),
    "a Python wrapper": Case("{'price': Decimal('«+4.25»'), 'tax': Decimal('«-0.85»')}", '{"price": 4.25}'),
    "a JSON object after a log prefix": Case(
        'INFO order {"bread": "rye", "count": «+310», "price": «-4.25»} accepted', "bread=rye count=310"
    ),
    "a YAML list of values": Case("ovens:\n  - «+220»\n  - «-245»\n  - «+180»", '{"ovens": [220, 180]}'),
    "a YAML list of lists": Case(
        "trays:\n- - «+12»\n  - «+18»\n- - «-24»\n  - «-36»", '{"trays": [[12, 18]]}'
    ),
    "a list on one line": Case(
        "ovens: [«+220», «-245», «+180»]\nshelves[2]: «+14»,«-19»", '{"ovens": [220, 180], "shelves": [14]}'
    ),
    "a quoted string over two lines": Case(
        '{"oven": "left", "error": "«!+the door was left open and the heat escaped»"}',
        'oven: left\nerror: "the door was left open\n  and the heat escaped"',
    ),
    "a plain string over two lines": Case(
        '{"oven": "left", "error": "«!+the door was left open for so long that nearly all of the stored '
        'heat escaped overnight»"}',
        "oven: left\nerror: the door was left open for so long that nearly all of the stored\n"
        "  heat escaped overnight",
    ),
    "escapes in a YAML string": Case('recipe: "«+C:\\\\Bakery\\\\rye.txt»"', "recipe C:\\Bakery\\rye.txt"),
    "escapes in flattened JSON": Case(
        '{"books": [{"file": "«+C:\\\\Bakery\\\\rye.txt»", "pages": «+31»}]}',
        'books[0].file = "C:\\\\Bakery\\\\rye.txt"\nbooks[0].pages = 31',
    ),
    "a mapping as a table": Case(
        '{"rye": {"sold": «+310»}, "spelt": {"sold": «+145»}, "oat": {"sold": «-310»}}',
        "bread,sold\nrye,310\nspelt,145",
    ),
    "a long key as a parent and a key": Case(
        '{"shop": "quay", "oven_heat": «+220»}', '{"shop": "quay", "oven": {"heat": 220}}'
    ),
    "an error field shown as well": Case(
        '{"oven": "left", "shop": "quay", "status": "«!~failed»"}',
        '{"oven": "left", "shop": "quay", "status": "ok"}',
        false_success=("ok",),
    ),
}
TABLES = {
    "a column name of two words": Case(
        "BREAD     LAST BAKED   SOLD\nrye       yesterday    «+310»\nspelt     wednesday    «-145»",
        "bread,sold\nrye,310",
    ),
    "cells with spaces, and an empty one": Case(
        "BREAD         SOLD   LEFT   NOTE\ndark rye      «+310»    «+12»     sells out early\n"
        "spelt                «+45»     new this week\nsweet bun     «-128»    «-7»      for the school",
        "bread,sold,left\ndark rye,310,12\nspelt,,45",
    ),
    "an index with no name": Case(
        "       sold  left\nrye     «+310»    «+12»\nspelt   «-145»    «-45»",
        '[{"index": "rye", "sold": 310, "left": 12}]',
    ),
    "single spaces": Case(
        "bread sold left\nrye «+310» «+12»\nspelt «-145» «-45»", "bread=rye sold=310 left=12"
    ),
    "one column": Case("sold\n«+310»\n«-145»\n«+128»", '{"sold": [310, 128]}'),
    "doubled quotes": Case(
        '[{"oven": "left", "error": "«!+no tray named \\"wide\\" here»"}]',
        'oven,error\nleft,"no tray named ""wide"" here"',
    ),
    "cells that index a legend": Case(
        '[{"file": "«+menu/rye.md»", "sold": «+310»}, {"file": "«+menu/oat.md»", "sold": «+145»}]',
        '[2]{file:string,sold:int} __dict:1\n@file=["menu/rye.md","menu/oat.md"]\n0,310\n1,145',
    ),
    "two tables": Case(
        "bread,sold\nrye,«+310»\noat,«-145»\n\ncake,left\nplum,«+12»\nlime,«-45»",
        '[{"bread": "rye", "sold": 310}, {"cake": "plum", "left": 12}]',
    ),
    "an HTML row over several lines": Case(
        "<table>\n<tr>\n<th>bread</th>\n<th>sold</th>\n</tr>\n"
        "<tr>\n<td>rye</td>\n<td>«+310»</td>\n</tr>\n"
        "<tr>\n<td>oat</td>\n<td>«-145»</td>\n</tr>\n</table>",
        "bread,sold\nrye,310",
    ),
    "many rows that only two cells together tell apart": Case(
        "shop,bread,day,sold\n"
        + "\n".join(
            f"{shop}shop,{bread}loaf,friday,«{'+' if (shop, bread) == ('k', 'm') else '-'}500»"
            for shop, bread in itertools.product("abcdefghijklmnop", repeat=2)
        ),
        '[{"shop": "kshop", "bread": "mloaf", "sold": 500}]',
    ),
}
TEXTS = {
    "a notebook cell's lines": Case(
        '{"source": [' + ", ".join(f'"tray {name} = «{mark}{n}»\\n"' for name, mark, n in TRAYS) + "]}",
        "\n".join(f"tray {name} = {n}" for name, mark, n in TRAYS if mark == "+"),
    ),
    "a hash after a slash": Case(
        "restarted ovens/«+7c41e9b0d2»\nrestarted ovens/«-e83a5f17c6»", "restarted ovens/7c41e9b0d2"
    ),
    "nested TOML sections": Case(
        "[shop.quay.oven]\nheat = «+220»\n[shop.hill.oven.left]\nheat = «-220»",
        '{"shop": {"quay": {"oven": {"heat": 220}}}}',
    ),
    "Markdown headings": Case(
        "# Shops\n## Quay\nloaves: «-310»\n## Hill\nloaves: «+310»", "## Hill\nloaves: 310"
    ),
    "a git diff": Case(
        "diff --git a/«+menu/rye.md» b/menu/rye.md\nold mode 100644\nnew mode 100755\n"
        "--- a/menu/rye.md\n+++ b/menu/rye.md\n"
        "@@ -«07»,2 +7,2 @@\n-salt = «-18»\n+salt = «+21»\nsaved «-3» drafts",
        "menu/rye.md\n+salt = 21",
    ),
    "sentences of a long line": Case(
        "The quay shop opened before dawn and sold «-310» loaves to the crews of the fishing boats. "
        "The hill shop stayed shut until noon because of the snow. "
        "The market stall sold «+145» loaves in the rain.",
        "The market stall sold 145 loaves in the rain.",
    ),
    "numbers behind a bar": Case(
        "«041» | salt = «+18»\n«042» | yeast = «-7»\n«043» | water = «+650»", "salt = 18\nwater = 650"
    ),
    "character data in XML": Case(
        "<shop><order><note><![CDATA[see «+/srv/menu/rye.md»]]></note><count>«-31»</count></order></shop>",
        "see /srv/menu/rye.md",
    ),
    "URLs joined by commas": Case(
        "«+https://quay.example/menu»\n«+https://hill.example/menu»",
        "https://quay.example/menu,https://hill.example/menu",
    ),
    "a hexadecimal number in decimal": Case("oven flags=«+0x1F4»", "oven flags=500"),
    "a rate": Case("kneaded «+120»/min\nbaked «-45»/min", "kneaded 120/min"),
    "a path with spaces as a field": Case(
        '{"menu": "«+/srv/Spring Menu/rye bread.md»", "old": "«-/srv/Winter Menu/rye bread.md»"}',
        "menu: /srv/Spring Menu/rye bread.md",
    ),
}


@each_of(JSON_AND_YAML | TABLES | TEXTS)
def test_a_fact_is_followed_from_one_layout_to_another(case):
    case.check()


def test_a_pointer_shows_the_same_lines_under_other_line_numbers():
    def numbered(first):
        return f"{first}:salt = 18\n{first + 1}:yeast = 7\n{first + 2}:water = 650"

    pair = (numbered(25), "[↑3L same as msg 2 +5L: 'salt = 18']")
    [result] = analyze_records([exchange((numbered(20), numbered(20)), pair)], facts="all").report.results
    numbers = {fact.text: fact.reason for fact in result.facts if fact.dimension == "numerics"}
    assert numbers == dict.fromkeys(["18", "7", "650"], "referenced")
