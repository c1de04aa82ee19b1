"""How rows were written. A reader gives each row a layout, and the matcher asks only for its properties."""

import msgspec


class Layout(msgspec.Struct, frozen=True, eq=False):
    transform: str = "rewritten"
    """What the report calls a compressor's change of a text into this layout."""
    is_running_text: bool = False
    """A row is a plain line, which says the same when it is wrapped or joined to the next."""
    wraps_sentences: bool = False
    """A field's value may be a sentence that runs over several lines."""
    has_header_row: bool = False
    """A row that is not a record only names the columns."""
    needs_its_heading: bool = False
    """A row says something else under another heading, although it is not a record."""


TEXT = Layout(is_running_text=True)
TABLE = Layout("table", has_header_row=True)
JSON = Layout("json")
YAML = Layout("yaml", wraps_sentences=True)
HEADING = Layout("headings")
SEARCH = Layout("headings", needs_its_heading=True)
TOML, MARKUP, DIFF = Layout(), Layout(), Layout()
