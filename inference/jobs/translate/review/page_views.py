"""A page of a PDF or a picture beside its translation, for a person who reviews it."""

import threading
import zlib
from typing import TYPE_CHECKING, NamedTuple, cast

from cachetools import TTLCache, cached

from inference import formats
from inference.core.errors import NotFound
from inference.core.languages import all_languages
from inference.formats.document import Edition
from inference.formats.pages.layout import Box
from inference.jobs.paths import contained
from inference.jobs.translate.data import TranslationData
from inference.jobs.translate.intake.reading import open_stored
from inference.store.job.files import File
from inference.store.job.rows import ReviewRow

if TYPE_CHECKING:
    from inference.formats.pages.document import PagedDocument


class PageView(NamedTuple):
    file: int
    language: str
    # From 1.
    number: int
    page_count: int
    # Each block's row, and where it lies on the page, from 0 to 1.
    blocks: list[tuple[ReviewRow, Box]]
    # It changes with the page's translations.
    version: int


@cached(TTLCache(2, 120), key=lambda data, file: (data.database.path, file.id), lock=threading.Lock())
def _opened(data: TranslationData, file: File) -> "PagedDocument":
    return cast("PagedDocument", open_stored(data.files, file, data.plan))


def _file_named(data: TranslationData, number: int) -> File | None:
    """With no number, the job's only file that has text."""
    files = [file for file in data.files.files(number or None).values() if file.end > file.first]
    return (
        files[0] if len(files) == 1 and formats.is_paged(files[0].name, keeps_layout=data.plan.keeps_layout) else None
    )


def _rows(data: TranslationData, file: File, language: str, page: int) -> dict[int, ReviewRow]:
    keys = ((file.first + position, language) for position in _opened(data, file).positions_on(page))
    return {row.segment - file.first: row for row in data.review.named(keys)}


def view_of(data: TranslationData, file_id: int, language: str, number: int, row: ReviewRow | None) -> PageView | None:
    """With no number, it is the page of `row`."""
    if not (file := _file_named(data, file_id or (row.file if row else 0))):
        return None
    document, language = _opened(data, file), language or (row.language if row else data.plan.targets[0])
    page = min(number, document.page_count) - 1 if number else document.page_of(row.segment - file.first) if row else 0
    rows = _rows(data, file, language, page)
    with contained():
        blocks = [(rows[position], box) for position, box in document.outlines(page) if position in rows]
    version = zlib.crc32(ascii([row.translation for row in rows.values()]).encode())
    return PageView(file.id, language, page + 1, document.page_count, blocks, version)


def picture_of(data: TranslationData, file_id: int, language: str, number: int) -> bytes:
    """With no language, it is the source."""
    file = _file_named(data, file_id)
    if not file or not 0 < number <= _opened(data, file).page_count or language not in ("", *data.plan.targets):
        raise NotFound("There is no such page.", "没有这一页。")
    translations = {position: row.translation for position, row in _rows(data, file, language, number - 1).items()}
    with contained():
        return _opened(data, file).shown(number - 1, translations, Edition(all_languages()[language or "en"]))
