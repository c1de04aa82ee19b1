# ruff: noqa: E501 (one case a line)
import pytest

from headroom_probes.analyzer.matching.judge import judge
from tests.analyzer.labelled import check

KEPT = {
    "thousands and exponents": ("a: «+1,250,000»\nb: «+2.5e3»\nc: «+.50»", '{"a":1250000,"b":2500,"c":0.5}'),
    "a unit spelled another way": ("took «+35 seconds» for «+12 KB»", "took 35s for 12KB"),
    "a unit that moved to the key": ("latency: «+35ms»\nsize: «+4»", '{"latency_ms":35,"size":4}'),
    "key style": ('{"bytesOut": «+12», "Max Retries": «+3»}', "bytes_out=12 max-retries=3"),
    "a label before or after": ("«+46» passed, «+3» skipped", "passed: 46\nskipped: 3"),
    "a record as a sentence": ('{"host":"ash","workers":«+4»,"port":«+80»}', "ash has 4 workers on port 80"),
    "nested keys, dotted": ('{"a":{"cpu":«+2»},"b":{"cpu":«+1»}}', "b.cpu=1\na.cpu=2"),
    "nested keys, joined": ('{"limits":{"cpu":«+2»},"requests":{"cpu":«+1»}}', "limits_cpu,requests_cpu\n2,1"),
    "a mapping as a table": ('{"ash":{"cpu":«+2»,"mem":«+7»},"elm":{"cpu":«+7»,"mem":«+2»}}', "name,cpu,mem\nelm,7,2\nash,2,7"),
    "a table as a mapping": ("name,cpu,mem\nelm,«+7»,«+2»\nash,«+2»,«+7»", "ash:\n  cpu: 2\n  mem: 7\nelm:\n  cpu: 7\n  mem: 2"),
    "columns and rows": ('[{"n":"a","v":«+1»},{"n":"b","v":«+2»}]', '{"columns":["v","n"],"rows":[[2,"b"],[1,"a"]]}'),
    "a schema and rows": ('[{"n":"a","v":«+1»},{"n":"b","v":«+2»}]', '{"_schema":[{"name":"n"},{"name":"v"}],"_rows":[["a",1],["b",2]]}'),
    "a first row of names": ('[{"id":«+1»,"v":«+5»},{"id":«+2»,"v":«+6»}]', '[["id","v"],[1,5],[2,6]]'),
    "hexadecimal": ("mask = «+0xFF»", "mask=255"),
    "one array a column": ('[{"n":"ash","v":«+11»},{"n":"elm","v":«+22»}]', '{"n":["ash","elm"],"v":[11,22]}'),
    "a constant stated once": ('[{"n":"a","port":«+80»},{"n":"b","port":«+80»}]', "port: 80\n\nn,x\na,\nb,"),
    "a parent's field in each row": ('{"run":«+7»,"jobs":[{"n":"a","s":«+1»},{"n":"b","s":«+2»}]}', "run,n,s\n7,a,1\n7,b,2"),
    "lines joined": ("ash load=«+1»\nelm load=«+2»\noak load=«+3»", "ash load=1; elm load=2; oak load=3"),
    "line breaks as spaces in a string": ('{"d":"Reads a file.\\n- Lines start at «+1»\\n- Waits «+500 ms», clamped to [«+60», «+3600»].\\n- Limit: «+20»"}', '{"d":"Reads a file. - Lines start at 1 - Waits 500 ms, clamped to [60, 3600]. - Limit: 20"}'),
    "a table's row wrapped": ("NAME  CPU  MEM\nash   «+71»   «+38»\nelm   «+12»   «+64»", "NAME CPU MEM\nash 71\n38\nelm 12\n64"),
    "whole tags in another order": ('<run>\n<s n="a" k="x" t="«+1»">\n<s n="b" k="x" t="«+2»">\n</s>\n</s>\n</run>', '<s n="b" k="x" t="2">\n<s n="a" k="x" t="1">'),
    "a sentence wrapped": ("The copy of shard ash moved «+14» files in «+3» rounds\nThe copy of shard elm moved «+9» files in «+4» rounds", "The copy of shard ash moved\n14 files in 3 rounds\nThe copy of shard elm moved\n9 files in 4 rounds"),
    "a heading cut at any colon": ("«+2031-01-05 10:00:01» up n=«+1»\n«+2031-01-05 10:00:02» up n=«+2»", "2031-01-05 10\n00:01 up n=1\n00:02 up n=2"),
    "timestamps stripped": ("«-2031-01-05T10:00:00Z» INFO ash took=«+5ms»\n«-2031-01-05T10:00:01Z» INFO elm took=«+6ms»", "INFO ash took=5ms\nINFO elm took=6ms"),
    "filler words dropped": ("The backup of the shard took «+81» minutes and wrote «+14» files.", "backup shard took 81 minutes wrote 14 files"),
    "a Python repr": ("[Row(id=«+1», total=Decimal('«+7.50»')), Row(id=«+2», total=Decimal('«+9»'))]", "id,total\n1,7.5\n2,9"),
    "TOML": ('[server]\nport = «+80»\n[[worker]]\nname = "a"\nslots = «+2»\n[[worker]]\nname = "b"\nslots = «+3»', '{"server":{"port":80},"worker":[{"name":"a","slots":2},{"name":"b","slots":3}]}'),
    "XML": ('<jobs><job name="a"><took>«+5»</took></job><job name="b"><took>«+6»</took></job></jobs>', "name,took\na,5\nb,6"),
    "an HTML table": ("<table><tr><th>host</th><th>cpu</th></tr><tr><td>ash</td><td>«+71»</td></tr><tr><td>elm</td><td>«+9»</td></tr></table>", "| host | cpu |\n|---|---|\n| ash | 71 |\n| elm | 9 |"),
    "a psql table": (" id | total\n----+-------\n  «+1» |    «+50»\n  «+2» |    «+60»\n(«-2» rows)", "id\ttotal\n1\t50\n2\t60"),
    "a pandas frame": ("   cpu  mem\n0   «+71»   «+38»\n1   «+12»   «+64»", "cpu,mem\n71,38\n12,64"),
    "logfmt as a table": ("level=info job=ash took=«+5»\nlevel=info job=elm took=«+6»", "job|took\nash|5\nelm|6"),
    "code without its spaces": ("if depth >= «+12» and retries < «+3»:", "if depth>=12 and retries<3:"),
    "a matrix in YAML": ('{"m":[[«+1»,«+2»],[«+3»,«+4»]]}', "m:\n- - 1\n  - 2\n- - 3\n  - 4"),
    "flattened JSON": ('{"a":[{"v":«+1»,"n":"x"},{"v":«+2»,"n":"y"}]}', 'a[0].v = 1\na[0].n = "x"\na[1].v = 2\na[1].n = "y"'),
    "digits against Chinese words": ("请求耗时«+35»毫秒，重试«-7»次", "请求耗时35毫秒"),
    "carriage returns alone": ("a,b\r«+1»,«+2»\r«-3»,«-4»", "a,b\n1,2"),
    "a count of what was given": ("src/a.py:1:x\nsrc/a.py:9:x = «-5»\nsrc/b.py:2:x", "3 matches in 2 files"),
}  # fmt: skip

LOST = {
    "a prefix": ("api port=«-80»\nweb port=«+8080»", "web port=8080"),
    "the same value under another key": ('{"min":«-5»,"max":«+5»}', "max: 5"),
    "the same value in another row": ('[{"n":"a","v":«-3»},{"n":"b","v":«+3»}]', "n,v\nb,3"),
    "the same value under another parent": ('{"limits":{"cpu":«-2»},"requests":{"cpu":«+2»}}', "requests:\n  cpu: 2"),
    "the same child of another parent": ('[{"n":"a","ports":[{"p":«-80»}]},{"n":"b","ports":[{"p":«+80»}]}]', "- n: a\n- n: b\n  ports:\n  - p: 80"),
    "the same item of another list": ('{"done":[{"n":"a","s":«-1»}],"todo":[{"n":"a","s":«+1»}]}', "todo:\n- n: a\n  s: 1"),
    "the same hit in another file": ("a.py:3:x = «-5»\nb.py:3:x = «+5»", "b.py (1)\n  3: x = 5"),
    "a parent that told two keys apart": ('{"limits":{"cpu":«-2»},"requests":{"cpu":«-1»}}', "cpu: 2"),
    "the header": ('[{"n":"a","cpu":«-71»,"mem":«-38»},{"n":"b","cpu":«-5»,"mem":«-6»}]', "a 71 38\nb 5 6"),
    "the row's only name": ("primary score=«-54»\nstandby score=«-55»", "score=54"),
    "one of two equal items": ('{"v":[«+3»,«-3»,«+4»]}', "v: [3, 4]"),
    "a number only in a notice": ("a=«+1»\nb=«-12»\n" + "x\n" * 11, "a=1\n[12 lines omitted]"),
    "a number only in a row count": ('{"total":«-2»,"r":[{"v":«+7»},{"v":«+8»}]}', "r[2]{v}:\n  7\n  8"),
    "the other side of a diff": ("@@ -1 +1 @@\n-limit = «-5»\n+limit = «+6»\n cap = «-5»", "+limit = 6"),
    "a visible cut": ("total is «-783995» bytes", "total is 7839... [truncated]"),
    "pretty JSON with a row cut out": ('[\n {\n  "v": «+1»,\n  "n": "a"\n },\n {\n  "v": «-5»,\n  "n": "b"\n },\n {\n  "v": «+5»,\n  "n": "c"\n }\n]', '[\n {\n  "v": 1,\n  "n": "a"\n },\n {\n  "v": 5,\n  "n": "c"\n }\n]'),
}  # fmt: skip

CHANGED = {
    "rounded": ("p99 was «-412.7» today", "p99 was 413 today", ["413"]),
    "abbreviated": ('{"stars":«-15234»,"forks":«+9»}', "stars=15.9k forks=9", ["15.9k"]),
    "another unit": ("mem: «-512MiB»", "mem: 512MB", ["512MB"]),
    "no unit": ("timeout: «-30ms»\nretries: «+2»", "timeout: 30\nretries: 2", ["30"]),
    "another operator": ("replicas >= «-3»", "replicas <= 3", ["<= 3"]),
    "another scale": ("rose to «-$4.5 million», from «+$4 million»", "rose to $4.5 billion from $4 million", ["$4.5 billion"]),
    "a sign in a sentence": ("the probe is «--5°C» now", "probe 5°C now", ["5°C"]),
    "rows swapped as they were joined": ("ash load=«-1»\nelm load=«-2»", "ash load=2; elm load=1", ["2", "1"]),
    "rows swapped under their names": ("host: ash\ncpu: «-5»\n\nhost: elm\ncpu: «-6»", "ash: cpu 6\nelm: cpu 5", ["6", "5"]),
    "another currency": ("price: «-$5»", "price: €5", ["€5"]),
    "zeros of a quoted value": ('{"zip":"«-02100»","n":«+1»}', "zip,n\n2100,1", ["2100"]),
    "a plus of a quoted value": ('{"tel":"«-+4420794»"}', "tel: 4420794", ["4420794"]),
    "a version": ("pinned to «-1.10.2»", "pinned to 1.1.2", ["1.1.2"]),
    "an address": ("peer «-10.0.0.12» is up", "peer 10.0.0.1 is up", ["10.0.0.1"]),
    "a date": ('{"due":"«-2031-03-04»","n":«+1»}', "due=2031-04-03 n=1", ["2031-04-03"]),
    "a date's separators": ('{"flight":"HAT1","date":"«-2024-05-24»","seats":«+9»}', '{"flight":"HAT1","date":"2024:5:24","seats":9}', ["2024:5:24"]),
    "labels swapped": ("«-2» skipped, «-46» passed", "46 skipped, 2 passed", ["46 skipped", "2 passed"]),
    "two columns swapped": ("n,cpu,mem\na,«-1»,«-2»", "n,mem,cpu\na,1,2", ["1", "2"]),
    "two parents swapped": ("limits:\n  cpu: «-2»\nrequests:\n  cpu: «-1»", "limits:\n  cpu: 1\nrequests:\n  cpu: 2", ["1", "2"]),
    "rows swapped in a log": ("ash took=«-5»\nelm took=«-6»", "ash took=6\nelm took=5", ["6", "5"]),
    "rows swapped that only have ids": ('[{"id":«+1»,"v":«-50»},{"id":«+2»,"v":«-60»}]', "id,v\n1,60\n2,50", ["60", "50"]),
    "rows swapped in pretty JSON": ('[\n{\n"n": "a",\n"v": «-1»\n},\n{\n"n": "b",\n"v": «-2»\n}\n]', '[\n{\n"n": "a",\n"v": 2\n},\n{\n"n": "b",\n"v": 1\n}\n]', ["2", "1"]),
    "rows swapped in a mapping": ('{"ash":{"cpu":«-2»},"elm":{"cpu":«-7»}}', "name,cpu\nash,7\nelm,2", ["7", "2"]),
    "a value from a dropped row": ("n,v\na,«-1»\nb,«-2»", '[{"n":"a","v":2}]', ["2"]),
    "bare columns swapped": ("ash «-11» «-22» «+33»", "ash 22 11 33", ["22", "11"]),
    "an empty cell squeezed out": ("host  cpu  mem\nash   «+71»   «+38»\nelm        «-64»", "host cpu mem\nash 71 38\nelm 64", None),
    "one item of an array": ('{"v":[«+101»,«-2045»,«+303»]}', "v: [101, 2046, 303]", ["2046"]),
    "a number inside a cell": ('[{"n":"a","m":"sent «-5» of «+9» parts"},{"n":"b","m":"idle"}]', "n,m\na,sent 6 of 9 parts\nb,idle", ["6"]),
    "an invented field": ('{"n":"a","v":«+1»}', "n=a v=1 price=19.99", ["19.99"]),
    "an invented row": ("n,v\na,«+1»\nb,«+2»", "n,v\na,1\nb,2\nc,977", ["977"]),
    "a state": ('[{"id":«+1»,"who":"ann","state":"open"},{"id":«+2»,"who":"bo","state":"open"}]', "id,who,state\n1,ann,closed\n2,bo,open", ["closed"]),
}  # fmt: skip


@pytest.mark.parametrize("case", KEPT)
def test_a_number_that_a_reader_can_rebuild_is_retained(case):
    check(*KEPT[case])


@pytest.mark.parametrize("case", LOST)
def test_a_number_without_its_label_or_row_is_lost(case):
    check(*LOST[case])


@pytest.mark.parametrize("case", CHANGED)
def test_a_changed_value_is_lost_and_a_distortion(case):
    original, compressed, distortions = CHANGED[case]
    check(original, compressed, distortions=distortions)


def test_a_distortion_gives_the_value_before_and_the_place_after():
    judgement = check('{"id": «-18014398509481985»}', "id: 18014398509481984", distortions=None)
    (fact,), (distortion,) = judgement.facts, judgement.distortions
    assert (fact.reason, fact.label, fact.evidence) == ("altered", "id", (4, 21))
    assert (distortion.kind, distortion.before, distortion.spans) == ("altered", fact.text, ((4, 21),))


def test_gutters_and_digits_in_names_are_not_numbers():
    check("    «041»\tx = web-«00» + sha«0256»\n    «042»\ty = «-7»", "")
    check("   |\n«038» |     let x = «-7»;\n   |", "")
    check("pod api-5f795-«08ztkp» on ip-172-«031» took «-5»-«-9ms»", "")
    check("src/a.py:«012»:x = «-7»", "")


@pytest.mark.parametrize(("separator", "step"), [(" ", 0), (" ", 7), (",", 7)])
def test_a_long_line_of_numbers_loses_only_those_that_went(separator, step):
    numbers = [str(10_000 + step * index) for index in range(10_100)]
    changed = [*numbers[:50], "99991", *numbers[52:]]
    judgement = judge(separator.join(numbers), separator.join(changed))
    assert [fact.text for fact in judgement.facts if fact.verdict == "lost"] == numbers[50:52]
    assert [each.text for each in judgement.distortions] == ["99991"]
