"""The sentences of a stretch of XML, whose tags mean nothing that is known beforehand."""

import html
import re
from collections.abc import Collection

from inference.formats.document import has_letters
from inference.formats.inline import Mark, Token
from inference.formats.markup_tokens import Piece, ends_of, pieces
from inference.formats.package import xml_text
from inference.formats.spliced import Part, SplicedText, wrap_gap

_CDATA, _CDATA_END = "<![CDATA[", "]]>"
# One that a DTD defines stays as it is.
_ENTITY = re.compile(r"(&(?!(?:amp|lt|gt|quot|apos);)[^\W\d][\w.-]{0,80};)")
_LINE = re.compile(r"([^\r\n]+)|[\r\n]+")
_WRAP = re.compile(r"(?<![ \t])[ \t]*+[\r\n]\s*+")


class XmlReader:
    def __init__(self, file: SplicedText, ignored: Collection[str], *, keeps_lines: bool) -> None:
        self._file, self._ignored, self._keeps_lines = file, ignored, keeps_lines
        self._tokens: list[Token] = []
        self._start = self._end = 0

    def read(self, splitting: Collection[str], joining: Collection[str]) -> None:
        text = self._file.text
        found = list(pieces(text, 0, len(text), is_xml=True))
        inline, ends, at = (_beside_text(text, found) | set(joining)) - set(splitting), ends_of(found), 0
        while at < len(found):
            piece = found[at]
            if piece.name in self._ignored and at in ends:
                at = ends[at]
                piece = Piece("kept", piece.name, slice(piece.span.start, found[at].span.stop))
            if piece.kind == "text":
                self._add_text(piece.span)
            elif _is_cdata(text, piece):
                self._finish()
                self._add_text(slice(piece.span.start + len(_CDATA), piece.span.stop - len(_CDATA_END)), is_raw=True)
                self._finish(is_raw=True)
            elif piece.name in inline or not piece.name:
                self._add(_mark(piece), piece.span)
            else:
                self._finish()
            at += 1
        self._finish()

    def _add(self, token: Token, span: slice) -> None:
        self._start = self._start if self._tokens else span.start
        self._tokens.append(token)
        self._end = span.stop

    def _add_text(self, span: slice, *, is_raw: bool = False) -> None:
        text = self._file.text
        lines = [(line[1], slice(*line.span())) for line in _LINE.finditer(text, span.start, span.stop)]
        for line, own in lines if self._keeps_lines else [(text[span], span)]:
            if line is None:
                self._finish(is_raw=is_raw)
                continue
            for at, part in enumerate([line] if is_raw else _ENTITY.split(line)):
                plain = _unwrapped(part if is_raw else _unescaped(part))
                self._add(Mark("atom", part, is_word=True) if at % 2 else plain, own)

    def _finish(self, *, is_raw: bool = False) -> None:
        tokens, self._tokens = self._tokens, []
        written = self._file.text[self._start : self._end] if tokens else ""
        if not written.strip():
            return
        # The indentation around a sentence stays where it is.
        before, after = len(written) - len(written.lstrip()), len(written) - len(written.rstrip())
        tokens[0] = tokens[0].lstrip() if isinstance(tokens[0], str) and before else tokens[0]
        tokens[-1] = tokens[-1].rstrip() if isinstance(tokens[-1], str) and after else tokens[-1]

        def escaped(text: str) -> str:
            return text.replace(_CDATA_END, f"]]{_CDATA_END}{_CDATA}>") if is_raw else html.escape(text, quote=False)

        def write(translated: list[Token]) -> list[Part]:
            return [escaped(xml_text(part)) if isinstance(part, str) else part.value for part in translated]

        self._file.add_paragraph(slice(self._start + before, self._end - after), tokens, write)


def _is_cdata(text: str, piece: Piece) -> bool:
    """One with no words is a mark like any other."""
    written = text[piece.span] if piece.kind == "other" else ""
    return written.startswith(_CDATA) and written.endswith(_CDATA_END) and has_letters(written[len(_CDATA) :])


def _mark(piece: Piece) -> Mark:
    if piece.kind in ("start", "end"):
        return Mark("start" if piece.kind == "start" else "end", piece.span, piece.name)
    # An element that is empty, or kept, mostly stands for a value.
    return Mark("atom", piece.span, is_word=bool(piece.name), is_unique=True)


def _unescaped(text: str) -> str:
    return re.sub(r"&#?\w+;", lambda entity: html.unescape(entity[0]), text)


def _unwrapped(text: str) -> str:
    return _WRAP.sub(
        lambda gap: wrap_gap(text[max(gap.start() - 1, 0) : gap.start()], text[gap.end() : gap.end() + 1]), text
    )


def _beside_text(text: str, found: list[Piece]) -> set[str]:
    """The names of the tags that are part of a sentence: those that share a parent with text."""
    children: list[set[str]] = [set()]
    has_text, inline = [False], set()
    for piece in found:
        if piece.kind == "text":
            has_text[-1] |= not text[piece.span].isspace()
        elif piece.kind in ("start", "empty"):
            children[-1].add(piece.name)
        if has_text[-1]:
            inline |= children[-1]
            children[-1].clear()
        if piece.kind == "start":
            children.append(set())
            has_text.append(piece.name in inline)
        elif piece.kind == "end" and len(children) > 1:
            del children[-1], has_text[-1]
    return inline
