"""Markdown. Only the text of paragraphs, headings, titles and cells changes. A translated paragraph is one line."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

from inference.core.errors import InputError
from inference.core.message import Message
from inference.core.segment import Segment
from inference.formats.document import MAX_NESTING, Edition, is_description, too_deep
from inference.formats.inline import Mark, Token
from inference.formats.markup.anchors import Anchors, linked_anchors
from inference.formats.markup.html_text import HtmlReader
from inference.formats.markup.markdown_inline import kept_words, parser, read_inline, write_inline
from inference.formats.spliced import LINE_END, Part, Slot, SplicedText, lines_of
from inference.formats.strings.yaml import YamlFile

_FRONT_MATTER = re.compile(r"(---|\+\+\+)[ \t]*\r?\n(?=[\w#\"'\[])(.*?\n)(?:\1|\.\.\.)[ \t]*(?=\r?\n|\Z)", re.S)
_FRONT_TEXT = ("title", "subtitle", "description", "summary", "sidebar_label")
# Words within syntax: a link's title, or an attribute that is shown.
_QUOTED = re.compile(
    r"""(?:\b(?:title|alt|caption|data-title)=|\s(?=["'][^\n]*["']\s*\)?\s*$))(?P<quote>["'])(?P<text>(?:(?!(?P=quote)).)+)(?P=quote)"""
)
# Stands for such words while a paragraph is written.
_NESTED = re.compile("\ue000(\\d+)\ue001")
_CODE = Message("Code blocks are not translated.", "代码块未翻译。")
_SETTINGS = Message("Of the front matter, only titles and descriptions are translated.", "页首信息中只翻译标题和描述。")
_LOST = Message("This text could not be located, and is not translated.", "无法定位这段文字，未翻译。")


def _in_quotes(text: str, quote: str) -> str:
    return " ".join(text.replace(quote, "”" if quote == '"' else "’").split())


class MarkdownFile(SplicedText):
    def __init__(self, data: bytes, encoding: str = "") -> None:
        super().__init__(data, encoding)
        self._lines = list(lines_of(self.text))
        self._position, self._anchors, self._kept = 0, Anchors(), kept_words(self.text)
        # By where its text starts, each heading's anchors.
        self._headings: dict[int, list[str]] = {}
        self._definitions: dict[str, Any] = {}
        body = self.text
        if (front := _FRONT_MATTER.match(self.text)) and re.search("[:=]", front[2]):
            self._read_front_matter(front)
            body = "\n" * len(LINE_END.findall(front[0])) + self.text[front.end() :]
        try:
            blocks = parser().parse(body, self._definitions)
        except RecursionError as error:
            raise too_deep() from error
        for before, block in zip([None, *blocks], blocks, strict=False):
            if block.level >= MAX_NESTING:
                raise too_deep()
            if block.type == "inline" and block.content and before:
                self._add_text(block, before.tag)
            elif block.type == "html_block" and block.map:
                self._add_html(block)
            elif block.type == "marker" and block.map:
                self._add_marker(block.map[0], block.meta["found"])
            elif block.type == "definition" and block.map:
                self._add_titles(self._span_of(block.map[0], block.map[1] - 1))
            elif block.type in ("fence", "code_block") and block.map:
                if block.info:
                    self._add_titles(self._span_of(block.map[0], block.map[0]), only_named=True)
                self.skip(self._lines[block.map[0]][0], block.content, _CODE)

    def _read_front_matter(self, front: re.Match[str]) -> None:
        try:
            settings = YamlFile(front[2].encode()) if front[1] == "---" else None
        except InputError:
            settings = None
        values = settings.values if settings else []
        texts = [value for value in values if len(value.segments) == 1 and value.segments[0].place in _FRONT_TEXT]
        for value in texts:
            span = slice(front.start(2) + value.span.start, front.start(2) + value.span.stop)

            def render(new: str, edition: Edition, value: Any = value) -> list[Part]:
                return [value.spell(value.wording.write([new], edition.language).value)]

            self.slots.append(Slot(Segment(self.place_at(span.start), value.segments[0].text), span, render))
        if not settings or settings.skipped or len(texts) < len(values):
            self.skip(0, front[2], _SETTINGS)

    def _span_of(self, first: int, last: int) -> slice:
        return slice(self._lines[first][0], self._lines[last][0] + len(self._lines[last][1]))

    def _add_title(self, span: slice, quote: str) -> None:
        segment = Segment(f"{self.place_at(span.start)}, title", self.text[span])
        self.slots.append(Slot(segment, span, lambda new, _: [_in_quotes(new, quote)]))

    def _add_titles(self, within: slice, *, only_named: bool = False) -> None:
        """Those in a line of syntax. The title of a block of code is often a file's name."""
        for found in _QUOTED.finditer(self.text[within]):
            is_wanted = not only_named or (
                found[0][0].isalpha() and (" " in found["text"] or not found["text"].isascii())
            )
            if is_wanted and is_description(found["text"]):
                self._add_title(slice(*(within.start + at for at in found.span("text"))), found["quote"])

    def _add_marker(self, number: int, found: re.Match[str]) -> None:
        line, groups = self._span_of(number, number), found.groupdict()
        if groups.get("title"):
            span = slice(*(line.stop - len(found.string) + at for at in found.span("title")))
            children = parser().parseInline(found["title"], self._definitions)[0].children or ()
            self._add_inline(span, children, " / ", is_quoted=bool(groups.get("sign")))
        elif groups.get("kind") and groups["title"] is None:  # its kind is shown as its title
            segment, end = (
                Segment(self.place_at(line.start), found["kind"].capitalize()),
                line.start + len(self.text[line].rstrip()),
            )
            self.slots.append(Slot(segment, slice(end, end), lambda new, _: [' "', _in_quotes(new, '"'), '"']))
        else:
            self._add_titles(line, only_named=True)

    def _locate(self, first_line: int, contents: list[str]) -> list[slice] | None:
        """The parser gives each line without the marks before it. The cells of a table share theirs."""
        spans = []
        for (start, line), content in zip(self._lines[first_line : first_line + len(contents)], contents, strict=False):
            content = content.strip(" \t")
            # A footnote's name may have the same letters as its text.
            lead = re.match(r"\s*\[\^[^\]]*\]:", line)
            at = self.text.find(content, max(start + (lead.end() if lead else 0), self._position), start + len(line))
            if at < 0:
                return None
            self._position = at + len(content)
            spans.append(slice(at, self._position))
        return spans

    def _add_text(self, block: Any, holder: str) -> None:
        in_table = holder in ("td", "th")
        spans = self._locate(
            block.map[0], (block.content.replace("|", "\\|") if in_table else block.content).split("\n")
        )
        if not spans:
            self.skip(self._lines[block.map[0]][0], block.content, _LOST)
            return
        marks = re.sub(r"[^>\t]", " ", self.text[self._lines[block.map[0]][0] : spans[0].start])
        if re.fullmatch(r"h\d", holder) and not re.search(r"\{:? ?#", block.content):
            words = (child.content for child in block.children if child.type in ("text", "text_special", "code_inline"))
            self._headings[spans[0].start] = self._anchors.of("".join(words))
        line_break = f"  {self.newline}{marks}" if holder == "p" else "<br>"
        self._add_inline(slice(spans[0].start, spans[-1].stop), block.children, line_break, in_table=in_table)

    def _add_inline(
        self, span: slice, children: Sequence[Any], line_break: str, *, in_table: bool = False, is_quoted: bool = False
    ) -> None:
        tokens, titles = list(read_inline(children, self._kept)), list[tuple[slice, str]]()
        source = "".join(token for token in tokens if isinstance(token, str))

        def set_aside(found: re.Match[str]) -> str:
            at = (
                self.text.find(found["quote"] + found["text"], titles[-1][0].stop if titles else span.start, span.stop)
                + 1
            )
            if not at or not is_description(found["text"]):
                return found[0]
            titles.append((slice(at, at + len(found["text"])), found["quote"]))
            return f"{found[0][: found.start('text') - found.start()]}\ue000{len(titles) - 1}\ue001{found['quote']}"

        for mark in (token for token in tokens if isinstance(token, Mark) and token.value[:1] not in "`$\\"):
            mark.value = _QUOTED.sub(set_aside, mark.value) if "\ue000" not in self.text[span] else mark.value

        def write(translated: list[Token]) -> list[Part]:
            if is_quoted:
                translated = [token.replace('"', "”") if isinstance(token, str) else token for token in translated]
            text = write_inline(translated, source + ("|" if in_table else ""))
            lines = LINE_END.split(text.replace("|", "\\|") if in_table else text)
            text = line_break.join(line.strip(" \t") for line in lines if line.strip())
            pieces = _NESTED.split(text) if titles else [text]
            return [titles[int(piece) % len(titles)][0] if at % 2 else piece for at, piece in enumerate(pieces)]

        self.add_paragraph(span, tokens, write)
        for title in titles:
            self._add_title(*title)

    def _add_html(self, block: Any) -> None:
        lines = self._lines[block.map[0] : block.map[1]]
        if any(line.lstrip().startswith(">") for _, line in lines[1:]):
            self.skip(lines[0][0], block.content, _LOST)  # the marks of a quotation run through it
        else:
            start, line = lines[0]
            HtmlReader(self).read(start + line.find("<"), lines[-1][0] + len(lines[-1][1]))

    def changes(self, translations: Iterable[str], edition: Edition) -> list[tuple[slice, Sequence[Part]]]:
        changes, linked = super().changes(translations, edition), linked_anchors(self.text)
        for at, (span, parts) in enumerate(changes):
            anchors = (
                anchor for anchor in self._headings.get(span.start, ()) if anchor in linked or anchor in edition.linked
            )
            changes[at] = span, [*(f'<a id="{anchor}"></a>' for anchor in anchors), *parts]
        return changes
