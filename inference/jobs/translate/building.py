"""From a file's stored results to its translated bytes."""

import threading
from dataclasses import replace
from operator import itemgetter
from pathlib import Path
from typing import cast

from cachetools import LRUCache, cached

from inference import formats
from inference.core.errors import InputError
from inference.core.languages import all_languages
from inference.core.segment import Flag, Note
from inference.formats.document import ColumnSelection, Edition
from inference.formats.markup.anchors import linked_anchors
from inference.formats.outline import Keyed
from inference.formats.tables.document import TableDocument
from inference.jobs.paths import contained
from inference.jobs.translate.intake.existing import KeyedUpdate, TableUpdate, filled_table, reopened
from inference.jobs.translate.intake.reading import open_stored
from inference.jobs.translate.intake.recutting import CutDiffers, aligned, recut
from inference.jobs.translate.plan import TranslationPlan
from inference.jobs.translate.report import nothing_translated
from inference.store.job.database import JobDatabase
from inference.store.job.files import EARLIER, ORIGINAL, File, JobFiles
from inference.store.job.rows import JobRows

_MARKDOWN = (".md", ".markdown")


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
            try:
                data, notes, remarks = _make(database, file, edition, plan, was_just_cut=was_just_cut)
            except CutDiffers:
                cut_anew = recut(database, file, open_stored(files, file, plan).select(file.columns), plan.targets)
                data, notes, remarks = _make(database, cut_anew, edition, plan, was_just_cut=True)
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
    database: JobDatabase, file: File, edition: str, plan: TranslationPlan, *, was_just_cut: bool
) -> tuple[bytes, list[Note], dict[int, Flag]]:
    """The file, notes on it, and the format's remarks by segment."""
    files, rows, languages = JobFiles(database), JobRows(database), all_languages()
    source = open_stored(files, file, plan)
    selection = source.select(file.columns)
    translations = {
        language: map(itemgetter(1), rows.translations(language, file.first, file.end))
        if was_just_cut
        else aligned(selection, rows, file, language)
        for language in edition.split("+")
    }
    first = languages[edition.partition("+")[0]]
    how = Edition(first, plan.settings["bilingual"] and formats.can_be_bilingual(file.name))
    earlier = files.read(file.id, EARLIER + edition) if plan.is_update else b""
    old, notes = reopened(file.name, earlier, plan, first) if earlier.strip() else None, list[Note]()
    if adds_columns(file, plan) and plan.is_update and isinstance(source, TableDocument):
        texts = {
            languages[code]: TableUpdate(source, file.columns, languages[code], old).texts(own)
            for code, own in translations.items()
        }
        data = filled_table(source, file.name, plan, file.columns, texts)
    elif adds_columns(file, plan):
        data, notes = cast(ColumnSelection, selection).add_neighbours(translations)
    else:
        linked = _linked_anchors(database.path, database) if formats.extension_of(file.name) in _MARKDOWN else ()
        how = replace(how, doubtful=rows.doubtful(edition, file.first, file.end), linked=linked)
        if isinstance(old, Keyed) and isinstance(source, Keyed):
            data = KeyedUpdate(old, first).write(selection, file.name, list(translations[edition]), how)
        else:
            data = selection.rewrite(translations[edition], how)
    # A format stops reading at its last segment. Reading on shows whether more are stored.
    for unread in translations.values():
        next(unread, None)
    return data, notes, {file.first + position: flag for position, flag in how.remarks.items()}


@cached(LRUCache(4), key=lambda path, _: path, lock=threading.Lock())
def _linked_anchors(path: Path, database: JobDatabase) -> set[str]:
    """Those that any of a job's pages links to."""
    files = JobFiles(database)
    pages = (
        file for file in files.files().values() if formats.extension_of(file.name) in _MARKDOWN and file.state == "read"
    )
    return {
        anchor for page in pages for anchor in linked_anchors(files.read(page.id, ORIGINAL).decode("utf-8", "replace"))
    }
