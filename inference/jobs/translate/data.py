"""What a translation job has stored: its files, rows and outputs, and what can be said about them."""

from collections.abc import Iterable, Mapping
from functools import cached_property

from inference.core.message import prefixed, printable
from inference.core.segment import Flag, Note
from inference.jobs.data import JobData
from inference.jobs.progress import Progress
from inference.jobs.repository import JobRepository
from inference.jobs.translate.outputs import Outputs
from inference.jobs.translate.plan import TranslationPlan
from inference.jobs.translate.report import MEANING, OTHERS_LISTED, Flagged, Report, notes_on_unchecked
from inference.store.job.files import File
from inference.store.job.review_rows import ReviewRows
from inference.store.job.rows import JobRows, ReviewRow, Status
from inference.store.job.updates import Updates


class TranslationData(JobData[TranslationPlan]):
    plan_class: type[TranslationPlan] = TranslationPlan

    def __init__(self, repository: JobRepository, job_id: str) -> None:
        super().__init__(repository, job_id)
        self.rows = JobRows(self.database)
        self.review = ReviewRows(self.database)

    @property
    def progress(self) -> Progress:
        """The progress, with the flagged rows counted afresh, since corrections change them."""
        progress, counts = super().progress, self.rows.flag_counts()
        progress.flagged = counts[Status.OPEN] + counts[Status.RETRY]
        if self.record.state in ("cancelled", "interrupted"):  # rows may have been stored since it was last saved
            progress.done = self.rows.count_finished()
        return progress

    def outputs(self) -> Outputs:
        return Outputs(self.database, self.plan, self.files.outputs())

    @cached_property
    def labels(self) -> Mapping[int, str]:
        """Each file's name, with that of its zip or folder where the job has several."""
        inputs = self.files.inputs()
        labels = {}
        for file in self.files.files().values():
            holder = inputs[file.input]
            is_named = len(inputs) > 1 and holder.kind != "file"
            labels[file.id] = printable(f"{holder.path.name}/{file.name}" if is_named else file.name)
        return labels

    @cached_property
    def _is_one_file(self) -> bool:
        return [stored.kind for stored in self.files.inputs().values()] == ["file"]

    def place(self, file: int, place: str) -> str:
        return place if self._is_one_file and place else ": ".join(filter(None, (self.labels.get(file), place)))

    def failures(self) -> list[str]:
        """Why each file that could not be translated could not. The others go on."""
        errors = [(file.id, file.error) for file in self.files.files().values() if file.error]
        return [
            *(
                prefixed(printable(stored.path.name), stored.error)
                for stored in self.files.inputs().values()
                if stored.error
            ),
            *(prefixed(self.labels[file], error) for file, error in (*errors, *self.files.build_errors())),
        ]

    def wholly_failed(self) -> list[tuple[str, File, Flag]]:
        """Each language and file in which every row has failed, with the commonest cause."""
        if not self.rows.untranslated()[0]:
            return []
        return [
            (language, file, failure)
            for language in self.plan.targets
            for file in self.files.files().values()
            if (failure := self.rows.common_failure(language, file.first, file.end))
        ]

    def common_failure(self) -> Flag | None:
        """Why every row of the job has failed, if that is so."""
        failures = [self.rows.common_failure(language, 0, 2**62) for language in self.plan.targets]
        return failures[0] if all(failures) else None

    def notes(self, limit: int = -1) -> list[Note]:
        return [Note(self.place(file, note.place), note.source, note.reason) for file, note in self.files.notes(limit)]

    def note_unchecked(self, reasons: Iterable[str]) -> None:
        """Record why the meaning of some rows was not checked."""
        for note in notes_on_unchecked(reasons):
            with self.database.transaction() as connection:
                self.files.set_notes(connection, 0, f"{MEANING} {note.reason}", [note])

    def reported(self, row: ReviewRow) -> Flagged:
        flag, risk = (None, 0.0) if row.is_checked else (row.flag, row.risk)
        return Flagged.of(self.place(row.file, row.place), row.source, row.translation, row.language, flag, risk)

    def report(self) -> Report:
        flagged, others = self.rows.flagged(), self.rows.riskiest_unflagged(OTHERS_LISTED)
        report = Report.of(self.progress, [*map(self.reported, flagged)], [*map(self.reported, others)], self.notes())
        report.failed = [str(failure) for failure in self.failures()]
        for state, language, file, place in Updates(self.database).places():
            report.update.setdefault(language, {"new": [], "changed": [], "kept": []})[state].append(
                self.place(file, place)
            )
        return report
