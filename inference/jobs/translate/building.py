"""From a file's stored results to its translated bytes."""

from collections.abc import Iterator
from itertools import zip_longest
from typing import cast

from inference import formats
from inference.core.errors import InputError
from inference.core.languages import all_languages
from inference.core.segment import Note
from inference.formats.document import ColumnSelection, Edition, Selection
from inference.jobs.translate.plan import Plan
from inference.jobs.translate.reading import contained, open_stored
from inference.jobs.translate.report import nothing_translated
from inference.store.job_database import JobDatabase
from inference.store.job_files import File, JobFiles
from inference.store.job_rows import JobRows


def adds_columns(file: File, plan: Plan) -> bool:
    return bool(file.columns) and not plan.settings["replace"]


def build(database: JobDatabase, number: int, edition: str, plan: Plan) -> str:
    """Bring an edition of a file up to date. Gives the reason if it cannot be made."""
    files, rows = JobFiles(database), JobRows(database)
    file = files.files(number)[number]
    if (known := files.build_error(file, edition)) is not None:
        return known
    data, error = b"", ""
    notes: list[Note] = []
    try:
        for language in edition.split("+"):
            if failure := rows.common_failure(language, file.first, file.end):
                raise InputError(nothing_translated(failure))
        with contained():
            data, notes = _make(open_stored(files, file, plan).select(file.columns), rows, file, edition, plan)
    except InputError as failure:
        error = failure.message
    with database.transaction() as connection:
        files.write(connection, file.id, edition, [data])
        files.set_notes(connection, file.id, "built", notes)
        files.set_built(connection, file, edition, error)
    return error


def _make(selection: Selection, rows: JobRows, file: File, edition: str, plan: Plan) -> tuple[bytes, list[Note]]:
    translations = {language: _aligned(selection, rows, file, language) for language in edition.split("+")}
    if adds_columns(file, plan):
        return cast(ColumnSelection, selection).add_neighbours(translations)
    bilingual = plan.settings["bilingual"] and formats.can_be_bilingual(file.name)
    how = Edition(all_languages()[edition], bilingual, rows.doubtful(edition, file.first, file.end))
    return selection.rewrite(translations[edition], how), []


def _aligned(selection: Selection, rows: JobRows, file: File, language: str) -> Iterator[str]:
    """One translation for each segment. A later release may cut a stored file differently: then the text decides."""
    by_text: dict[str, str] | None = None
    for segment, stored in zip_longest(selection.segments, rows.translations(language, file.first, file.end)):
        if segment is None:
            return
        if by_text is None and stored and stored[0] == segment.text:
            yield stored[1]
            continue
        by_text = dict(rows.translations(language, file.first, file.end)) if by_text is None else by_text
        yield by_text.get(segment.text, segment.text)
