"""Before an update is translated: which segments are new, which have changed, and which are kept."""

import zipfile
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from inference import formats
from inference.core.errors import InputError
from inference.core.languages import Language, all_languages
from inference.core.message import Message, prefixed
from inference.core.segment import UNTRANSLATED, Flag, Note, Segment, risk_of
from inference.core.tags import TAG, has_tags
from inference.formats.document import Document
from inference.formats.outline import Keyed
from inference.formats.package import ZIP_ERRORS, damaged
from inference.formats.tables.document import TableDocument
from inference.jobs.paths import check_size, contained, naming, read_file
from inference.jobs.translate.data import TranslationData
from inference.jobs.translate.intake.existing import Existing, KeyedUpdate, TableUpdate, reopened
from inference.jobs.translate.intake.reading import open_stored
from inference.jobs.translate.updating.memory import Memory, memory_of
from inference.jobs.translate.updating.paragraphs import followed
from inference.store.job.files import EARLIER, File, Output
from inference.store.job.rows import KEPT, StoredResult
from inference.store.job.updates import Update, Updates

_TABLES = (".csv", ".tsv", ".xlsx", ".xls")
_FORGOTTEN = Message(
    "The job that made the earlier translation is no longer stored, so its paragraphs cannot be matched with their "
    "sources. All are translated again.",
    "生成旧译文的任务已不存在，无法把其中的段落与原文对应起来，已全部重新翻译。",
)
_ADDED = Message(
    "This was added to the earlier translation, and has no source. It is not carried over.",
    "这是旧译文中另加的内容，没有对应的原文，未带入。",
)
_FORMATS = Flag.of(
    "formatting", "A person's edit is carried over without its formatting.", "已带入人工修改，但未保留其格式。"
)


def sort_out(job: TranslationData, file: File, output: Output) -> None:
    """Store the results that are kept. It is done once for each file and language."""
    updates = Updates(job.database)
    for language in (all_languages()[code] for code in output.edition.split("+")):
        if file.end == file.first or updates.has(language.code, file.first):
            continue
        # Nobody edits a translated page but in its job, and reading it again would not give its paragraphs exactly.
        is_paged = formats.is_paged(file.name, keeps_layout=job.plan.keeps_layout)
        data = (
            b"" if is_paged else job.files.read(file.id, EARLIER + output.edition) or _earlier_output(job, file, output)
        )
        with naming(file.name), contained():
            source = open_stored(job.files, file, job.plan)
            segments = list(source.select(file.columns).segments)
            memory = memory_of(job, file, language.code, segments)
            existing, notes = _existing(
                job, file, source, segments, _opened(job, file, data, language), memory, language
            )
        decided = [
            _decide(number, *found, memory)
            for number, found in enumerate(zip(segments, existing, strict=True), file.first)
        ]
        counts = Counter(update.state for update, _ in decided)
        summary = Message(
            f"New: {counts['new']:,}. Changed: {counts['changed']:,}. Kept: {counts['kept']:,}.",
            f"新增 {counts['new']:,} 条，变更 {counts['changed']:,} 条，保留 {counts['kept']:,} 条。",
        )
        job.rows.save(language.code, [result for _, result in decided if result], [file.id])
        with job.database.transaction() as connection:
            job.files.write(connection, file.id, EARLIER + output.edition, [data])
            job.files.set_notes(
                connection, file.id, f"update {language.code}", [Note("update", language.code, summary), *notes]
            )
            updates.add(connection, language.code, [update for update, _ in decided])


def _earlier_output(job: TranslationData, file: File, output: Output) -> bytes:
    """What a command would write over."""
    kind, limit = job.files.inputs()[file.input].kind, job.settings.max_file_mb
    name = formats.converted_name(file.name)
    path = output.path / name if kind == "folder" else output.path
    if not job.plan.delivers or not path.is_file():
        return b""
    with naming(path.name):
        if kind != "zip":
            return read_file(path, limit)
        try:
            with zipfile.ZipFile(path) as archive:
                check_size(archive.getinfo(name).file_size, limit)
                return archive.read(name)
        except KeyError:
            return b""
        except ZIP_ERRORS as error:
            raise damaged(error) from error


def _opened(job: TranslationData, file: File, data: bytes, language: Language) -> Document | None:
    try:
        return reopened(file.name, data, job.plan, language) if data.strip() else None
    except InputError as error:
        raise InputError(prefixed(Message("The earlier translation", "旧译文"), error.message)) from error


def _existing(
    job: TranslationData,
    file: File,
    source: Document,
    segments: Sequence[Segment],
    old: Document | None,
    memory: Memory | None,
    language: Language,
) -> tuple[Sequence[Existing | None], list[Note]]:
    if file.columns and not job.settings.replace:
        if Path(file.name).suffix.lower() not in _TABLES or not isinstance(source, TableDocument):
            raise InputError(
                "Columns can be updated in csv, tsv and xlsx files.", "只能更新 csv、tsv 和 xlsx 文件中的列。"
            )
        remembered = reopened(file.name, memory.output, job.plan, language) if memory and memory.output else None
        return list(TableUpdate(source, file.columns, language, old).existing(remembered)), []
    if isinstance(old, Keyed) and isinstance(source, Keyed):
        return list(KeyedUpdate(old, language).existing(segments, memory and memory.source)), []
    if memory and formats.is_paged(file.name, keeps_layout=job.plan.keeps_layout):
        return followed([one.text for one in segments], memory.rows, [row.translation for row in memory.rows])[0], []
    if not (old and memory):
        return [None] * len(segments), [Note("update", "", _FORGOTTEN)] if old else []
    # Its headers may be translated, so its columns cannot be named.
    found = (
        old.select_like(source, file.columns)
        if isinstance(old, TableDocument) and isinstance(source, TableDocument)
        else old.select(())
    )
    existing, added = followed([one.text for one in segments], memory.rows, [one.text for one in found.segments])
    return existing, [Note("update", text[:200], _ADDED) for text in added[:200]]


def _decide(
    number: int, segment: Segment, existing: Existing | None, memory: Memory | None
) -> tuple[Update, StoredResult | None]:
    before = memory.by_texts.get((segment.text, existing.text)) if memory and existing else None
    flag = before.flag if before and before.is_flagged else None
    if existing is None or (flag and flag.code in UNTRANSLATED):
        return Update(number, "new"), None
    is_the_models = bool(memory and memory.is_the_models(existing.text))
    if existing.other_source is not None:
        return Update(number, "changed", "" if is_the_models else existing.text), None
    has_lost_tags = not segment.key and has_tags(segment.text) and not TAG.search(existing.text)
    flag = flag or (_FORMATS if has_lost_tags else None)
    model = before.model if before and is_the_models else ""
    return Update(number, "kept"), StoredResult(
        number, existing.text, KEPT, flag, model, before.risk if flag and before else risk_of(flag)
    )
