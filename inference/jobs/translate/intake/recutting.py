"""A file that this release cuts into other segments than those that its job has stored."""

from collections import deque
from collections.abc import Iterator, Sequence
from itertools import zip_longest

from inference.core.message import Message
from inference.core.segment import Flag
from inference.formats.document import Selection
from inference.store.job.database import JobDatabase
from inference.store.job.files import File, JobFiles
from inference.store.job.rows import JobRows

_RECUT = Flag(
    "recut",
    Message(
        "Duiyi now divides this file differently, so this text has no translation yet. Retry the flagged rows.",
        "对译现在对这个文件的分段方式不同，这段文字还没有译文。请重译待检查的行。",
    ),
)


class CutDiffers(Exception):
    """A file's segments are not the stored ones."""


def aligned(selection: Selection, rows: JobRows, file: File, language: str) -> Iterator[str]:
    """The stored translation of each segment. It raises `CutDiffers` where they do not line up."""
    for segment, stored in zip_longest(selection.segments, rows.translations(language, file.first, file.end)):
        if segment is None or stored is None or stored[0] != segment.text:
            raise CutDiffers
        yield stored[1]


def is_cut_as_stored(selection: Selection, rows: JobRows, file: File) -> bool:
    try:
        deque(aligned(selection, rows, file, ""), maxlen=0)
    except CutDiffers:
        return False
    return True


def recut(database: JobDatabase, file: File, selection: Selection, languages: Sequence[str]) -> File:
    """Store the file's segments as they are now. Results follow their text, and a new text is flagged."""
    files, rows = JobFiles(database), JobRows(database)
    with database.transaction() as connection:
        first, end, characters = rows.add(connection, file.id, selection.segments)
        rows.move_results(connection, range(file.first, file.end), range(first, end), languages, _RECUT)
        file = file._replace(first=first, end=end, characters=characters)
        files.set_read(connection, file)
    return file
