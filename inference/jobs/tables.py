"""Storing a table for a job that gives it back with more columns."""

from sqlite3 import Connection

from inference.core.segment import Note
from inference.core.settings import Settings
from inference.formats import converted_name, encoding_doubts, to_readable
from inference.formats.tables.contents import read_sheets
from inference.jobs.paths import contained, naming
from inference.jobs.uploads import Upload, have_same_bytes
from inference.store.job.files import ORIGINAL, JobFiles


def receive_table(
    connection: Connection, files: JobFiles, upload: Upload, settings: Settings, encoding: str
) -> tuple[int, list[Note]]:
    """Its number, and the notes on reading it. An xls file is stored as the xlsx that it comes back as."""
    name = upload.path.name
    with naming(name):
        data = upload.read(settings)
    with naming(name), contained():
        data, notes = to_readable(name, data)
        notes += encoding_doubts(name, data, encoding)
    return files.add_single_file(connection, upload.path.absolute(), converted_name(name), [data]), notes


def holds_table(files: JobFiles, number: int, upload: Upload, settings: Settings) -> bool:
    """Whether a stored table has the contents of an upload."""
    name = upload.path.name
    with naming(name), contained():
        if converted_name(name) == name:
            return have_same_bytes(files.chunks(number, ORIGINAL), upload.parts(settings))
        # A conversion does not give the same bytes twice, so the cells are compared.
        return read_sheets(converted_name(name), files.read(number, ORIGINAL)) == read_sheets(
            name, upload.read(settings)
        )
