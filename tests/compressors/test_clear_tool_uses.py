import pytest

from headroom_probes.compressors import CompressorError, load_router
from headroom_probes.compressors.baselines import CLEARED
from tests.builders import exchange, write_recording
from tests.compressors.samples import LOG, called, results

FIVE = called(*((tool, {"n": n}, LOG) for n, tool in enumerate(["read", "memory", "grep", "read", "read"])))


@pytest.mark.parametrize(
    ("options", "cleared"),
    [
        ("", []),
        ("trigger=1000", [0, 1]),
        ("trigger=1000,keep=0", [0, 1, 2, 3, 4]),
        ("trigger=1000,keep=9", []),
        ("trigger=1000,keep=1,exclude_tools=memory+grep", [0, 3]),
        ("trigger=1000,clear_at_least=5000", [0, 1]),
        ("trigger=1000,clear_at_least=50000", []),
        ("trigger_tool_uses=4", [0, 1]),
        ("trigger_tool_uses=5", []),
    ],
)
def test_the_oldest_results_go_once_the_trigger_is_passed(options, cleared):
    answer = load_router(f"clear-tool-uses:{options}").compress(FIVE)
    assert results(answer) == [CLEARED if n in cleared else LOG for n in range(5)]


def test_the_default_trigger_is_100_000_tokens():
    answer = load_router("clear-tool-uses").compress(called(*[("read", {}, LOG)] * 15))
    assert results(answer) == [CLEARED] * 12 + [LOG] * 3


@pytest.mark.parametrize(("inputs", "emptied"), [("false", []), ("true", [0, 1]), ("memory", [1])])
def test_inputs_are_cleared_only_when_asked(inputs, emptied):
    answer = load_router(f"clear-tool-uses:trigger=1,clear_tool_inputs={inputs}").compress(FIVE)
    calls = [call for message in answer.request.messages for call in message.calls]
    assert [n for n, call in enumerate(calls) if call.arguments == "{}"] == emptied


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("clear-tool-uses:kep=1", "no option 'kep'. There are: trigger,"),
        ("clear-tool-uses:keep=-1", ">= 0 - at `keep`"),
        ("clear-tool-uses:trigger=1,trigger_tool_uses=1", "not both"),
        ("llmlingua:rate=2", "<= 1.0 - at `rate`"),
        ("toon:indent=4", "takes no options"),
    ],
)
def test_a_wrong_option_is_an_error(name, message):
    with pytest.raises(CompressorError, match=message):
        load_router(name)


def test_replay_names_each_option_that_changed_nothing(cli, tmp_path):
    write_recording(tmp_path, exchange(*[(f"{LOG} {n}",) * 2 for n in range(4)]))
    result = cli("replay", tmp_path, "--compressor", "clear-tool-uses:trigger=9,keep=1,exclude_tools=nobody")
    said = " ".join(result.stderr.split())
    assert result.exit_code == 0 and "exclude_tools=nobody changed nothing in any turn" in said
    assert said.count("changed nothing") == 1
