"""What gets shared: the Markdown summary, and the page as a file."""

import html
import json
import re

import pytest
from markdown_it import MarkdownIt

from headroom_probes.analyzer.render.page import pagedata
from headroom_probes.records.model import Reply, ToolCall
from tests.builders import exchange, write_recording
from tests.views import AS_SHOWN, ESCAPES, MARKUP, PIN, SECRETS, leaky, marked_up
from tests.views import recording as recording

OUR_TAGS = re.compile("h3|h4|ul|li|p|strong|code|br|table|thead|tbody|tr|th|td|details|summary")


def rendered(markdown):
    return MarkdownIt("commonmark").enable("table").render(markdown)


def data_of(page, name):
    return json.loads(re.search(f'id="{name}">(.*?)</script>', page, re.DOTALL)[1])


def test_the_summary_leads_with_the_answer_then_the_harm(cli, recording):
    out = cli("analyze", recording, "--markdown", "-").stdout
    headings = re.findall("^#+ (.*)", out, re.MULTILINE)
    assert headings[0] == cli("analyze", recording).stdout.split("\n\n")[0].replace("\n", " ")
    assert headings[1:] == [
        "3 causes",
        "1 distortion",
        "1 needed fact lost",
        "Worst losses",
        "What to change",
    ]
    assert "line 3: `45127` in `pid=45127`" in out


def test_the_summary_stays_short_whatever_the_recording_holds(cli, tmp_path):
    turns = [marked_up(f"name{n}" * 200) for n in range(60)]
    out = cli("analyze", write_recording(tmp_path, *turns), "--markdown", "-").stdout
    assert "And 55 more." in out
    assert len(out) < 12_000


@pytest.mark.parametrize(("text", "shown"), AS_SHOWN)
def test_users_text_stays_text_in_the_summary(cli, tmp_path, text, shown):
    page = rendered(cli("analyze", write_recording(tmp_path, marked_up(text)), "--markdown", "-").stdout)
    assert [tag for tag in re.findall(r"</?(\w+)", page) if not OUR_TAGS.fullmatch(tag)] == []
    assert [html.unescape(code) for code in re.findall("<code>(.*?)</code>", page)].count(shown) >= 6
    assert shown not in html.unescape(re.sub("<code>.*?</code>", "", page))


@pytest.mark.parametrize("text", [*MARKUP.values(), ESCAPES, "\ud83d"], ids=ascii)
def test_users_text_is_exact_in_the_json_and_cannot_end_the_pages_scripts(cli, tmp_path, text):
    folder = write_recording(tmp_path / "in", marked_up(text))
    files = ("--html", tmp_path / "page.html", "--markdown", tmp_path / "pr.md")
    assert json.loads(cli("analyze", folder, *files, "--json-output").stdout)["results"][0]["tool"] == text
    page = files[1].read_text()
    assert (page.count("</script>"), page.count("<img"), page.count("<!--")) == (3, 0, 0)


@pytest.mark.parametrize("option", ["--markdown", "--html"])
def test_secrets_are_masked_unless_told_not_to(cli, tmp_path, option):
    write_recording(tmp_path, leaky())
    masked, plain = (cli("analyze", tmp_path, option, "-", *flag).stdout for flag in ([], ["--no-mask"]))
    for secret in SECRETS:
        assert secret in plain
        assert secret not in masked
    assert "ValueError: the key sk-proj-****" in masked


def test_a_short_secret_is_masked_where_it_is_listed_as_a_fact(cli, tmp_path):
    write_recording(tmp_path / "in", exchange((f"ADMIN_PASSWORD={PIN}\nport=8080", "port=8080")))
    for option in ("--markdown", "--html"):
        assert not re.search(rf"\b{PIN}\b", cli("analyze", tmp_path / "in", option, "-").stdout)
        assert re.search(rf"\b{PIN}\b", cli("analyze", tmp_path / "in", option, "-", "--no-mask").stdout)


def test_with_all_the_page_of_several_compressors_lists_their_results(cli, tmp_path):
    write_recording(tmp_path, *(exchange(("pid=45127", ""), compressor=name) for name in ("one", "other")))
    assert "Which compressor?" in cli("analyze", tmp_path, "--html", "-").stdout
    page = cli("analyze", tmp_path, "--all", "--html", "-").stdout
    assert len(data_of(page, "overview")["results"]) == 2
    assert "compressors together" not in page


def test_a_full_page_keeps_the_worst_texts_and_counts_the_rest(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(pagedata, "TEXT_CHARACTERS", 70)
    turn = exchange(("size=512\n\n" + "-" * 9, "size=512"), ("pid=45127\nport=8080", "port=8080"))
    page = cli("analyze", write_recording(tmp_path, turn), "--html", "-").stdout
    worst, other = data_of(page, "overview")["results"]
    assert (worst["call"], other["call"]) == ("call_1", "call_0")
    assert list(data_of(page, "details")) == [worst["id"]]
    assert "leaves out the text of 1 result." in page


KEY = "Zq8vT2mW9xLp4Kd7Wm4Rt8Yp2Lk6Nb0Vc3Pp0Oo9Ii8Uu7Yy6Tt5"


@pytest.mark.parametrize(
    ("untouched", "command"),
    [
        (f"SIGNING_KEY={KEY}", f"sign {KEY} 45127"),
        ("ok", f"curl -H 'Authorization: Bearer {KEY}' 45127"),
        ("ok", f"curl -H 'Authorization: Bearer {KEY}' --request POST 45127"),
    ],
    ids=["named in an untouched result", "its name is cut off", "its start is cut off"],
)
def test_a_secret_is_masked_where_its_name_is_not_quoted(cli, tmp_path, untouched, command):
    reply = Reply(calls=(ToolCall("next", "bash", json.dumps({"command": command})),))
    before, after = (
        write_recording(
            tmp_path / name, exchange((untouched,) * 2, ("pid=45127", sent), mode="replay", reply=reply)
        )
        for name, sent in (("before", "pid=45127"), ("after", "gone"))
    )
    for arguments in (("analyze", after, "--html", "-"), ("compare", before, after, "--markdown", "-")):
        assert KEY[-12:] in cli(*arguments, "--no-mask").stdout
        out = cli(*arguments).stdout
        assert "45127" in out and KEY[-12:] not in out
