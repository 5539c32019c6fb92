"""Doing whatever a stored job still lacks. Each result is committed as it arrives, so this may end at any moment."""

import threading
import time
from collections import Counter
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing, nullcontext
from dataclasses import asdict, replace
from itertools import groupby
from operator import attrgetter
from pathlib import Path

from inference.core.errors import InputError, Untranslated
from inference.core.languages import Language
from inference.core.message import Message, prefixed
from inference.core.segment import UNUSABLE, Flag, Note
from inference.core.settings import Settings
from inference.formats.tables.headers import fold
from inference.jobs.claim import Claim
from inference.jobs.erasing import PhraseLedger
from inference.jobs.progress import Progress
from inference.jobs.translate.backgrounds import in_context, within_context
from inference.jobs.translate.briefs import open_brief, unused_settings
from inference.jobs.translate.job import FileJob
from inference.jobs.translate.outputs import Outputs, name_outputs
from inference.jobs.translate.reading import store_segments
from inference.jobs.translate.report import nothing_translated
from inference.store.job_files import File, Output
from inference.store.job_rows import Status, Task
from inference.translation.brief import Brief, Item, Maker, Result
from inference.translation.translator import Translator

_TOO_LONG = Flag("too_long", Message("The translation is longer than a cell can hold.", "译文超出了单元格的容量。"))


class Work(Claim):
    progress: Progress

    def __init__(self, job: FileJob, settings: Settings, stop: threading.Event | None = None) -> None:
        super().__init__(job.jobs, job.id, stop)
        self._job, self._settings = job, settings.changed(**job.plan.settings)
        self.progress = Progress.of(job.record.progress)
        self.written: list[Path] = []
        self.delivery = job.delivery()
        # By language and file, how many segments have no result yet.
        self._missing: Counter[tuple[str, int]] = Counter()

    def run(self, load: Callable[[], Translator], show: Callable[[Progress], None] | None = None) -> None:
        """The model is loaded only once the files have been read."""
        for stage in (self._read, lambda: self._translate(load())):
            with closing(stage()) as steps:
                for _ in steps:
                    if show:
                        show(self.progress)

    def _read(self) -> Generator[None]:
        """Find the segments and name the outputs. It needs no model, so that bad input is refused quickly."""
        job, self._clock = self._job, time.monotonic()
        files = job.files.files()
        readable = [file for file in files.values() if file.state in ("new", "read", "failed")]
        self.progress.files = len(readable)
        for self.progress.files_read, file in enumerate(readable):
            if file.state == "new":
                files[file.id] = store_segments(job.database, file, job.plan, is_alone=len(readable) == 1)
                self._tick()
                yield
        self.progress.files_read = len(readable)
        if not job.files.outputs():
            self._require_columns([file for file in files.values() if file.state == "read"])
            outputs = name_outputs(job.files.inputs(), files.values(), job.plan)
            read = [Path(name).expanduser() for name in (self._settings.glossary, self._settings.background) if name]
            Outputs(job.database, job.plan, outputs).check_paths(read)
            job.files.set_outputs(outputs)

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
        for name in (name for name in job.plan.columns if fold(name) not in found):
            raise InputError(f"None of the tables has a column '{name}'.", f"所有表格中都没有名为“{name}”的列。")

    def _translate(self, translator: Translator) -> Generator[None]:
        job, profile, self._clock = self._job, translator.profile, time.monotonic()
        source, targets = profile.source(job.plan.source), [profile.target(code) for code in job.plan.targets]
        self._settings = within_context(self._settings, profile.family, self._settings.background_text)
        for language, file, _ in job.wholly_failed():
            job.rows.forget_failures(language, file.first, file.end)
        job.rows.forget_repeats()
        self._count(translator)
        with job.jobs.fetching(job.id) if job.plan.delivers else nullcontext():
            yield from self._translate_into(targets, source, translator)
        translator.flush()
        self._tick()
        if job.plan.report:
            job.jobs.set_progress(job.id, asdict(self.progress))
            self.delivery.write(Path(job.plan.report), job.report().to_json().encode(), job.access())
        self._require_a_result()

    def _require_a_result(self) -> None:
        """A job in which every row has failed is a failure, and not a copy of its input."""
        job = self._job
        if failure := job.common_failure():
            kind = InputError if failure.code == "unsupported_language" else Untranslated
            raise kind(prefixed(job.record.title, nothing_translated(failure)))

    def _translate_into(
        self, targets: Sequence[Language], source: Language | None, translator: Translator
    ) -> Generator[None]:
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
            with open_brief(self._settings, source, target, terms, ledger=ledger) as brief:
                for finished in self._fill(translator, brief, list(due)):
                    for number in finished:
                        if number in due:
                            self._deliver(outputs, *due[number])
                        self._tick()
                    self._tick()
                    yield
            for output in outputs.all:
                if output.edition == target.code and outputs.kind_of(output) == "zip" and job.plan.delivers:
                    self._deliver_zip(outputs, output)

    def _deliver_zip(self, outputs: Outputs, output: Output) -> None:
        if not self._job.common_failure():
            with self.delivery.writing(output.path, self._job.access()) as file:
                outputs.write(output, file)
            self.written.append(output.path)

    def _count(self, translator: Translator) -> None:
        """From the rows themselves: the saved progress may be a moment behind them."""
        job, old, name = self._job, self.progress, translator.model_name
        files, languages = job.files.files().values(), job.plan.targets
        self.progress = progress = Progress(
            name, translator.engine_label, files=old.files, files_read=old.files_read, seconds=old.seconds
        )
        self._missing = Counter(
            {(language, file.id): file.end - file.first for language in languages for file in files}
        )
        progress.skipped = len(languages) * sum(file.skipped for file in files)
        progress.total = self._missing.total() + progress.skipped
        progress.characters = len(languages) * sum(file.characters for file in files)
        progress.flagged = job.rows.flag_counts()[Status.OPEN]
        for language, file, origin, model, count, characters in job.rows.finished():
            progress.credit(
                Maker(model, translator.engine_label if model == name else old.engine) if model else None, count
            )
            progress.count(origin, count, characters)
            self._missing[language, file] -= count
        with job.database.transaction() as connection:
            job.files.set_notes(connection, 0, "settings", unused_settings(translator.profile, self._settings))
            if old.model not in ("", name, *progress.models) and old.translated:
                reason = Message("Some rows were translated by this other model.", "部分内容由这个模型翻译。")
                job.files.set_notes(connection, 0, f"model {old.model}", [Note("model", old.model, reason)])

    def _fill(self, translator: Translator, brief: Brief, files: Sequence[int]) -> Iterator[list[int]]:
        """Translate what is missing in one language. Yields the files that have just been completed."""
        language = brief.target.code
        for file in files:
            if not self._missing[language, file]:
                yield [file]
        # Decoding is deterministic, so a retry has to search more widely to find anything new.
        retries = [(Status.RETRY, replace(brief, quality="best"))] * bool(self._job.rows.flag_counts()[Status.RETRY])
        for status, own_brief in ((None, brief), *retries):
            waiting: dict[int, Task] = {}
            items = self._items(language, status, waiting)
            with closing(translator.translate(items, own_brief, stop=self._stop)) as batches:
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
                    yield Item(task.id, task.text, context, background=chunks)

    def _save(self, target: Language, results: Sequence[tuple[Task, Result]]) -> list[int]:
        if not results:
            return []
        rows = [(task.id, *self._outcome(task, result, target.code)) for task, result in results]
        files = Counter(task.file for task, _ in results)
        self._job.rows.save(target.code, rows, files)
        for (task, result), (_, _, origin, flag, _) in zip(results, rows, strict=True):
            self.progress.count(origin, 1, len(task.text))
            self.progress.credit(result.maker)
            self.progress.flagged += flag is not None
        for file, count in files.items():
            self._missing[target.code, file] -= count
        return [file for file in files if self._missing[target.code, file] <= 0]

    def _revise(self, language: str, results: Sequence[Result]) -> list[int]:
        """Gives the files that were complete, and so are to be written again."""
        rows, files = self._job.rows, set()
        for result in results:
            if old := rows.row(result.number, language):
                rows.save(language, [(old.segment, result.text, result.origin, result.flag, old.model)], [old.file])
                self.progress.flagged += old.flag is None
                files.add(old.file)
        return [file for file in files if self._missing[language, file] <= 0]

    def _outcome(self, task: Task, result: Result, language: str) -> tuple[str, str, Flag | None, str]:
        model = result.maker.model if result.maker else ""
        if task.room and len(result.text) > task.room:
            return task.text, result.origin, _TOO_LONG, model
        is_unusable = task.status and result.flag and result.flag.code in UNUSABLE
        if is_unusable and (old := self._job.rows.row(task.id, language)):
            return old.translation, result.origin, old.flag, old.model
        return result.text, result.origin, result.flag or (task.loss if result.text != task.text else None), model

    def _deliver(self, outputs: Outputs, output: Output, file: File) -> None:
        member = outputs.member(output, file)
        if member and self._job.plan.delivers and outputs.kind_of(output) != "zip":
            outputs.deliver(output, file, member, self.delivery)
            self.written.append(output.path)
