"""From a file's stored results to its translated bytes."""

from operator import itemgetter
from typing import cast

from inference import formats
from inference.core.errors import InputError
from inference.core.languages import all_languages
from inference.core.segment import Flag, Note
from inference.formats.document import ColumnSelection, Edition, Selection
from inference.jobs.paths import contained
from inference.jobs.translate.intake.reading import open_stored
from inference.jobs.translate.intake.recutting import CutDiffers, aligned, recut
from inference.jobs.translate.plan import TranslationPlan
from inference.jobs.translate.report import nothing_translated
from inference.store.job_database import JobDatabase
from inference.store.job_files import File, JobFiles
from inference.store.job_rows import JobRows


def adds_columns(file: File, plan: TranslationPlan) -> bool:
    return bool(file.columns) and not plan.settings["replace"]


def build(database: JobDatabase, number: int, edition: str, plan: TranslationPlan, *, was_just_cut: bool) -> str:
    """Bring an edition of a file up to date. Gives the reason if it cannot be made.

    A file that this run has cut needs no pass to see whether its segments are the stored ones.
    """
    files, rows = JobFiles(database), JobRows(database)
    file = files.files(number)[number]
    if (known := files.build_error(file, edition)) is not None:
        return known
    data, error = b"", ""
    notes: list[Note] = []
    remarks: dict[int, Flag] = {}
    try:
        for language in edition.split("+"):
            if failure := rows.common_failure(language, file.first, file.end):
                raise InputError(nothing_translated(failure))
        with contained():
            selection = open_stored(files, file, plan).select(file.columns)
            try:
                data, notes, remarks = _make(selection, rows, file, edition, plan, was_just_cut=was_just_cut)
            except CutDiffers:
                selection = open_stored(files, file, plan).select(file.columns)
                cut_anew = recut(database, file, selection, plan.targets)
                data, notes, remarks = _make(selection, rows, cut_anew, edition, plan, was_just_cut=True)
    except InputError as failure:
        error = failure.message
    with database.transaction() as connection:
        files.set_notes(
            connection, file.id, f"remarks {edition}", rows.set_remarks(connection, edition, file.id, remarks)
        )
        files.write(connection, file.id, edition, [data])
        files.set_notes(connection, file.id, "built", notes)
        files.set_built(connection, file, edition, error)
    return error


def _make(
    selection: Selection, rows: JobRows, file: File, edition: str, plan: TranslationPlan, *, was_just_cut: bool
) -> tuple[bytes, list[Note], dict[int, Flag]]:
    """The file, notes on it, and the format's remarks by segment."""
    how = None
    translations = {
        language: map(itemgetter(1), rows.translations(language, file.first, file.end))
        if was_just_cut
        else aligned(selection, rows, file, language)
        for language in edition.split("+")
    }
    made: tuple[bytes, list[Note]]
    if adds_columns(file, plan):
        made = cast(ColumnSelection, selection).add_neighbours(translations)
    else:
        bilingual = plan.settings["bilingual"] and formats.can_be_bilingual(file.name)
        how = Edition(all_languages()[edition], bilingual, rows.doubtful(edition, file.first, file.end))
        made = selection.rewrite(translations[edition], how), []
    # A format stops reading at its last segment. Reading on shows whether more are stored.
    for unread in translations.values():
        next(unread, None)
    return *made, {file.first + position: flag for position, flag in how.remarks.items()} if how else {}
