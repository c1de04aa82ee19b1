"""Tells the files that are no transcript themselves, because a client's reader takes them with another."""

from pathlib import PurePath

from headroom_probes.records.importers.transcripts import cline, cline_sessions, event_files, openhands_state
from headroom_probes.records.importers.transcripts.beside import find_beside, plain_name, read_json
from headroom_probes.records.importers.transcripts.relatives import find_relative
from headroom_probes.records.protocols.bodies import mapping


def is_companion(location: str) -> bool:
    name, folder = plain_name(location), PurePath(location).parent.name
    if name in cline.COMPANIONS:
        return bool(find_beside(location, cline.HISTORY))
    if name == openhands_state.STATE:
        return bool(find_relative(location, openhands_state.EVENTS)) and _has_key(location, "agent")
    # OpenHands keeps a second copy of its events, in pages.
    if folder == "event_cache":
        return event_files.holds_event(location)
    if folder == "events" and name.startswith(".eventlog"):
        return True
    # A session of Cline 3 has a compaction and settings. Other programs may use names as plain as these.
    for suffix, key in ((cline_sessions.COMPACTION, "source_message_count"), (".json", "session_id")):
        if name.endswith(suffix):
            session = name.removesuffix(suffix) + cline_sessions.MESSAGES
            return bool(find_beside(location, session)) and _has_key(location, key)
    return False


def _has_key(location: str, key: str) -> bool:
    try:
        return key in mapping(read_json(location))
    except ValueError:
        return False
