"""The process that converts a PDF: the file on standard input, and a line of JSON and the docx on standard output."""

import contextlib
import io
import json
import re
import sys
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import docx
import pdfplumber
import pypdfium2
from docx.shared import Pt
from pdfminer.pdfdocument import PDFEncryptionError

from inference.formats.convert.pdf import MAX_MEMORY_MB, MAX_PAGES
from inference.formats.convert.pdf_hidden import leave_out_hidden
from inference.formats.convert.pdf_page import Paragraph, Picture, Table, read_page
from inference.formats.package import xml_text

_MARGIN = 54
_DOTS_AN_INCH = 130
_MAX_DOTS = 3000
# A scanner's page may still carry a stamp or a page number as text.
_FEW_LETTERS = 40


class Refusal(Exception):
    pass


def convert(data: bytes) -> tuple[bytes, dict[str, list[int]]]:
    """The docx, and the numbers of the pages that are only a picture, and of those with hidden text."""
    document = docx.Document()
    pictures: list[int] = []
    hiding: list[int] = []
    letters = unknown = 0
    with pdfplumber.open(io.BytesIO(data), laparams={"all_texts": True}) as pdf:
        if not 0 < len(pdf.pages) <= MAX_PAGES:
            raise Refusal("large" if pdf.pages else "it has no pages")
        section = document.sections[0]
        width, height = (min(max(side, 300), 1580) for side in (pdf.pages[0].width, pdf.pages[0].height))
        section.page_width, section.page_height = Pt(width), Pt(height)
        section.left_margin = section.right_margin = section.top_margin = section.bottom_margin = Pt(_MARGIN)
        pages, drawings = [], pypdfium2.PdfDocument(data)
        for page in pdf.pages:
            if leave_out_hidden(page, drawings):
                hiding.append(page.page_number)
            page_letters = sum(character["text"].isalpha() for character in page.chars)
            letters, unknown = (
                letters + page_letters,
                unknown + sum(character["text"].startswith("(cid:") for character in page.chars),
            )
            if (
                page_letters < _FEW_LETTERS
                and sum(image["width"] * image["height"] for image in page.images) > page.width * page.height / 2
            ):
                pictures.append(page.page_number)
            pages.append((page, read_page(page)))
            page.close()
        if unknown > letters:
            raise Refusal("unreadable")
        if not letters or len(pictures) == len(pages):
            raise Refusal("scanned")
        usual = _usual_size(block for _, blocks in pages for block in blocks)
        for page, blocks in pages:
            _add_page(document, page, blocks, usual, (width - 2 * _MARGIN, height - 3 * _MARGIN))
    document.core_properties.author = document.core_properties.comments = ""
    output = io.BytesIO()
    document.save(output)
    return output.getvalue(), {"pictures": pictures, "hiding": hiding}


def _usual_size(blocks: Iterable[object]) -> float:
    sizes: Counter[float] = Counter()
    for block in blocks:
        if isinstance(block, Paragraph):
            sizes[block.size] += sum(len(run.text) for run in block.runs)
    return max(sizes, key=sizes.__getitem__, default=11)


def _add_page(
    document: Any, page: Any, blocks: Sequence[Paragraph | Table | Picture], usual: float, room: tuple[float, float]
) -> None:
    if page.page_number > 1:
        document.add_page_break()
    scale = min(_DOTS_AN_INCH / 72, _MAX_DOTS / max(page.width, page.height, 1))
    drawn = (
        page.to_image(72 * scale, antialias=True).original
        if any(isinstance(block, Picture) for block in blocks)
        else None
    )
    for block in blocks:
        if isinstance(block, Paragraph):
            is_heading = block.size >= 1.2 * usual and sum(len(run.text) for run in block.runs) < 200
            paragraph = (
                document.add_heading(level=1 if block.size >= 1.5 * usual else 2)
                if is_heading
                else document.add_paragraph()
            )
            for styled in block.runs:
                run = paragraph.add_run(xml_text(styled.text))
                run.bold, run.italic, run.font.size = (
                    styled.bold or None,
                    styled.italic or None,
                    Pt(min(max(block.size, 5), 96)),
                )
        elif isinstance(block, Table):
            table = document.add_table(0, len(block.rows[0]), style="Table Grid")
            for texts in block.rows:
                for cell, text in zip(table.add_row().cells, texts, strict=False):
                    cell.text = xml_text(text)
            document.add_paragraph()
        elif drawn:
            left, top, right, bottom = block.box
            image = io.BytesIO()
            drawn.crop([round(edge * scale) for edge in block.box]).convert("RGB").save(image, "JPEG", quality=88)
            document.add_picture(
                image, width=Pt((right - left) * min(1, room[0] / (right - left), room[1] / (bottom - top)))
            )


def _causes(error: BaseException | None) -> Iterable[BaseException]:
    while error:
        yield error
        error = error.__cause__ or error.__context__


def main() -> None:
    with contextlib.suppress(ImportError, ValueError, OSError):  # not every system has this limit
        import resource

        resource.setrlimit(resource.RLIMIT_DATA, (MAX_MEMORY_MB * 2**20,) * 2)
    document = b""
    outcome: dict[str, object]
    try:
        document, pages = convert(sys.stdin.buffer.read())
        outcome = {**pages}
    except Exception as error:
        named = {"large": MemoryError, "password": PDFEncryptionError}
        known = next((name for name, kind in named.items() for cause in _causes(error) if isinstance(cause, kind)), "")
        outcome = {"refusal": known or re.sub(r"\s+", " ", str(error))[:100] or type(error).__name__}
    sys.stdout.buffer.write(json.dumps(outcome).encode() + b"\n" + document)


if __name__ == "__main__":
    main()
