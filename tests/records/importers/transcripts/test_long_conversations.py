"""The work for a turn must not grow with the conversation. Calls are counted, since times are noisy."""

import itertools
import sys

import pytest

from headroom_probes.records.importers.sources import read
from headroom_probes.records.model import Exchange
from tests.records.importers.transcripts import more_samples as samples
from tests.records.importers.transcripts.test_cline import request_line
from tests.records.importers.transcripts.test_cline_sessions import file_read
from tests.records.importers.transcripts.test_companions import write


def cline_2(turns):
    prompt, call, result, _ = samples.cline("A")
    history = [message | {"ts": at + 1} for at, message in enumerate([prompt, *[call, result] * turns])]
    screen = [request_line(2 * turn + 1, conversationHistoryIndex=2 * turn - 1) for turn in range(turns)]
    return {"api_conversation_history.json": history, "ui_messages.json": screen}


def cline_3(turns):
    reads = [message for turn in range(turns) for message in file_read(f"c{turn}", f"f{turn % 9}", 2000)]
    return {"s.messages.json": samples.cline_session(*reads)}


def openhands(turns):
    events = [samples.sdk_says("first", "user", "go")]
    for id in map(str, range(turns)):
        events += [samples.sdk_action(f"a{id}", id, id), samples.sdk_observation(f"o{id}", id, "A")]
    return {f"events/event-{at:05}-{event['id']}.json": event for at, event in enumerate(events)}


def calls_to_read(folder, turns):
    calls, before = itertools.count(), sys.getprofile()
    sys.setprofile(lambda *_: next(calls))
    try:
        found = sum(isinstance(record, Exchange) for record in read(folder))
    finally:
        sys.setprofile(before)
    assert found == turns + 1
    return next(calls)


@pytest.mark.parametrize("files", [cline_2, cline_3, openhands])
def test_ten_times_the_turns_take_about_ten_times_the_work(tmp_path, files):
    # The first read also imports the readers.
    _, short, long = (calls_to_read(write(tmp_path / str(n), files(n)), n) for n in (1, 20, 200))
    assert long < 12 * short
