"""Reading a PDF or a picture. It is done in processes of their own, because a small file can unpack without end."""

import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from pydantic import TypeAdapter

from inference.core.cores import cpu_threads
from inference.core.errors import InputError
from inference.core.message import Message
from inference.core.settings import Settings
from inference.engines import ocr
from inference.formats.convert.pdf import MAX_MEMORY_MB, MAX_PAGES
from inference.formats.package import damaged, has_password
from inference.formats.pages.layout import Layout, Page, packed
from inference.formats.pages.pictures import checked
from inference.formats.pages.reading.blocks import paragraphs_of

_MOST_PROCESSES = 4
NEEDS_OCR = Message(
    "Reading text in pictures needs OCR. Install it with ./launch.sh setup ocr, or pip install 'duiyi[ocr]'.",
    "其中的文字是图片，需要 OCR 才能读取。请运行 ./launch.sh setup ocr 或 pip install 'duiyi[ocr]'。",
)
_REFUSALS = {
    "password": has_password().message,
    "packed": Message(
        f"A page of this file is damaged, or is over the limit of {MAX_MEMORY_MB:,} MB unpacked.",
        f"这个文件中有一页已损坏，或解压后超过了 {MAX_MEMORY_MB:,} MB 的上限。",
    ),
    "large": Message(
        f"This file is over the limit of {MAX_PAGES:,} pages, {MAX_MEMORY_MB:,} MB unpacked or two minutes a "
        "page. Split it.",
        f"这个文件超过了 {MAX_PAGES:,} 页、解压后 {MAX_MEMORY_MB:,} MB 或每页两分钟的上限，请拆分。",
    ),
}


def read_pages(extension: str, data: bytes, *, reads_pictures: bool = False, most_pages: int = MAX_PAGES) -> bytes:
    """The file together with its layout."""
    cores = cpu_threads(Settings())
    if extension != ".pdf":
        checked(data)
    elif b"%PDF-" not in data[:1024]:
        raise damaged("it is not a PDF")
    if (extension != ".pdf" or reads_pictures) and not ocr.is_installed():
        raise InputError(NEEDS_OCR)
    # Only a hint, since the file is not opened here.
    is_short = extension != ".pdf" or (b"/ObjStm" not in data and data.count(b"/Page") < 5) or len(data) > 2**26
    step = 1 if is_short else min(cores, _MOST_PROCESSES)
    asked = {
        "kind": extension,
        "step": step,
        "threads": max(cores // step, 1),
        "reads_pictures": reads_pictures,
        "most_pages": most_pages,
    }
    with ThreadPoolExecutor(step) as threads:
        shares = list(threads.map(lambda first: _read_share(data, asked | {"first": first}), range(step)))
    as_page = TypeAdapter(Page).validate_json
    pages = sorted((as_page(line) for lines in shares for line in lines[1:]), key=lambda page: page.number)
    unread = [kind for page in pages for kind, _ in page.left if kind in ("scan", "outlines")]
    has_nothing_else = unread.count("scan") == len(pages) or not any(page.blocks for page in pages)
    if unread and has_nothing_else and len(pages) < most_pages:
        raise InputError(NEEDS_OCR)
    return packed(data, Layout(pages, paragraphs_of(pages), json.loads(shares[0][0])))


def _read_share(data: bytes, asked: dict[str, object]) -> list[bytes]:
    command = [sys.executable, "-m", "inference.formats.pages.reading.process", json.dumps(asked)]
    # Each thread of these libraries would count towards the limit of memory.
    environment = os.environ | dict.fromkeys(("OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"), "1")
    done = subprocess.run(command, input=data, capture_output=True, cwd=Path(__file__).parents[4], env=environment)
    if done.returncode == 0:
        return done.stdout.splitlines()
    _, is_refused, cause = done.stderr.decode("utf-8", "replace").strip().rpartition("refused: ")
    cause = cause if is_refused else "large" if done.returncode in (-14, -6) else "it cannot be read"
    raise InputError(_REFUSALS[cause]) if cause in _REFUSALS else damaged(cause)
