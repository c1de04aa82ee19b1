"""A path, URL, hash or UUID is the whole token."""

import hashlib

from tests.analyzer.conformance.cases import Case, each_of

COMMIT = hashlib.sha1(b"orchard").hexdigest()
CHECKSUM = hashlib.sha256(b"orchard").hexdigest()
MISTYPED = CHECKSUM[:30] + ("0" if CHECKSUM[30] != "0" else "1") + CHECKSUM[31:]
UUID, OTHER_UUID = "6f1c2b9e-83d4-4a57-9e10-5bd7c3a8f264", "d04e7a31-2c6b-4f89-b5a2-91e8c7f03d5a"

DROPPED = {
    "paths": Case("«+/var/atlas/maps/coast.svg»\n«-/var/atlas/keys/legend.svg»", "/var/atlas/maps/coast.svg"),
    "short paths": Case("edited «+ui/map.ts»\nedited «-./go.sh»\nedited «-~/.inputrc»", "edited ui/map.ts"),
    "Windows paths": Case(
        "«-D:\\Atlas\\old\\coast.dwg»\n«+D:\\Atlas\\new\\delta.dwg»", "D:\\Atlas\\new\\delta.dwg"
    ),
    "a quoted path with spaces": Case('opened "«-/home/ida/Field Notes/week one.txt»"\ndone', "done"),
    "URLs": Case(
        "«+https://tiles.example/v2/coast»\n«-s3://atlas-raw/delta.tif»\n«-postgres://db.example/atlas»",
        "https://tiles.example/v2/coast",
    ),
    "hashes": Case(f"tree «+{COMMIT}»\nsum «-{CHECKSUM}»", f"tree {COMMIT}"),
    "UUIDs": Case(f"lease «+{UUID}»\nspare «-{OTHER_UUID}»", f"lease {UUID}"),
    "the start of a kept path": Case(
        "«-/opt/atlas/draw.js»\n«+/opt/atlas/draw.json»", "/opt/atlas/draw.json"
    ),
    "the same name in another folder": Case(
        "«+maps/north/index.md»\n«-maps/south/index.md»", "maps/north/index.md"
    ),
}
REWRITTEN = {
    "under folder headings": Case(
        "«+maps/north/fjord.svg»\n«+maps/north/skerry.svg»\n«-maps/south/dune.svg»\n«+maps/south/oasis.svg»",
        "maps/north/\n  fjord.svg\n  skerry.svg\nmaps/south/\n  oasis.svg",
    ),
    "as a tree": Case(
        "«+maps/north/fjord.svg»\n«+maps/north/skerry.svg»\n«+maps/key.txt»",
        "maps\n├── north\n│   ├── fjord.svg\n│   └── skerry.svg\n└── key.txt",
    ),
    "names in braces": Case(
        "«+maps/north/fjord.svg»\n«+maps/north/skerry.svg»", "maps/north/{fjord.svg,skerry.svg}"
    ),
    "a recursive listing": Case(
        "./north:\n«+fjord.svg»\n«-skerry.svg»\n\n./south:\n«+dune.svg»",
        "./north/fjord.svg\n./south/dune.svg",
    ),
    "search hits under their file": Case(
        "«+lib/tide.py»:14:ebb = «+310»\n«+lib/tide.py»:29:flood = «+470»\n«-lib/moon.py»:8:phase = «-28»",
        "lib/tide.py\n14:ebb = 310\n29:flood = 470",
    ),
    "escaped slashes": Case(
        "tiles at «+https://tiles.example/v2/coast»", '{"at": "https:\\/\\/tiles.example\\/v2\\/coast"}'
    ),
    "escaped backslashes": Case(
        "wrote «+D:\\Atlas\\new\\delta.dwg»", '{"wrote": "D:\\\\Atlas\\\\new\\\\delta.dwg"}'
    ),
    "a short commit": Case(f"commit «+{COMMIT}»\n    Redraw the coast", f"{COMMIT[:8]} Redraw the coast"),
    "a UUID in capitals": Case(f"lease «+{UUID}»", f"lease {UUID.upper()}"),
}
CHANGED = {
    "a path with its middle cut": Case(
        "read «~/var/atlas/maps/north/coast.svg»", "read /var/atlas/.../coast.svg"
    ),
    "a URL with no query": Case(
        "get «~https://tiles.example/coast?zoom=9&key=tide»",
        "get https://tiles.example/coast",
        altered=("https://tiles.example/coast",),
    ),
    "a checksum cut short": Case(f"sha256 «~{CHECKSUM}»", f"sha256 {CHECKSUM[:12]}"),
    "one digit of a hash": Case(f"sha256 «~{CHECKSUM}»", f"sha256 {MISTYPED}", altered=(MISTYPED,)),
    "a path from nowhere": Case(
        "drew «+/var/atlas/coast.svg»",
        "drew /var/atlas/coast.svg\nsee /etc/printer/queue.conf",
        invented=("/etc/printer/queue.conf",),
    ),
}


@each_of(DROPPED)
def test_an_artifact_that_went_is_dropped(case):
    case.check()


@each_of(REWRITTEN)
def test_an_artifact_that_a_reader_can_rebuild_is_retained(case):
    case.check()


@each_of(CHANGED)
def test_a_changed_artifact_is_lost(case):
    case.check()
