"""Doing whatever a stored job still lacks. Each result is committed as it arrives, so this may end at any moment."""

from collections import Counter
from collections.abc import Collection, Generator, Hashable, Iterator, Mapping, Sequence
from contextlib import closing, nullcontext, suppress
from dataclasses import replace
from functools import partial
from itertools import groupby
from operator import attrgetter
from pathlib import Path

from inference.core.errors import InputError
from inference.core.languages import Language
from inference.core.message import Message, sentences
from inference.core.segment import UNUSABLE, Flag, Note, risk_of
from inference.formats.tables.document import TableDocument
from inference.formats.tables.headers import fold
from inference.formats.tables.opening import is_table
from inference.formats.tables.products import option_groups
from inference.jobs.erasing import PhraseLedger
from inference.jobs.paths import contained, named_files
from inference.jobs.progress import Progress
from inference.jobs.tracker import Tracker
from inference.jobs.translate.backgrounds import in_context, within_context
from inference.jobs.translate.briefs import open_brief, unused_settings
from inference.jobs.translate.consistency import flag_clashing_options, notes_on_variety
from inference.jobs.translate.counting import count_segments, credit_model
from inference.jobs.translate.data import TranslationData
from inference.jobs.translate.intake.reading import open_stored, store_segments
from inference.jobs.translate.intake.recutting import is_cut_as_stored, recut
from inference.jobs.translate.outputs import Outputs, name_outputs
from inference.jobs.translate.updating.sorting import sort_out
from inference.store.job.files import File, Output
from inference.store.job.rows import Status, StoredResult, Task
from inference.store.job.updates import Updates
from inference.translation.brief import Brief, Item, Maker, Result
from inference.translation.translator import Translator

_TOO_LONG = Flag("too_long", Message("The translation is longer than a cell can hold.", "译文超出了单元格的容量。"))


class TranslationWork:
    def __init__(self, job: TranslationData, tracker: Tracker) -> None:
        self._job, self._tracker, self._settings = job, tracker, job.settings
        self._written: list[Path] = []
        # By segment, a person's translation of its earlier source.
        self._replaced: dict[int, str] = {}
        self._just_cut: set[int] = set()
        # By language and file, how many segments have no result yet.
        self._missing: Counter[tuple[str, int]] = Counter()

    def read(self) -> None:
        """Find the segments of each file, and name the outputs. It needs no model."""
        job, counts = self._job, self._tracker.progress.counts
        self._tracker.restart_clock()
        files, editions = job.files.files(), {output.edition for output in job.files.outputs()}
        readable = [file for file in files.values() if file.state in ("new", "read", "failed")]
        counts["files"] = len(readable)
        for number, file in enumerate(readable):
            counts["files_read"] = number
            if file.state == "new":
                files[file.id] = store_segments(job.database, file, job.plan, is_alone=len(readable) == 1)
                self._just_cut.add(file.id)
            elif file.state == "read" and not job.files.is_built(file, editions):
                self._bring_up_to_date(file)
            self._tracker.tick()
        counts["files_read"] = len(readable)
        if not editions:
            self._require_columns([file for file in files.values() if file.state == "read"])
            outputs = name_outputs(job.files.inputs(), files.values(), job.plan)
            read = named_files(self._settings.glossary, self._settings.background)
            Outputs(job.database, job.plan, outputs).check_paths(read)
            job.files.set_outputs(outputs)
        if job.plan.is_update:
            sorted_out = job.outputs()
            for output in sorted_out.all:
                for file in (file for file in sorted_out.files_of(output) if file.state == "read"):
                    sort_out(job, file, output)
                    self._tracker.tick()

    def _bring_up_to_date(self, file: File) -> None:
        """Cut a stored file anew if need be. An earlier release may have cut the file differently."""
        job = self._job
        # If it cannot be read any more, building it will say so.
        with suppress(InputError), contained():
            selection = open_stored(job.files, file, job.plan).select(file.columns)
            if not is_cut_as_stored(selection, job.rows, file):
                recut(job.database, file, selection, job.plan.targets)

    def _require_columns(self, files: Sequence[File]) -> None:
        job = self._job
        if not files:
            first, *others = job.failures()
            raise InputError(first if not others else Message("None of the files can be read.", "所有文件都无法读取。"))
        found = {fold(name) for file in files for name in file.columns}
        if job.plan.columns and not found:
            raise InputError(
                f"{job.labels[files[0].id]} has no columns: only tables do.",
                f"{job.labels[files[0].id]} 不是表格，没有列。",
            )
        if missing := [
            name
            for name in job.plan.columns
            if fold(name) not in found and "*" not in name and not job.plan.skipped_columns
        ]:
            raise InputError(
                f"None of the tables has a column '{missing[0]}'.", f"所有表格中都没有名为“{missing[0]}”的列。"
            )

    def translate(self, translator: Translator) -> list[Path]:
        """Translate what is missing, build each file as it is completed, and return what was written."""
        job, profile = self._job, translator.profile
        self._tracker.restart_clock()
        source, targets = profile.source(job.plan.source), [profile.target(code) for code in job.plan.targets]
        self._settings = within_context(self._settings, profile.family, self._settings.background_text)
        for language, file, _ in job.wholly_failed():
            job.rows.forget_failures(language, file.first, file.end)
        job.rows.forget_passing_faults()
        self._count(translator)
        with job.repository.fetching(job.id) if job.plan.delivers else nullcontext():
            self._translate_into(targets, source, translator)
        translator.flush()
        self._tracker.tick()
        return list(dict.fromkeys(self._written))

    def _translate_into(self, targets: Sequence[Language], source: Language | None, translator: Translator) -> None:
        job = self._job
        outputs, terms = job.outputs(), job.files.terms()
        ledger = PhraseLedger(job.database.path, self._settings.redis)
        for target in targets:
            # A table with a new column for each language is built after the last of them.
            due: dict[int, tuple[Output, File]] = {
                file.id: (output, file)
                for output in outputs.all
                if output.edition.split("+")[-1] == target.code
                for file in outputs.files_of(output)
            }
            with (
                open_brief(self._settings, source, target, terms, ledger=ledger) as brief,
                closing(self._fill(translator, brief, list(due))) as steps,
            ):
                for finished in steps:
                    for number in finished:
                        if number in due:
                            self._deliver(outputs, *due[number])
                        self._tracker.tick()
                    self._tracker.tick()
            self._compare_rows(target.code)
            for output in outputs.all:
                if output.edition == target.code and outputs.kind_of(output) == "zip" and job.plan.delivers:
                    self._deliver_zip(outputs, output)

    def _compare_rows(self, language: str) -> None:
        job = self._job
        for file in (file for file in job.files.files().values() if file.state == "read" and is_table(file.name)):
            groups = partial(self._option_groups, file)
            self._tracker.progress.flagged += flag_clashing_options(job.rows, file, language, groups)
        # Otherwise a repeat is translated only once.
        if self._settings.context or len(self._tracker.progress.models) > 1:
            with job.database.transaction() as connection:
                job.files.set_notes(connection, 0, f"variety {language}", notes_on_variety(job.rows, language))

    def _option_groups(self, file: File, places: Collection[str]) -> Mapping[str, Hashable]:
        with contained():
            document = open_stored(self._job.files, file, self._job.plan)
            return option_groups(document.table, places) if isinstance(document, TableDocument) else {}

    def _deliver_zip(self, outputs: Outputs, output: Output) -> None:
        if not self._job.common_failure():
            with self._job.delivery.writing(output.path, self._job.access()) as file:
                outputs.write(output, file)
            self._written.append(output.path)

    def _count(self, translator: Translator) -> None:
        """Count the progress from the rows themselves: the saved progress may be behind them."""
        job, old, name = self._job, self._tracker.progress, translator.model_name
        files, languages = job.files.files().values(), job.plan.targets
        self._missing = Counter(
            {(language, file.id): file.end - file.first for language in languages for file in files}
        )
        self._tracker.progress = progress = Progress(seconds=old.seconds, model=name, engine=translator.engine_label)
        progress.counts.update(files=old.counts["files"], files_read=old.counts["files_read"])
        progress.counts["characters"] = len(languages) * sum(file.characters for file in files)
        count_segments(progress, "skipped", len(languages) * sum(file.skipped for file in files), 0)
        progress.total = self._missing.total() + progress.done
        progress.flagged = job.rows.flag_counts()[Status.OPEN]
        for language, file, origin, model, count, characters in job.rows.finished():
            if model:
                credit_model(progress, Maker(model, translator.engine_label if model == name else old.engine), count)
            count_segments(progress, origin, count, characters)
            self._missing[language, file] -= count
        with job.database.transaction() as connection:
            job.files.set_notes(connection, 0, "settings", unused_settings(translator.profile, self._settings))
            if old.model not in ("", name, *progress.models) and old.counts["translated"]:
                reason = Message("Some rows were translated by this other model.", "部分内容由这个模型翻译。")
                job.files.set_notes(connection, 0, f"model {old.model}", [Note("model", old.model, reason)])

    def _fill(self, translator: Translator, brief: Brief, files: Sequence[int]) -> Generator[list[int]]:
        """Translate what is missing in one language. Yields the files that have just been completed."""
        language = brief.target.code
        self._replaced = Updates(self._job.database).replaced(language)
        for file in files:
            if not self._missing[language, file]:
                yield [file]
        # Decoding is deterministic, so a retry has to search more widely to find anything new.
        passes: dict[Status | None, Brief] = {None: brief}
        if self._job.rows.flag_counts()[Status.RETRY]:
            passes[Status.RETRY] = replace(brief, quality="best")
        for status, asked in passes.items():
            waiting: dict[int, Task] = {}
            items = self._items(language, status, waiting)
            with closing(translator.translate(items, asked, stop=self._tracker.stop)) as batches:
                for batch in batches:
                    new = [(waiting.pop(result.number), result) for result in batch if not result.is_revision]
                    revisions = [result for result in batch if result.is_revision]
                    yield self._save(brief.target, new) + self._revise(language, revisions)
        # Somebody may have corrected a row that was waiting for its retry.
        yield [file for file in files if self._missing[language, file] > 0]

    def _items(self, language: str, status: Status | None, waiting: dict[int, Task]) -> Iterator[Item]:
        settings = self._settings
        for _, tasks in groupby(self._job.rows.tasks(language), attrgetter("file")):
            for task, context, chunks in in_context(tasks, attrgetter("text"), settings, settings.background_text):
                if task.status == status:
                    waiting[task.id] = task
                    yield Item(
                        task.id,
                        task.text,
                        f"{context}\n{task.context}".strip() if task.context else context,
                        background=chunks,
                    )

    def _save(self, target: Language, results: Sequence[tuple[Task, Result]]) -> list[int]:
        if not results:
            return []
        rows = [self._outcome(task, result, target.code) for task, result in results]
        self._job.note_unchecked(result.unchecked for _, result in results)
        files = Counter(task.file for task, _ in results)
        self._job.rows.save(target.code, rows, files)
        for (task, result), row in zip(results, rows, strict=True):
            count_segments(self._tracker.progress, row.origin, 1, len(task.text))
            credit_model(self._tracker.progress, result.maker)
            self._tracker.progress.flagged += row.flag is not None
        for file, count in files.items():
            self._missing[target.code, file] -= count
        return [file for file in files if self._missing[target.code, file] <= 0]

    def _revise(self, language: str, results: Sequence[Result]) -> list[int]:
        """Flag rows whose answers were taken back, and return the files that were complete, to be written again."""
        rows, files = self._job.rows, set()
        for result in results:
            if old := rows.row(result.number, language):
                rows.save(
                    language,
                    [StoredResult(old.segment, result.text, result.origin, result.flag, old.model, result.risk)],
                    [old.file],
                )
                self._tracker.progress.flagged += old.flag is None
                files.add(old.file)
        return [file for file in files if self._missing[language, file] <= 0]

    def _outcome(self, task: Task, result: Result, language: str) -> StoredResult:
        model = result.maker.model if result.maker else ""
        if task.room and len(result.text) > task.room:
            return StoredResult(task.id, task.text, result.origin, _TOO_LONG, model, risk_of(_TOO_LONG))
        # After a retry that is flagged again, the less risky attempt is kept.
        old = self._job.rows.row(task.id, language) if task.status and result.flag else None
        if old and result.flag and (result.flag.code in UNUSABLE or old.risk < result.risk):
            return StoredResult(task.id, old.translation, result.origin, old.flag, old.model, old.risk)
        if (edited := self._replaced.get(task.id)) and not (result.flag and result.flag.code in UNUSABLE):
            flag = Flag.of(
                "changed",
                f"The source has changed since a person translated it as: {edited[:1000]}",
                f"原文已改动。此前的人工译文是：{edited[:1000]}",
            )
            flag = replace(flag, reason=sentences(result.flag.reason, flag.reason)) if result.flag else flag
            return StoredResult(task.id, result.text, result.origin, flag, model, risk_of(flag, result.risk))
        if task.stored_loss and not result.flag and result.text != task.text:
            return StoredResult(task.id, result.text, result.origin, task.loss, model, risk_of(task.loss, result.risk))
        return StoredResult(task.id, result.text, result.origin, result.flag, model, result.risk, result.is_correction)

    def _deliver(self, outputs: Outputs, output: Output, file: File) -> None:
        before = self._job.rows.count_remarks(output.edition, file.first, file.end)
        member = outputs.member(output, file, was_just_cut=file.id in self._just_cut)
        self._tracker.progress.flagged += self._job.rows.count_remarks(output.edition, file.first, file.end) - before
        if member and self._job.plan.delivers and outputs.kind_of(output) != "zip":
            outputs.deliver(output, file, member, self._job.delivery)
            self._written.append(output.path)
