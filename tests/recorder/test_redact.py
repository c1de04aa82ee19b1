import json
import random
import re

import pytest

from headroom_probes.analyzer.matching.judge import judge
from headroom_probes.analyzer.model.verdicts import Context
from headroom_probes.recorder.redact import Redactor
from headroom_probes.recorder.standins import stand_in
from headroom_probes.records.markers.definitions import MarkerSet, digest, stands_for
from headroom_probes.records.model import (
    Exchange,
    Followup,
    Gap,
    Lookup,
    Message,
    Reply,
    Request,
    Tool,
    ToolCall,
)
from tests.builders import exchange, request
from tests.records.text.test_secrets import HEX, SECRETS, noise

KEY = noise(40)


@pytest.fixture(autouse=True)
def same_keys_in_every_run(monkeypatch):
    monkeypatch.setattr("secrets.token_bytes", random.Random(0).randbytes)


def redacted(original, compressed):
    record = Redactor().redact(exchange((original, compressed)))
    return record.original.messages[-1].text, record.compressed.messages[-1].text


def verdicts(original, compressed, retrieved=None):
    judgement = judge(original, compressed, Context(retrieved=retrieved or {}))
    facts = [(fact.kind, fact.spans, fact.verdict, fact.reason) for fact in judgement.facts]
    return facts, [(distortion.kind, distortion.spans) for distortion in judgement.distortions]


def compact(value):
    return json.dumps(value, separators=(",", ":"))


def test_no_part_of_a_record_keeps_a_secret():
    call = ToolCall("call_9", "run", json.dumps({"command": f"login {KEY}"}))
    tools = (Tool("run", json.dumps({"name": "run", "description": f"Use {KEY}"})),)
    side = request(f"API_KEY={KEY}", f"hello {KEY}", task=f"Try {KEY}", tools=tools)
    reply = Reply(f"It is {KEY}.", (call,))
    followup = Followup(Request((Message("assistant", KEY, (call,)),)), reply)
    record = Exchange(
        id="r",
        original=side,
        compressed=side,
        reply=reply,
        followups=(followup,),
        failures={"c": KEY},
        note=KEY,
    )
    written = Redactor().redact(record)
    assert KEY[:8] not in repr(written)
    assert repr(written).count(written.note) == repr(record).count(KEY)
    assert KEY not in repr(Redactor().redact(Gap("unreadable", f"bad api_key={KEY}")))


def test_a_record_with_no_secret_stays_as_it_is():
    record = exchange(("port=8080 in /etc/shop.toml", "port=8080"), session="s", reply=Reply("Done."))
    assert Redactor().redact(record) == record


@pytest.mark.parametrize(("text", "secret"), SECRETS, ids=[ascii(text) for text, _ in SECRETS])
def test_verdicts_stay_the_same_whether_a_secret_is_kept_dropped_or_escaped(text, secret):
    line = f"ERROR cannot connect after 147 tries: {text.replace('§', secret)}"
    original = f"started pid=411 in /srv/shop\n{line}\nstopped after 52 ms"
    for compressed in (line, "started pid=411", json.dumps({"out": line}), f"{secret} was refused"):
        before, after = redacted(original, compressed)
        assert secret not in before + after
        assert verdicts(before, after) == verdicts(original, compressed)


@pytest.mark.parametrize(
    "cut", [f"{KEY[:20]}", f"{KEY[:7]}...", f"...{KEY[-15:]}", f"api_key=sk-{KEY[:14]}…"]
)
def test_a_secret_that_was_cut_gets_the_same_part_of_the_stand_in(cut):
    before, after = redacted(f"api_key=sk-{KEY}", cut)
    assert after != cut
    assert after.strip(".…") in before


@pytest.mark.parametrize("password", ["Summer2026", "hunter", 'Sum"mer\\26', "пароль2026", "4711"])
def test_a_cell_that_lost_its_key_gets_the_same_stand_in(password):
    original = json.dumps([{"user": "ada", "password": password}])
    cell = password.replace('"', '""')
    before, after = redacted(original, f"[1]{{password:string,user:string}}\n{cell},ada")
    replacement = json.loads(before)[0]["password"]
    assert replacement != password
    assert after.splitlines()[1] == replacement.replace('"', '""') + ",ada"


def test_a_common_word_as_a_password_spoils_no_other_result():
    record = Redactor().redact(exchange(("DB_PASSWORD=postgres", "x"), ("postgres is up", "postgres is up")))
    assert "postgres" not in record.original.messages[2].text
    assert record.original.messages[4].text == "postgres is up"


def test_a_secret_is_remembered_for_later_turns_that_lack_its_key():
    redactor = Redactor()
    first = redactor.redact(exchange((f"API_KEY={KEY}", ""), task=f"Is {KEY[:20]} mine?"))
    later = redactor.redact(exchange((f"got {KEY}", ""), task=f"Is {KEY[:20]} mine?"))
    assert later.original.messages[-1].text[4:] == first.original.messages[-1].text[8:] != KEY
    assert later.session == first.session


def test_a_long_list_of_secrets_is_replaced_on_both_sides():
    keys = [noise(length)[-20:] + "a1" for length in range(20, 320)]
    before, after = redacted(json.dumps([{"api_key": key} for key in keys]), "\n".join(keys))
    assert after.split() == [row["api_key"] for row in json.loads(before)]
    assert not set(after.split()) & set(keys)


def test_stand_ins_keep_their_shape_and_differ_by_secret_and_by_key():
    assert re.fullmatch("[0-9a-f]{40}", stand_in(noise(40, HEX), b"key"))
    assert re.fullmatch("0x[0-9a-f]{64}", stand_in(f"0x{noise(64, HEX)}", b"key"))
    pins = [stand_in(str(pin), b"key") for pin in range(1000, 2000)]
    assert len(set(pins)) == 1000
    assert all(re.fullmatch(r"[1-9]\d{3}", pin) for pin in pins)
    assert redacted(f"API_KEY={KEY}", "") != redacted(f"API_KEY={KEY}", "")


def test_each_marker_still_stands_for_its_own_part_and_leads_to_it():
    users = [{"id": 100 + n, "api_key": noise(30 + n)} for n in range(3)]
    value = {"users": users, "ports": [8001, 8002], "log": f"took 52 ms with token={KEY}", "total": 977}
    original = json.dumps(value, indent=2)
    parts = [compact(users), compact(value["ports"]), value["log"]]
    handles = [digest("sha256", part)[:12] for part in parts]
    compressed = compact(
        {key: f"<<ccr:{h} 2_rows_offloaded>>" for key, h in zip(value, handles, strict=False)}
    )
    call = ToolCall("call_9", "headroom_retrieve", json.dumps({"hash": handles[0]}))

    redactor = Redactor()
    record = redactor.redact(exchange((original, compressed), reply=Reply(calls=(call,))))
    lookups = [redactor.redact(Lookup(*pair)) for pair in zip(handles, parts, strict=True)]

    before, after = record.original.messages[-1].text, record.compressed.messages[-1].text
    markers, value = MarkerSet.builtin().find(after), json.loads(before)
    assert [lookup.text for lookup in lookups] == [compact(value["users"]), "[8001,8002]", value["log"]]
    assert [lookup.handle for lookup in lookups] == [marker.handle for marker in markers]
    assert all(stands_for(marker, lookup.text) for marker, lookup in zip(markers, lookups, strict=True))
    assert json.loads(record.reply.calls[0].arguments)["hash"] == markers[0].handle != handles[0]
    assert verdicts(before, after) == verdicts(original, compressed)
    found = {lookup.handle: lookup.text for lookup in lookups}
    assert verdicts(before, after, found) == verdicts(
        original, compressed, dict(zip(handles, parts, strict=True))
    )


def test_a_marker_for_a_whole_result_still_stands_for_it():
    original = f"token={KEY}\nport=8080"
    marker = f"[2 lines compressed to 0. Retrieve more: hash={digest('md5', original)[:24]}]"
    before, after = redacted(original, marker)
    assert after != marker
    assert stands_for(MarkerSet.builtin().find(after)[0], before)


def test_a_marker_for_a_run_of_lines_still_stands_for_it():
    run = f"job=7001 started\njob=7002 token={KEY}\njob=7003 done"
    original, handle = f"port=8080\n{run}\npid=45127", digest("md5", run)[:24]
    compressed = f"port=8080\n[3 lines compressed to 0. Retrieve more: hash={handle}]"
    redactor = Redactor()
    record = redactor.redact(exchange((original, compressed)))
    lookup = redactor.redact(Lookup(handle, run))
    before, after = record.original.messages[-1].text, record.compressed.messages[-1].text
    assert stands_for(MarkerSet.builtin().find(after)[0], lookup.text)
    expected = verdicts(original, compressed, {handle: run})
    assert verdicts(before, after, {lookup.handle: lookup.text}) == expected
