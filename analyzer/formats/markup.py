"""HTML, read as the text that a browser shows, and XML, read as records."""

import html
import re
from collections import Counter
from collections.abc import Iterator

import msgspec

from headroom_probes.analyzer.formats.document import Document, Format, Place
from headroom_probes.analyzer.formats.layouts import MARKUP
from headroom_probes.records.text.source import Edit
from headroom_probes.records.text.spans import trimmed

_TAG = re.compile(
    r"""<(?:(/?)([^\W\d][\w:.-]*+)((?:\s++[\w:.@-]++(?:\s*+=\s*+(?:"[^"<]*+"|'[^'<]*+'|[^\s"'<>]++))?)*+)\s*+(/?)>"""
    r"|[?!](?!--|\[CDATA)[^<>]*+>|!\[CDATA\[|!--)"
)
_ATTRIBUTE = re.compile(r"""([\w:.@-]++)\s*+=\s*+(?:"([^"]*+)"|'([^']*+)'|(\S++))""")
_ENTITY = re.compile(r"&(?:#\d{1,7}|#[xX][0-9a-fA-F]{1,6}|[A-Za-z]\w{1,30});")
_INLINE = frozenset("a abbr b code em font i kbd label mark s small span strong sub sup time tt u".split())  # noqa: SIM905
_PAGE_TAGS = re.compile("html|head|body|div|p|table|[uod]l|article|section|main|h[123]|nav|form|tr|li|pre")
_ATTRIBUTES_WITH_CONTENT = frozenset(("href", "src", "action", "alt", "title", "value", "datetime"))
_IN_PLACE_OF = {"tr": "\n|", "/td": "|", "/th": "|", "/dt": ": ", "td": "", "th": "", "dd": ""}
"""What these tags become, so that a table reads as Markdown and a definition as `term: meaning`."""
_CLOSINGS = {"<!--": "-->", "<![cdata[": "]]>", "script": "</script>", "style": "</style>"}
_LINE_BREAK = re.compile(r"\n")
_LOOK_AHEAD = 2000
"""Characters read to tell HTML from XML: enough to pass a declaration and a licence comment."""


def _read(document: Document, start: int, place: Place) -> int:
    text = document.page.source.text
    first = next((tag for tag in _TAG.finditer(text, start, start + _LOOK_AHEAD) if tag[2]), None)
    if first is None or not document.can_nest():
        return start
    if _PAGE_TAGS.fullmatch(first[2].lower()):
        return _read_html(document, start, place)
    # A lone tag around plain output, as in <stdout>, is not XML.
    inside = text[first.end() : first.end() + _LOOK_AHEAD].lstrip()
    return _read_xml(document, start, place) if first[3] or inside.startswith("<") else start


def _tags(text: str, start: int) -> Iterator[tuple[re.Match[str], int]]:
    """Each tag and its end, which for a comment, a script or CDATA is past what it holds."""
    while tag := _TAG.search(text, start):
        start = tag.end()
        name = "" if tag[1] or tag[4] else (tag[2] or tag[0]).lower()
        if closing := _CLOSINGS.get(name):
            found = text.find(closing, start)
            start = len(text) if found < 0 else found + len(closing)
        yield tag, start


def _entities(text: str, start: int, end: int) -> Iterator[Edit]:
    for entity in _ENTITY.finditer(text, start, end):
        yield *entity.span(), html.unescape(entity[0]).replace("\xa0", " ")


def _add(document: Document, start: int, end: int, place: Place, key: str, *, is_raw: bool = False) -> None:
    source = document.page.source
    start, end = trimmed(source.text, start, end)
    if not is_raw and "&" in source.text[start:end]:
        source = source.rewritten(start, end, _entities(source.text, start, end))
        start, end = 0, len(source.text)
    document.add_value(source, (start, end), place.row, place.path, key, "field")


def _read_html(document: Document, start: int, place: Place) -> int:
    source = document.page.source
    text, at = source.text, start
    edits: list[Edit] = []
    in_row = False
    for tag, end in _tags(text, start):
        name = (tag[2] or "").lower()
        between = text[at : tag.start()]
        if in_row and "\n" in between and "&" not in between:
            edits += ((*gap.span(), " ") for gap in _LINE_BREAK.finditer(text, at, tag.start()))
        else:
            edits += _entities(text, at, tag.start())
        in_row = not tag[1] if name == "tr" else in_row
        filler = _IN_PLACE_OF.get(f"{tag[1]}{name}", "" if name in _INLINE else " " if in_row else "\n")
        if name == "script":
            end, filler = tag.end(), "\n"
        edits.append((tag.start(), end, "" if name == "tr" and tag[1] else filler))
        at = end
        for attribute in _ATTRIBUTE.finditer(text, *tag.span(3)) if tag[3] else ():
            if attribute[1].lower() in _ATTRIBUTES_WITH_CONTENT:
                row = document.add_row(place.row, MARKUP, is_record=False)
                _add(document, *attribute.span(attribute.lastindex or 0), Place(row, place.path), "")
        if name == "html" and tag[1]:
            break
    document.add_page(source.rewritten(start, at, edits), place)
    document.mark_data(start, at, len(document.rows))
    return at


class _Element(msgspec.Struct, gc=False):
    tag: re.Match[str]
    parent: int
    texts: list[tuple[int, int, bool]] = []
    """The start and end of each text in it, and whether that is raw, with no entities to decode."""
    has_children: bool = False


def _read_xml(document: Document, start: int, place: Place) -> int:
    text = document.page.source.text
    elements, end = _parse_xml(text, start)
    siblings = Counter((element.parent, element.tag[2]) for element in elements)
    places: list[Place] = []
    first_row = len(document.rows)
    for element in elements:
        name = element.tag[2]
        outer = places[element.parent] if element.parent >= 0 else place
        is_repeated = siblings[element.parent, name] > 1 and (element.has_children or element.tag[3])
        if is_repeated or element.parent < 0:
            outer = Place(document.add_row(outer.row, MARKUP), outer.path)
        inner = outer.under(name) if element.parent >= 0 else outer
        places.append(inner)
        for attribute in _ATTRIBUTE.finditer(text, *element.tag.span(3)):
            if not attribute[1].startswith("xmlns"):
                _add(document, *attribute.span(attribute.lastindex or 0), inner, attribute[1])
        for first, last, is_raw in element.texts:
            _add(document, first, last, outer, name, is_raw=is_raw)
    document.mark_data(start, end, first_row)
    return end


def _parse_xml(text: str, at: int) -> tuple[list[_Element], int]:
    elements: list[_Element] = []
    stack: list[int] = []
    for tag, end in _tags(text, at):
        if stack and text[at : tag.start()].strip():
            elements[stack[-1]].texts.append((at, tag.start(), False))
        at = end
        if stack and end > tag.end():
            closing = text.rfind("<", tag.end(), end) if tag[2] else end - len("]]>")
            elements[stack[-1]].texts.append((tag.end(), max(tag.end(), closing), True))
        elif tag[1] and stack:
            stack.pop()
        elif tag[2] and not tag[1]:
            if stack:
                elements[stack[-1]].has_children = True
            elements.append(_Element(tag, stack[-1] if stack else -1))
            if not tag[4] and end == tag.end():
                stack.append(len(elements) - 1)
        if elements and not stack:
            break
    return elements, at


FORMAT = Format(
    re.compile(r"[ \t]*+<(?:\?xml|!(?i:doctype)|[^\W\d][\w:.-]*+(?:\s++[\w:.-]++=|\s*+>))"), _read
)
