"""From a stored file to its stored segments."""

from itertools import islice

from inference import formats
from inference.core.errors import InputError
from inference.core.message import Message
from inference.core.segment import Note
from inference.formats.document import Document
from inference.formats.tables.document import TableDocument
from inference.formats.tables.headers import fold
from inference.formats.tables.prose import matching
from inference.jobs.paths import contained
from inference.jobs.translate.plan import TranslationPlan
from inference.store.job.database import JobDatabase
from inference.store.job.files import CONVERTED, ORIGINAL, File, JobFiles
from inference.store.job.rows import JobRows

_MAX_NOTES = 1000
_ONE_LANGUAGE = Message(
    "Only documents, xlsx workbooks and subtitles can be bilingual.", "只有文档、xlsx 工作簿和字幕可以输出双语。"
)


def _opened(name: str, data: bytes, plan: TranslationPlan) -> Document:
    return formats.open_readable(
        plan.output_name(name),
        data,
        plan.settings["encoding"],
        plan.header_row,
        targets=plan.languages,
        skipped_columns=plan.skipped_columns,
    )


def open_stored(files: JobFiles, file: File, plan: TranslationPlan) -> Document:
    return _opened(file.name, files.read(file.id, CONVERTED if formats.needs_converting(file.name) else ORIGINAL), plan)


def _own_columns(document: Document, plan: TranslationPlan, *, is_alone: bool) -> list[str]:
    """The columns to translate in one file. Of several tables, each gets those of the columns that it has."""
    if document.columns is None:
        return []
    names = {fold(name) for name in document.columns}
    skipped = {fold(name) for name in matching(plan.skipped_columns, document.columns, must_exist=is_alone)}
    # An update's own columns are no sources, whatever a * would say.
    own = {f"{name}_{fold(code)}" for name in names for code in plan.targets} - set(map(fold, plan.columns))
    wanted = [name for name in matching(plan.columns, document.columns) if fold(name) not in skipped | own]
    if plan.columns and not wanted:
        raise InputError("Every chosen column is skipped too.", "所选的列都被跳过了。")
    if plan.is_update and not wanted and not plan.settings["replace"]:
        wanted = [
            name
            for name in document.columns
            if fold(name) not in skipped and fold(f"{name}_{plan.targets[0]}") in names
        ]
    return wanted if is_alone else [name for name in wanted if fold(name) in names] or wanted


def store_segments(database: JobDatabase, file: File, plan: TranslationPlan, *, is_alone: bool) -> File:
    files, rows = JobFiles(database), JobRows(database)
    try:
        with contained():
            data, notes = formats.to_readable(
                file.name,
                files.read(file.id, ORIGINAL),
                keeps_layout=plan.keeps_layout,
                reads_pictures=plan.reads_pictures,
            )
            document = _opened(file.name, data, plan)
            notes += formats.encoding_doubts(file.name, data, plan.settings["encoding"])
            columns = _own_columns(document, plan, is_alone=is_alone)
            selection = document.select(columns)
            if plan.settings["bilingual"] and not columns and not formats.can_be_bilingual(file.name):
                notes.append(Note("", "", _ONE_LANGUAGE))
            if isinstance(document, TableDocument) and not columns and document.table.is_plain_text:
                choice = document.choice()
                notes += [*([Note("columns", "", choice.summary)] if choice.summary else []), *choice.notes()]
            skipped = iter(selection.skipped)
            listed = list(islice(skipped, _MAX_NOTES))
            if more := sum(1 for _ in skipped):
                notes.append(
                    Note(
                        "",
                        "",
                        Message(
                            f"{more:,} more skipped texts are not listed.", f"另有 {more:,} 处未翻译的文字未列出。"
                        ),
                    )
                )
        with database.transaction() as connection, contained():
            if formats.needs_converting(file.name):
                files.write(connection, file.id, CONVERTED, [data])
            del data
            first, end, characters = rows.add(connection, file.id, selection.segments)
            # Text outside the chosen columns was never asked for, so it is noted but not counted.
            count = 0 if columns else len(listed) + more
            file = file._replace(
                state="read", columns=columns, first=first, end=end, characters=characters, skipped=count
            )
            files.set_notes(connection, file.id, "read", [*notes, *listed])
            files.set_read(connection, file)
    except InputError as error:
        file = file._replace(state="failed", error=error.message)
        with database.transaction() as connection:
            files.set_read(connection, file)
    return file
