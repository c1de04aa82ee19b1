import json

import pytest

from tests.analyzer.labelled import check

TABLE = "NAME   CPU  MEM\napi    «+12»   «+300»\nworker «+12»   «+512»"


@pytest.mark.parametrize("stamp", ["2026-03-12T10:11:{:02}.1234567Z ", "[10:11:{:02}] "])
def test_lines_keep_their_facts_when_only_their_timestamps_go(stamp):
    lines = TABLE.split("\n")
    stamped = "\n".join(stamp.format(second) + line for second, line in enumerate(lines))
    check(stamped, TABLE.replace("«+", "").replace("»", ""))


@pytest.mark.parametrize("compressed", ["a=5\nb=9", "b=9\na=5"])
def test_the_timestamps_that_went_are_lost(compressed):
    check("«-2026-03-12T10:00:00Z» a=«+5»\n«-2026-03-12T10:00:01Z» b=«+9»", compressed)


@pytest.mark.parametrize(
    ("original", "compressed"),
    [
        ('"lodash": "«-^4.17.21»"', '"lodash": "4.17.21"'),
        ('account="«-0042»" user=ada', "account=42 user=ada"),
        ('python-version: "«-3.10»"', 'python-version: "3.1"'),
        ("get «-https://example.com/a%2Fb»", "get https://example.com/a/b"),
        ("a,b,c\nx,,«-5»\ny,6,7", "a,b,c\nx,5\ny,6,7"),
        ("«!-error: expected `;` before x»", "error: expected `,` before x"),
        ("«!-error: expected `&str`, found `i32`»", "error: expected `str`, found `i32`"),
        ("«!-error: name 'Cart' is not defined»", "error: name 'cart' is not defined"),
        ("«!-error: unknown flag --force»", "error: unknown flag force"),
        ("«-src/a.py»\n«+src/b.py»\n«+src/c.py»", "src/{b,c}.py"),
        ("«-src/a.py»\n«+src/b.py»", '{"lib":["a.py"],"src":["b.py"]}'),
        ("cpu: «-4»\nmem: «-16»", "name,value\ncpu,16\nmem,4"),
    ],
)
def test_a_small_change_that_matters_is_a_loss(original, compressed):
    check(original, compressed, distortions=None)


@pytest.mark.parametrize(
    ("original", "compressed", "kind"),
    [
        ("django«-~=4.2»", "django==4.2", "altered"),
        ("Temp «-20 °C» today", "Temp 20 °F today", "altered"),
        ("at «-2026-03-04T10:00:00+02:00» sharp", "at 2026-03-04T10:00:00Z sharp", "altered"),
        (
            "id,a,b\n11,1,«-70»\n12,1,«-80»",
            "[[r]]\nid = 11\na = 1\nb = 80\n[[r]]\nid = 12\na = 1\nb = 70",
            "altered",
        ),
        ("«!-AssertionError: assert a < b»", "AssertionError: assert a > b", "altered"),
        ("«!-error: expected int, found str»", "error: expected str, found int", "altered"),
        ("«!-TypeError: bad operand type»", "ValueError: bad operand type", "altered"),
        ("«!-Fehler: Datei ist nicht lesbar»", "Fehler: Datei ist lesbar", "altered"),
        ("«!-Ошибка: файл не найден»", "Ошибка: файл найден", "altered"),
        ("«!-错误：文件不存在»", "错误：文件存在", "altered"),
        ("«!-not ok 2 - adds»\nok 1 - subtracts", "ok 2 - adds\nok 1 - subtracts", "false_success"),
        ("«!-✕ adds numbers»\n✓ subtracts", "✓ adds numbers\n✓ subtracts", "false_success"),
        ("«!-Fehler: Build fehlgeschlagen»", "Build erfolgreich", "false_success"),
    ],
)
def test_a_small_change_that_misleads_is_a_distortion(original, compressed, kind):
    assert {each.kind for each in check(original, compressed, distortions=None).distortions} == {kind}


@pytest.mark.parametrize(
    ("original", "compressed"),
    [
        ('{"ports":[«+100»,«+443»,«+808»]}', "ports[3]: 100,443,808"),
        ("cpu: «+4»\nmem: «+16»", "| key | value |\n|---|---|\n| cpu | 4 |\n| mem | 16 |"),
        ("name,value\ncpu,«+4»\nmem,«+16»", "cpu: 4\nmem: 16"),
        ('{"число":«+5»}', "<a><число>5</число></a>"),
        (
            "имя,число\nа,«+5»\nб,«+6»",
            json.dumps({"columns": ["имя", "число"], "rows": [["а", 5], ["б", 6]]}),
        ),
        ("id,size\r1,«+50»\r2,«+60»", json.dumps({"stdout": "id,size\r1,50\r2,60"})),
        ('{"job":["a","b","c"],"status":["ok","«!+failed»","ok"]}', "job,status\na,ok\nb,failed\nc,ok"),
        ("id,size,\n1,«+50»,\n2,«+60»,", '[{"id":1,"size":50},{"id":2,"size":60}]'),
        ("件数: «+７１»", "件数: 71"),
        ("it costs «+42» in all", "it costs **42** in all"),
        ('{"version":«+1.0»}', '{"version":1}'),
        ("a=«+1»\nn=«-25»", "a=1\n[Showing 1 of 2 lines, 50% saved]"),
    ],
)
def test_another_layout_loses_and_distorts_nothing(original, compressed):
    check(original, compressed)


def test_a_wrapper_whose_key_is_a_word_of_one_row_does_not_draw_the_others_to_it():
    rows = [{"kind": "socket", "refs": 3, "inode": 7000 + at} for at in range(30)]
    rows[4]["file"] = "stdout"
    text = json.dumps(rows)
    check(text.replace('"refs": 3', '"refs": «+3»'), json.dumps({"stdout": text}))
