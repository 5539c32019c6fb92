"""Markdown. Only the text of paragraphs, headings and table cells changes; a translated paragraph is one line."""

import re
from typing import Any

from inference.core.errors import InputError
from inference.core.message import Message
from inference.formats.document import MAX_NESTING, too_deep
from inference.formats.inline import Token
from inference.formats.markup.html_text import HtmlReader
from inference.formats.markup.markdown_inline import parser, read_inline, write_inline
from inference.formats.spliced import LINE_END, Slot, SplicedText, lines_of
from inference.formats.strings.yaml import YamlFile

_FRONT_MATTER = re.compile(r"(---|\+\+\+)[ \t]*\r?\n(?=[\w#\"'\[])(.*?\n)(?:\1|\.\.\.)[ \t]*(?=\r?\n|\Z)", re.S)
_FRONT_TEXT = ("title", "subtitle", "description", "summary", "sidebar_label")
_CODE = Message("Code blocks are not translated.", "代码块未翻译。")
_SETTINGS = Message("Of the front matter, only titles and descriptions are translated.", "页首信息中只翻译标题和描述。")
_LOST = Message("This text could not be located, and is not translated.", "无法定位这段文字，未翻译。")


class MarkdownFile(SplicedText):
    def __init__(self, data: bytes, encoding: str = "") -> None:
        super().__init__(data, encoding)
        self._lines = list(lines_of(self.text))
        self._position = 0
        body = self.text
        if (front := _FRONT_MATTER.match(self.text)) and re.search("[:=]", front[2]):
            self._read_front_matter(front)
            body = "\n" * len(LINE_END.findall(front[0])) + self.text[front.end() :]
        try:
            blocks = parser().parse(body)
        except RecursionError as error:
            raise too_deep() from error
        for before, block in zip([None, *blocks], blocks, strict=False):
            if block.level >= MAX_NESTING:
                raise too_deep()
            if block.type == "inline" and block.content and before:
                self._add_text(block, before.tag)
            elif block.type == "html_block" and block.map:
                self._add_html(block)
            elif block.type in ("fence", "code_block") and block.map:
                self.skip(self._lines[block.map[0]][0], block.content, _CODE)

    def _read_front_matter(self, front: re.Match[str]) -> None:
        try:
            settings = YamlFile(front[2].encode()) if front[1] == "---" else None
        except InputError:
            settings = None
        values = settings.values if settings else []
        texts = [value for value in values if value.message is None and value.segments[0].place in _FRONT_TEXT]
        for value in texts:
            span = slice(front.start(2) + value.span.start, front.start(2) + value.span.stop)
            segment = value.segments[0]._replace(place=self.place_at(span.start))
            self.slots.append(Slot(segment, span, lambda new, _, spell=value.spell: [spell(new)]))  # type: ignore[misc]
        if not settings or settings.skipped or len(texts) < len(values):
            self.skip(0, front[2], _SETTINGS)

    def _locate(self, first_line: int, contents: list[str]) -> list[slice] | None:
        """The parser gives each line without the marks before it. The cells of a table share theirs."""
        spans = []
        for (start, line), content in zip(self._lines[first_line : first_line + len(contents)], contents, strict=False):
            content = content.strip(" \t")
            at = self.text.find(content, max(start, self._position), start + len(line))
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
        line_break = f"  {self.newline}{marks}" if holder == "p" else "<br>"
        tokens = list(read_inline(block.children))
        source = "".join(token for token in tokens if isinstance(token, str))

        def write(translated: list[Token]) -> list[str]:
            text = write_inline(translated, source + ("|" if in_table else ""))
            lines = LINE_END.split(text.replace("|", "\\|") if in_table else text)
            return [line_break.join(line.strip(" \t") for line in lines if line.strip())]

        self.add_paragraph(slice(spans[0].start, spans[-1].stop), tokens, write)

    def _add_html(self, block: Any) -> None:
        lines = self._lines[block.map[0] : block.map[1]]
        if any(line.lstrip().startswith(">") for _, line in lines[1:]):
            self.skip(lines[0][0], block.content, _LOST)  # the marks of a quotation run through it
        else:
            start, line = lines[0]
            HtmlReader(self).read(start + line.find("<"), lines[-1][0] + len(lines[-1][1]))
