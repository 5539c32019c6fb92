"""HTML or XML cut into tags and text, each with its place in the file. Parsers that build a tree forget those."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_START = re.compile(r"<(?:/?[A-Za-z]|[!?])")
_XML_START = re.compile(r"<(?:/?[^\W\d]|[!?])")
# Like a browser's, this reading never fails: a tag that is not closed runs to the end of the file.
_TAG = re.compile(r"""<(/?)([^\s/>]++)(?:[^>=]++|=\s*+(?:"[^"]*+"?|'[^']*+'?)?)*+>?""")
_OTHER = re.compile(r"<!--.*?(?:-->|\Z)|<!\[CDATA\[.*?(?:\]\]>|\Z)|<\?(?:php|=).*?(?:\?>|\Z)|<[!?][^>]*+>?", re.S)
_ATTRIBUTE = re.compile(r"""([^\s/>=]++)(?:\s*+=\s*+("[^"]*+"|'[^']*+'|[^\s>]*+))?""")
_RAW_TEXT = {name: re.compile(rf"</{name}\b|\Z", re.I) for name in ("script", "style", "textarea")}
_VOID = {"area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "param", "source", "track", "wbr"}


class Piece(NamedTuple):
    # "text", "start", "end", "empty", or "other" for comments, scripts and the like.
    kind: str
    name: str
    span: slice


class Attribute(NamedTuple):
    value: str
    # With its quotes.
    span: slice


def pieces(text: str, position: int, stop: int, *, is_xml: bool = False) -> Iterator[Piece]:
    """XML has no elements that are always empty, or that hold only text."""
    while found := (_XML_START if is_xml else _START).search(text, position, stop):
        if found.start() > position:
            yield Piece("text", "", slice(position, found.start()))
        is_tag = found[0][-1] not in "!?"
        match = (_TAG if is_tag else _OTHER).match(text, found.start(), stop)
        assert match
        position = match.end()
        name = match[2].lower() if is_tag else ""
        is_empty = (name in _VOID and not is_xml) or match[0].endswith("/>")
        kind = "other" if not is_tag else "end" if match[1] else "empty" if is_empty else "start"
        yield Piece(kind, name, slice(*match.span()))
        if (
            kind == "start"
            and not is_xml
            and name in _RAW_TEXT
            and (end := _RAW_TEXT[name].search(text, position, stop))
        ):
            yield Piece("other", name, slice(position, end.start()))
            position = end.start()
    if position < stop:
        yield Piece("text", "", slice(position, stop))


def attributes(text: str, tag: Piece) -> dict[str, Attribute]:
    found = {}
    for match in _ATTRIBUTE.finditer(text, tag.span.start + 1 + len(tag.name), tag.span.stop):
        if (written := match[2]) is not None:
            value = written[1:-1] if written.startswith(("'", '"')) else written
            found[match[1].lower()] = Attribute(value, slice(*match.span(2)))
    return found


def ends_of(found: list[Piece]) -> dict[int, int]:
    """The position of each element's end tag, where it has one."""
    ends = {}
    pending: dict[str, list[int]] = {}
    for at, piece in enumerate(found):
        if piece.kind == "start":
            pending.setdefault(piece.name, []).append(at)
        elif piece.kind == "end" and pending.get(piece.name):
            ends[pending[piece.name].pop()] = at
    return ends
