"""Finds the files under some paths, tells each one's format by its content, and reads it as records."""

import contextlib
import functools
import itertools
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

import msgspec

from headroom_probes.records.errors import NothingMeasured, ProbesError
from headroom_probes.records.files import (
    Location,
    UnreadableFile,
    filesystem,
    is_packed,
    is_plain,
    is_url,
    naming_lack_of_memory,
    open_raw,
    read_lines,
    reading,
    search_head,
    utf8_blocks,
)
from headroom_probes.records.importers import headroom_jsonl, plain_output, stamps
from headroom_probes.records.model import Exchange, Gap, GapKind, Record
from headroom_probes.records.storage import frames, locks, unwritten
from headroom_probes.records.storage.reader import read_record_file
from headroom_probes.records.text.public_names import public_name, without_secrets_of

FORMATS = "record files, Headroom JSONL, mitmproxy dumps, HAR and agent transcripts"
NOT_RECOGNISED = "passed over: not a recording or a transcript"

_HEADROOM_PREFIX = "compression-events-"
_SNIFFED_BYTES = 4096
"""Enough for any archive's signature, and for a record file's marker behind a damaged start."""
_SNIFFED_LINES = 20
"""A recording is still recognised if its first few lines are damaged."""
_SHORT_LINES = re.compile(rb"(?:\s*+.++\n){%d}" % _SNIFFED_LINES)
"""Matches a file's first block if that holds all of those lines, which are then safe to read."""
_HEAD_BYTES = 16 * 2**20
"""A larger file is parsed only if this much of it shows that it may hold a conversation."""
_ARCHIVE = re.compile(rb"(?P<zip>PK\x03\x04)|(?P<tar>.{257}ustar(?:  )?\0)", re.DOTALL)
_EVENT_KEY = re.compile(rb'"(?:original|compressed)_messages"')
_CONVERSATION_KEY = re.compile(
    rb'"(?:role|messages?|session_?[iI][dD]|tool_?[cC]alls?|payload|projectHash|trajectory)\\?"\s*:'
    rb'|"traceI[dD]"\s*:|SQLite format 3'
)
_RECORDING_NAME = re.compile(rb"compression-events-[\w.-]{0,100}\.jsonl|\.(?:hrp|har)(?![a-z])")
"""A file with this in its name is never passed over as a stray one."""
_RECORDING_MEMBER = re.compile(rb"compression-events-[\w.-]{0,100}\.jsonl|probes-\d{8}T[\w.-]{0,30}\.hrp")
"""Nor is an archive that lists such a name."""


class Source(msgspec.Struct, frozen=True):
    """A file, or a stretch of whole lines in a large Headroom recording."""

    name: str
    """As the user would write it."""
    location: str
    """An absolute path or a URL, which holds in another process too."""
    size: int
    stamp: str
    """Changes when the file does, or another that is read with it."""
    named: bool = False
    """The user named this very file, so it is an error if it cannot be read."""
    span: tuple[int, int] | None = None
    being_written: bool = False
    """Its writer was running when it was found. A kill changes this, and not the stamp."""
    plain: str = ""
    """If it is one tool's output, whatever it looks like: the name of its conversation."""
    gap: Gap | None = None
    """All that there is to read, where the folder's listing already tells it."""


def read(paths: Location | Iterable[Location]) -> Iterator[Record]:
    """Every record under the given files, folders and URLs. What cannot be read comes as a `Gap`."""
    for source in find_sources(paths):
        yield from read_source(source)


def find_sources(paths: Location | Iterable[Location]) -> list[Source]:
    paths = [paths] if isinstance(paths, str | os.PathLike) else list(paths)
    found: dict[str, Source] = {}
    for path in paths:
        with reading(path):
            for source in _remote(str(path)) if is_url(path) else _local(Path(path).expanduser()):
                found.setdefault(source.location, source)
    if not found:
        raise NothingMeasured(
            f"No files in {', '.join(map(str, paths))}. Check that this is the folder that the recorder "
            "wrote to, and that the agent's traffic reached the recorder."
        )
    folder_stamp = functools.cache(stamps.folder_stamp)
    for location, source in found.items():
        if beside := "".join(map(folder_stamp, stamps.folders_read_with(location))):
            found[location] = msgspec.structs.replace(source, stamp=source.stamp + beside)
    return list(found.values())


def read_source(source: Source) -> Iterator[Record]:
    started = False
    try:
        with naming_lack_of_memory(source.name):
            for record in _records(source):
                started = True
                yield _with_public_name(record)
    except UnreadableFile as error:
        if source.named and not started:
            raise
        yield Gap("unreadable", str(error), 1, source.name)


def _with_public_name(record: Record) -> Record:
    """Earlier releases stored a compressor's name as it was typed, keys and all."""
    if isinstance(record, Exchange) and (name := public_name(record.compressor)) != record.compressor:
        failures = {id: without_secrets_of(record.compressor, why) for id, why in record.failures.items()}
        return msgspec.structs.replace(record, compressor=name, failures=failures)
    return record


def split(source: Source, size: int) -> list[Source]:
    """A large Headroom recording as stretches of about `size` bytes. Any other file stays whole."""
    if source.size <= size or source.plain:
        return [source]
    # An unreadable file is reported when it is read.
    with (
        naming_lack_of_memory(source.name),
        contextlib.suppress(UnreadableFile),
        open_raw(source.location) as file,
    ):
        head = file.read(_SNIFFED_BYTES)
        is_text = is_plain(head) and not head.startswith(frames.MAGIC) and not _ARCHIVE.match(head)
        if is_text and _is_headroom(source, head):
            cuts = [0]
            while cuts[-1] < source.size:
                file.seek(cuts[-1] + size)
                file.readline()
                cuts.append(min(file.tell(), source.size))
            return [msgspec.structs.replace(source, span=span) for span in itertools.pairwise(cuts)]
    return [source]


def _local(path: Path) -> Iterator[Source]:
    if not path.exists():
        raise ProbesError(f"{path} does not exist. Give a recording's folder, or a file in it.")
    if not path.is_dir():
        if not path.is_file():
            raise ProbesError(f"{path} is a pipe or a device. Save its content to a file first.")
        yield _local_file(path, named=True)
        return

    def fail(error: OSError) -> None:
        raise UnreadableFile(f"Cannot read {error.filename}: {error.strerror}.")

    walked: set[Path] = set()
    above = path.resolve().parents
    for folder, folders, names in os.walk(path, onerror=fail, followlinks=True):
        real = Path(folder).resolve()
        if real in above:
            yield _unopened(folder, "notice", "passed over: a link to a folder above the one that you named")
        if real in above or real in walked:
            folders.clear()
            continue
        walked.add(real)
        folders[:] = sorted(name for name in folders if name != ".git")
        for file in sorted(Path(folder, name) for name in names):
            # A recorder with a disk cap may remove a file at any time.
            with contextlib.suppress(FileNotFoundError):
                if file.is_file():
                    yield _local_file(file, named=False)
                elif file.is_symlink() and not file.exists():
                    yield _unopened(str(file), "unreadable", "a link whose target is missing")
                elif file.exists() and _has_recording_name(file.name):
                    yield _unopened(str(file), "unreadable", "a pipe or a device, not a file")


def _unopened(name: str, kind: GapKind, reason: str) -> Source:
    location = name if is_url(name) else str(Path(name).absolute())
    return Source(name, location, 0, "", gap=Gap(kind, reason, 1, name))


def _local_file(path: Path, *, named: bool) -> Source:
    is_ours = path.suffix == frames.SUFFIX or unwritten.FILE_NAME.fullmatch(path.name) is not None
    being_written = is_ours and locks.is_held(path)
    status, location = path.stat(), path.resolve()
    stamp = stamps.file_stamp(status) + stamps.log_stamp(location)
    return Source(str(path), str(location), status.st_size, stamp, named, being_written=being_written)


def _remote(url: str) -> Iterator[Source]:
    fs, path = filesystem(url)
    fs.invalidate_cache()
    if not fs.exists(path):
        raise ProbesError(f"{url} does not exist. Check the address, and that you may list it.")
    if fs.isfile(path):
        yield Source(url, url, fs.size(path), str(fs.ukey(path)), named=True)
        return
    files = fs.find(path, detail=True)
    # A folder's own files come before its subfolders, as they do on disk.
    for name in sorted(files, key=lambda name: (name.split("/")[:-1], name)):
        if files[name]["type"] == "file" and not name.endswith("/"):
            location = fs.unstrip_protocol(name)
            yield Source(location, location, files[name]["size"], str(fs.ukey(name)))
        elif files[name].get("islink"):
            yield _unopened(fs.unstrip_protocol(name), "unreadable", "a link that cannot be followed")


def _records(source: Source) -> Iterator[Record]:
    if source.gap:
        return iter([source.gap])
    if counted := unwritten.FILE_NAME.fullmatch(Path(source.name).name):
        return iter([unwritten.counted_gap(counted, source.name, being_written=source.being_written)])
    if source.plain:
        return plain_output.read_output(source.location, source.name, source.plain)
    if source.span:
        start, end = source.span
        lines_before = functools.cache(lambda: sum(1 for _ in _lines_between(source, 0, start)))
        lines = _lines_between(source, start, end)
        return headroom_jsonl.read_events(lines, lambda at: f"{source.name}, line {lines_before() + at + 1}")
    with open_raw(source.location) as file:
        head = file.read(_SNIFFED_BYTES)
        is_record_file = frames.MAGIC in head or source.name.endswith(frames.SUFFIX)
        # Compressing a record file leaves its bytes as they were, inside the packed data.
        if is_record_file and not is_packed(head) and not _ARCHIVE.match(head):
            return read_record_file(head + file.read(), source.name, being_written=source.being_written)
    opening = next(utf8_blocks(source.location), b"")
    # Most lines in a tar file would parse, and give a report on part of the recording.
    if archive := _ARCHIVE.match(opening):
        advice = f"packed with {archive.lastgroup}, so unpack it first"
        holds_recording = bool(search_head(source.location, _RECORDING_MEMBER, _HEAD_BYTES))
        return _pass_over(source, f"is {advice}", f"passed over: {advice}", holds_recording=holds_recording)
    if opening.startswith(frames.MAGIC):
        return read_record_file(b"".join(utf8_blocks(source.location)), source.name)
    if _is_headroom(source, opening):
        lines = read_lines(source.location)
        return headroom_jsonl.read_events(lines, lambda at: f"{source.name}, line {at + 1}")

    from headroom_probes.records.importers.dumps import read_dump
    from headroom_probes.records.importers.transcripts import read_transcript

    if (records := read_dump(source.location)) is not None:
        return records
    if _may_hold(source, _CONVERSATION_KEY) and (records := read_transcript(source.location)) is not None:
        return records
    fault = f"is in no format that this reads: {FORMATS}" if opening else "is empty"
    return _pass_over(source, fault, NOT_RECOGNISED)


def _pass_over(source: Source, fault: str, note: str, *, holds_recording: bool = False) -> Iterator[Record]:
    if source.named or holds_recording or _has_recording_name(source.name):
        raise UnreadableFile(f"{source.name} {fault}.")
    return iter([Gap("notice", note, 1, source.name)])


def _has_recording_name(name: str) -> bool:
    return _RECORDING_NAME.search(os.fsencode(Path(name).name)) is not None


def _may_hold(source: Source, key: re.Pattern[bytes]) -> bool:
    """False for a large file with no such key in its head. Parsing one line of it could take gigabytes."""
    return search_head(source.location, key, _HEAD_BYTES) is not None


def _is_headroom(source: Source, opening: bytes) -> bool:
    if headroom_jsonl.is_reshaped(opening):
        raise UnreadableFile(
            f"{source.name} holds Headroom's events, but not one a line. "
            "`jq -c '[.] | flatten[]' FILE` prints them in that form."
        )
    lines = (line for line in read_lines(source.location) if line and not line.isspace())
    first_lines = itertools.islice(lines, _SNIFFED_LINES)
    are_short = _SHORT_LINES.match(opening)
    if (are_short or _may_hold(source, _EVENT_KEY)) and any(map(headroom_jsonl.is_event, first_lines)):
        return True
    # By its name too, so that a recording with nothing but bad lines is counted and not passed over.
    name = Path(source.name).name
    return name.startswith(_HEADROOM_PREFIX) and name.endswith(".jsonl")


def _lines_between(source: Source, start: int, end: int) -> Iterator[bytes]:
    with open_raw(source.location) as file:
        file.seek(start)
        while start < end and (line := file.readline()):
            start += len(line)
            yield line
