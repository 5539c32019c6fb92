"""A PDF as docx. The reading is done in a process of its own, because a small PDF can unpack without end."""

import json
import subprocess
import sys
from pathlib import Path

from inference.core.errors import InputError
from inference.core.message import Message
from inference.core.segment import Note
from inference.formats.package import damaged, has_password

MAX_PAGES = 2000
MAX_MEMORY_MB = 1500
_MAX_SECONDS = 900

_CONVERTED = Message(
    "Converted from PDF: text, emphasis, ruled tables and pictures follow in reading order. "
    "The page layout is not kept.",
    "已从 PDF 转换：文字、强调、带框线的表格和图片按阅读顺序排列，原页面版式未保留。",
)
_PICTURE = Message("This page is a picture, so any text on it is not translated.", "这一页是图片，其中的文字未翻译。")
_HIDDEN = Message("Text that is covered or invisible is left out.", "被遮盖或不可见的文字已略去。")
_REFUSALS = {
    "password": has_password().message,
    "scanned": Message(
        "This PDF is scanned: its pages are pictures, with no text to read. Run it through OCR first.",
        "这是扫描版 PDF：页面是图片，没有可读取的文字。请先进行 OCR 识别。",
    ),
    "unreadable": Message(
        "This PDF's fonts do not say which letters they draw. Run it through OCR first.",
        "这个 PDF 的字体没有字符对照表，无法读取文字。请先进行 OCR 识别。",
    ),
    "large": Message(
        f"This PDF is over the limit of {MAX_PAGES:,} pages, {MAX_MEMORY_MB:,} MB unpacked or {_MAX_SECONDS // 60} "
        "minutes of reading. Split it.",
        f"这个 PDF 超过了 {MAX_PAGES:,} 页、解压后 {MAX_MEMORY_MB:,} MB "
        f"或读取 {_MAX_SECONDS // 60} 分钟的上限，请拆分。",
    ),
}


def pdf_to_docx(data: bytes) -> tuple[bytes, list[Note]]:
    if b"%PDF-" not in data[:1024]:
        raise damaged("it is not a PDF")
    command = [sys.executable, "-m", "inference.formats.convert.pdf_process"]
    try:
        done = subprocess.run(
            command, input=data, capture_output=True, timeout=_MAX_SECONDS, cwd=Path(__file__).parents[3]
        )
    except subprocess.TimeoutExpired as error:
        raise InputError(_REFUSALS["large"]) from error
    first_line, _, document = done.stdout.partition(b"\n")
    outcome = json.loads(first_line) if done.returncode == 0 else {"refusal": "it cannot be read"}
    if refusal := outcome.get("refusal"):
        raise InputError(_REFUSALS[refusal]) if refusal in _REFUSALS else damaged(refusal)
    return document, [
        Note("document", "", _CONVERTED),
        *(Note(f"page {page}", "", _PICTURE) for page in outcome["pictures"]),
        *(Note(f"page {page}", "", _HIDDEN) for page in outcome["hiding"]),
    ]
