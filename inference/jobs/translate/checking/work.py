"""Judging the rows that a stored check still lacks. Each batch is committed, so this may end at any moment."""

from collections.abc import Collection, Hashable, Iterator
from itertools import islice
from pathlib import Path

from inference.core.languages import all_languages
from inference.core.segment import Segment
from inference.formats.tables.columns import Columns, Record
from inference.formats.tables.products import is_option_column, rows_by_product
from inference.jobs.tracker import Tracker
from inference.jobs.translate.briefs import open_brief
from inference.jobs.translate.checking.data import CheckData
from inference.jobs.translate.consistency import flag_clashing_options, notes_on_variety
from inference.store.job.rows import StoredResult
from inference.translation.checks.meaning.check import meaning_check
from inference.translation.inspecting import Inspector

_BATCH = 200


def run_check(job: CheckData, tracker: Tracker) -> list[Path]:
    columns, target = job.columns(), all_languages()[job.plan.targets[0]]
    if not job.table.end:
        with job.database.transaction() as connection:
            segments = (Segment(_place(record), record.texts[0]) for record in columns.records())
            first, end, characters = job.rows.add(connection, job.table.id, segments)
            job.files.set_read(
                connection, job.table._replace(state="read", first=first, end=end, characters=characters)
            )
    _judge(job, columns, tracker)
    flag_clashing_options(job.rows, job.table, target.code, lambda places: _option_groups(job, columns, places))
    with job.database.transaction() as connection:
        job.files.set_notes(connection, 0, "variety", notes_on_variety(job.rows, target.code))
    tracker.progress.flagged = job.progress.flagged
    if not job.plan.out:
        return []
    out = Path(job.plan.out)
    with job.repository.fetching(job.id), job.delivery.writing(out, job.access()) as file:
        job.write_result(file, out.name)
    return [out]


def _place(record: Record) -> str:
    return f"row {record.place}" if record.place.isdecimal() else record.place


def _judge(job: CheckData, columns: Columns, tracker: Tracker) -> None:
    settings, progress, table = job.settings, tracker.progress, job.table
    source, target = all_languages().get(job.plan.source), all_languages()[job.plan.targets[0]]
    meaning = None if settings.quality == "fast" else meaning_check(settings)
    if meaning:
        meaning.load()
    with open_brief(settings, source, target, job.files.terms()) as brief:
        inspector = Inspector(source, target, meaning, brief.glossary)
    progress.total, progress.done = table.end - table.first, sum(counted[4] for counted in job.rows.finished())
    progress.flagged = job.progress.flagged
    tracker.restart_clock()
    unjudged: Iterator[tuple[int, Record]] = islice(enumerate(columns.records(), table.first), progress.done, None)
    while batch := list(islice(unjudged, _BATCH)):
        attempts = inspector.inspect([(record.texts[0], record.texts[1]) for _, record in batch])
        job.note_unchecked(attempt.unchecked for attempt in attempts)
        results = [
            StoredResult(segment, attempt.text, "translated", attempt.flag, "", attempt.risk)
            for (segment, _), attempt in zip(batch, attempts, strict=True)
        ]
        job.rows.save(target.code, results, [])
        progress.done += len(batch)
        progress.flagged += sum(attempt.flag is not None for attempt in attempts)
        progress.counts["translated"], progress.share = progress.done, progress.done / progress.total
        tracker.tick()


def _option_groups(job: CheckData, columns: Columns, places: Collection[str]) -> dict[str, Hashable]:
    if not is_option_column(job.plan.columns[0]):
        return {}
    table = columns.table.unfolded()
    products = (
        (sheet, product)
        for sheet, header in columns.headers.items()
        for product, row in rows_by_product(table, sheet, header.row)
        if columns.is_data(sheet, row)
    )
    named = zip(map(_place, columns.records()), products, strict=True)
    return {place: product for place, product in named if place in places}
