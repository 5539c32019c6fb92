"""The elements of well-formed XML, each with its place in the text."""

import html
from dataclasses import dataclass, field

from inference.formats.markup_tokens import attributes, pieces
from inference.formats.outline import Entry


@dataclass
class Span:
    name: str
    attributes: dict[str, str]
    entry: Entry
    content: slice
    # The one just before it, unless a blank line or another element's end is nearer to that.
    comment: str
    children: list["Span"] = field(default_factory=list)


def elements_of(text: str) -> list[Span]:
    """Those at the top."""
    top: list[Span] = []
    pending: list[Span] = []
    comment, is_own_line = "", True
    for piece in pieces(text, 0, len(text), is_xml=True):
        written, (start, stop) = text[piece.span], (piece.span.start, piece.span.stop)
        if piece.kind in ("start", "empty"):
            found = {name: html.unescape(attribute.value) for name, attribute in attributes(text, piece).items()}
            span = Span(piece.name, found, Entry(start, stop, stop), slice(stop, stop), comment)
            (pending[-1].children if pending else top).append(span)
            pending += [span] * (piece.kind == "start")
        elif piece.kind == "end" and pending:
            span = pending.pop()
            span.entry, span.content = span.entry._replace(end=stop), slice(span.content.start, start)
        if piece.kind == "text":
            comment, is_own_line = "" if written.count("\n") > 1 else comment, is_own_line or "\n" in written
        else:
            comment, is_own_line = written[4:-3].strip() if written.startswith("<!--") and is_own_line else "", False
    return top
