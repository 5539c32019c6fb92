"""A PDF or a picture whose layout has been read: its paragraphs as segments, and the file with their translations."""

import io
from abc import abstractmethod
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import groupby

import pikepdf
from PIL import Image

from inference.core.message import Message, chinese
from inference.core.segment import Flag, Note, Segment
from inference.formats.document import Edition, WholeDocument, has_letters
from inference.formats.inline import Inline, Mark, Token
from inference.formats.pages import pictures
from inference.formats.pages.bookmarks import bookmarks_of
from inference.formats.pages.layout import Block, Box, Look, Run, unpacked
from inference.formats.pages.reading.blocks import joined
from inference.formats.pages.reading.lines import WIDE
from inference.formats.pages.reading.reading import NEEDS_OCR
from inference.formats.pages.rendering import rendered, shares_of_page
from inference.formats.pages.writing.fitting import SMALLEST, fitted
from inference.formats.pages.writing.pdf_pages import PdfWriter, SetBlock, patched
from inference.formats.pages.writing.words import Words

_LEFT = {
    "code": Message("Formulas and code are not translated.", "公式和代码未翻译。"),
    "hidden": Message("Text that is covered or invisible is left out.", "被遮盖或不可见的文字已略去。"),
    "annotation": Message("Comments and the values of fields are not translated.", "批注和表单域的值未翻译。"),
    "bent": Message("Text along a curve is not translated.", "沿曲线排列的文字未翻译。"),
    "pictures": Message(
        "Text in its pictures is translated only with --pictures.", "图片中的文字仅在使用 --pictures 时翻译。"
    ),
    "scan": NEEDS_OCR,
    "outlines": Message(
        "Text that is drawn as outlines is read only with the extra ocr.", "转为轮廓的文字需安装 ocr 才能读取。"
    ),
    "unread": Message("OCR could not read some of its text, which stays.", "部分文字 OCR 无法识别，已保留原样。"),
}
_NO_TEXT = Message("No text was found in it.", "其中没有找到文字。")
_DOUBTFUL = Flag.of(
    "reading", "OCR may have misread the source. Compare it with the page.", "OCR 可能识别有误，请对照原页。"
)
_RETOUCHED = Flag.of(
    "reading",
    "It lay on a pattern or a photo, which is painted over. Look at the page.",
    "原文位于图案或照片上，已涂抹覆盖，请查看效果。",
)
_SMALL = Flag.of(
    "overflow",
    "It fits only in type of under 60% of its size. Shorten it.",
    "字号缩小到原来的 60% 以下才放得下，请精简。",
)
_NO_ROOM = Flag.of(
    "overflow",
    "It does not fit at all, so the file has the source. Shorten it.",
    "完全放不下，文件中保留了原文，请精简。",
)
_SHOWN_DOTS = 1400


class _Paragraph:
    def __init__(self, blocks: Sequence[Block]) -> None:
        self.blocks, runs = blocks, list[Run]()
        for block in blocks:
            runs = joined(runs, list(block.runs))
        lengths: Counter[Look] = Counter()
        # A Chinese character says as much as four letters.
        for run in runs:
            lengths[run.look] += 0 if run.kept else len(run.text.strip()) + 3 * len(WIDE.findall(run.text))
        self._usual = lengths.most_common(1)[0][0]
        self.inline = Inline(self._tokens(runs))

    @property
    def doubt(self) -> Flag | None:
        if any(block.is_doubtful for block in self.blocks):
            return _DOUBTFUL
        return _RETOUCHED if any(block.is_retouched for block in self.blocks) else None

    def _like_usual(self, run: Run) -> Look:
        """A change of family is no emphasis, and what OCR sees of a colour is rough."""
        is_rough = (
            self.blocks[0].patch
            and sum(abs(a - b) for a, b in zip(run.look.colour, self._usual.colour, strict=True)) < 0.6
        )
        return self._usual if is_rough else run.look._replace(is_serif=self._usual.is_serif)

    def _tokens(self, runs: list[Run]) -> Iterator[Token]:
        for look, group in groupby(runs, self._like_usual):
            own = list(group)
            has_words = look != self._usual and any(not run.kept and any(map(str.isalnum, run.text)) for run in own)
            tokens = [Mark("atom", run, is_word=True, is_unique=True) if run.kept else run.text for run in own]
            is_spaced = has_words and tokens[0] == " "
            yield from (
                [*tokens[:is_spaced], Mark("start", look, look), *tokens[is_spaced:], Mark("end", look, look)]
                if has_words
                else tokens
            )

    def runs(self, translation: str) -> Iterator[Run]:
        looks = [self._usual]
        for token in self.inline.restore(translation):
            if isinstance(token, str):
                yield Run(token, looks[-1])
            elif token.kind == "atom":
                yield token.value
            else:
                looks = [*looks, token.value] if token.kind == "start" else looks[:-1] or [self._usual]


class PagedDocument(WholeDocument):
    def __init__(self, data: bytes) -> None:
        self._original, self._layout = unpacked(data)
        pages = self._layout.pages
        self.skipped = [
            Note(f"page {page.number + 1}", text[:200], _LEFT[kind]) for page in pages for kind, text in page.left
        ]
        if not self._layout.paragraphs and not self.skipped:
            self.skipped.append(Note("", "", _NO_TEXT))
        self.page_count = len(pages)

    @cached_property
    def _paragraphs(self) -> list[_Paragraph]:
        return [
            _Paragraph([self._layout.pages[page].blocks[at] for page, at in places])
            for places in self._layout.paragraphs
        ]

    @cached_property
    def segments(self) -> list[Segment]:
        return [
            *(
                Segment(
                    f"page {page + 1}, paragraph {at + 1}",
                    paragraph.inline.text,
                    paragraph.doubt,
                )
                for paragraph, ((page, at), *_) in zip(self._paragraphs, self._layout.paragraphs, strict=True)
            ),
            *(
                Segment(f"bookmark {at + 1}", title)
                for at, title in enumerate(self._layout.bookmarks)
                if has_letters(title)
            ),
        ]

    def _set(self, translations: Mapping[int, str], edition: Edition) -> dict[int, list[SetBlock]]:
        """By page. A paragraph that has not changed stays as it is drawn."""
        by_page: dict[int, list[SetBlock]] = defaultdict(list)
        for position, translation in translations.items():
            paragraph = self._paragraphs[position]
            if translation == paragraph.inline.text:
                continue
            words = Words(list(paragraph.runs(translation)), edition.language)
            setting = fitted(words.all, paragraph.blocks, edition.language.script)
            if words.missing:
                # Without an emoji a text can still be read.
                setting = None if has_letters("".join(words.missing)) else setting
                edition.remarks[position] = _no_glyph("".join(dict.fromkeys(words.missing)), is_drawn=bool(setting))
            elif not setting or setting.scale < SMALLEST:
                edition.remarks[position] = _SMALL if setting else _NO_ROOM
            for block, lines in zip(paragraph.blocks, setting.lines if setting else (), strict=False):
                by_page[block.page].append((block, lines))
        return by_page

    def positions_on(self, page: int) -> list[int]:
        return [at for at, places in enumerate(self._layout.paragraphs) if any(place[0] == page for place in places)]

    def page_of(self, position: int) -> int:
        paragraphs = self._layout.paragraphs
        return paragraphs[position][0][0] if position < len(paragraphs) else 0

    def outlines(self, page: int) -> list[tuple[int, Box]]:
        """Each block's segment, and where it lies on the page, from 0 to 1."""
        blocks = [
            (at, block) for at in self.positions_on(page) for block in self._paragraphs[at].blocks if block.page == page
        ]
        shares = self._shares(page, [block.box.corners(block.angle) for _, block in blocks])
        return [(at, box) for (at, _), box in zip(blocks, shares, strict=True)]

    def shown(self, page: int, translations: Mapping[int, str], edition: Edition) -> bytes:
        """One page as a picture, with the translations of some segments."""
        picture = self._drawn(page, self._set(translations, edition)[page], edition)
        picture.thumbnail((_SHOWN_DOTS, _SHOWN_DOTS))
        picture.save(output := io.BytesIO(), "PNG", compress_level=1)
        return output.getvalue()

    @abstractmethod
    def _shares(self, page: int, outlines: list[list[tuple[float, float]]]) -> list[Box]: ...

    @abstractmethod
    def _drawn(self, page: int, set_blocks: Sequence[SetBlock], edition: Edition) -> Image.Image: ...


def _no_glyph(letters: str, *, is_drawn: bool) -> Flag:
    outcome = (
        Message("The file lacks it.", "文件中缺少它。")
        if is_drawn
        else Message("The file has the source.", "文件中保留了原文。")
    )
    return Flag.of(
        "glyph",
        f"No font has {letters[:10]}. Install a TrueType font that does, such as Noto's. {outcome}",
        f"没有字体包含“{letters[:10]}”，请安装包含它的 TrueType 字体（如 Noto）。{chinese(outcome)}",
    )


class PdfDocument(PagedDocument):
    def rewrite(self, translations: Iterable[str], edition: Edition) -> bytes:
        texts, count = list(translations), len(self._paragraphs)
        by_page = self._set(dict(enumerate(texts[:count])), edition)
        with pikepdf.open(io.BytesIO(self._original)) as pdf:
            writer = PdfWriter(pdf, edition.language)
            writer.keep_moved(pair for pairs in by_page.values() for pair in pairs)
            for page in self._layout.pages:
                writer.write(page, by_page.pop(page.number, []), is_bilingual=edition.bilingual)
            titled = (
                one for one, title in zip(bookmarks_of(pdf), self._layout.bookmarks, strict=True) if has_letters(title)
            )
            for bookmark, text in zip(list(titled), texts[count:], strict=True):
                bookmark.Title = text
            pdf.Root.Lang = edition.language.code
            return writer.finished()

    def _shares(self, page: int, outlines: list[list[tuple[float, float]]]) -> list[Box]:
        return shares_of_page(self._original, page, outlines)

    def _drawn(self, page: int, set_blocks: Sequence[SetBlock], edition: Edition) -> Image.Image:
        if not set_blocks:
            return rendered(self._original, page, _SHOWN_DOTS)
        with pikepdf.open(io.BytesIO(self._original)) as pdf:
            writer = PdfWriter(pdf, edition.language)
            writer.keep_moved(set_blocks)
            writer.write(self._layout.pages[page], set_blocks)
            return rendered(writer.finished(), page, _SHOWN_DOTS)


class Picture(PagedDocument):
    def rewrite(self, translations: Iterable[str], edition: Edition) -> bytes:
        set_blocks = self._set(dict(enumerate(translations)), edition)[0]
        return (
            pictures.saved_like(self._drawn(0, set_blocks, edition), self._original) if set_blocks else self._original
        )

    def _shares(self, page: int, outlines: list[list[tuple[float, float]]]) -> list[Box]:
        width, height = pictures.upright(self._original).size
        return [Box.around([(x / width, 1 - y / height) for x, y in points]) for points in outlines]

    def _drawn(self, page: int, set_blocks: Sequence[SetBlock], edition: Edition) -> Image.Image:
        picture = patched(pictures.upright(self._original), (block for block, _ in set_blocks))
        with pikepdf.new() as pdf:
            writer = PdfWriter(pdf, edition.language)
            writer.write_alone(set_blocks, picture.size)
            text = rendered(writer.finished(), 0, max(picture.size), is_transparent=True).crop((0, 0, *picture.size))
        if picture.mode == "RGBA":
            picture.alpha_composite(text)
        else:
            picture.paste(text, mask=text)
        return picture
