import pytest

from headroom_probes.records.files import UnreadableFile
from tests.records.importers.transcripts.more_samples import ANSWER, atif
from tests.records.importers.transcripts.samples import read, stories


def test_a_boundary_replaces_the_history_and_copied_steps_are_no_turns(tmp_path):
    boundary = {
        "source": "system",
        "message": "Compacted",
        "observation": {"results": [{"content": "summary"}]},
        "extra": {"context_management": {"type": "compaction", "boundary": "replace"}},
    }
    copied = {"source": "agent", "message": "kept", "is_copied_context": True}
    trajectory = atif("A", boundary, copied, {"source": "agent", "message": "ok"})
    assert stories(tmp_path, trajectory)[2:] == ["summary kept -> ok"]


def test_a_result_that_names_no_call_gets_one(tmp_path):
    step = {"source": "agent", "message": "ls", "observation": {"results": [{"content": "B"}]}}
    assert stories(tmp_path, atif("A", step))[-1] == f"go (a) a=A {ANSWER} ls(step-4-1) step-4-1=B -> none"


def test_an_embedded_subagent_is_a_session_of_its_own(tmp_path):
    turns, _ = read(tmp_path, atif("A") | {"subagent_trajectories": [atif("B") | {"trajectory_id": "x"}]})
    assert [turn.session for turn in turns] == ["s", "s", "s/x", "s/x"]


@pytest.mark.parametrize("version", ["1.4", "ATIF-v2.0"])
def test_a_look_alike_is_refused(tmp_path, version):
    with pytest.raises(UnreadableFile, match=f"schema_version is '{version}'"):
        read(tmp_path, atif() | {"schema_version": version})
