import shutil

from headroom_probes.recorder.agent import run_agent


def test_the_program_that_was_found_is_the_one_that_is_started(tmp_path, monkeypatch):
    script = tmp_path / "an-agent.cmd"
    script.write_text("#!/bin/sh\nexit $1\n")
    script.chmod(0o700)
    # On Windows, `which` adds the endings in PATHEXT, and starting a program does not.
    which = shutil.which
    monkeypatch.setattr(shutil, "which", lambda name: which(f"{name}.cmd", path=tmp_path))
    assert run_agent(["an-agent", "7"], {}) == 7
