"""One stored job: its files, rows and outputs, and what can be said about it."""

from collections.abc import Callable, Mapping
from functools import cached_property, partial
from typing import IO, NamedTuple

from inference.core.errors import InputError, WrongState
from inference.core.message import prefixed, printable
from inference.core.segment import Flag, Note
from inference.jobs.job import StoredJob
from inference.jobs.progress import Progress
from inference.jobs.translate.outputs import Outputs
from inference.jobs.translate.plan import Plan
from inference.jobs.translate.report import Flagged, Report
from inference.store.job_files import File
from inference.store.job_list import JobList, JobRecord
from inference.store.job_rows import JobRows, Status


class Download(NamedTuple):
    name: str
    is_partial: bool
    write: Callable[[IO[bytes]], None]


class FileJob(StoredJob):
    def __init__(self, jobs: JobList, job: str) -> None:
        super().__init__(jobs, job)
        self.rows = JobRows(self.database)

    def _read_plan(self, record: JobRecord) -> None:
        if not record.is_translation:
            raise InputError(f"Job {self.id} is not a translation.", f"任务 {self.id} 不是翻译任务。")
        self.plan = Plan.of(record.plan)

    @property
    def progress(self) -> Progress:
        progress, counts = Progress.of(self.record.progress), self.rows.flag_counts()
        progress.flagged = counts[Status.OPEN] + counts[Status.RETRY]
        return progress

    def outputs(self) -> Outputs:
        return Outputs(self.database, self.plan, self.files.outputs())

    def download(self) -> Download:
        """Files whose rows have changed are rebuilt. Before the job is done, the name says so."""
        outputs, is_partial = self.outputs(), self.record.state != "done"
        available = outputs.available()
        if not available:
            raise WrongState("This job has nothing to download.", "该任务没有可下载的文件。")
        name = "unfinished-" * is_partial + outputs.download_name(available)
        return Download(name, is_partial, partial(outputs.write_download, available))

    @cached_property
    def labels(self) -> Mapping[int, str]:
        """Each file's name, with that of its zip or folder where the job has several."""
        inputs = self.files.inputs()
        return {
            file.id: printable(
                f"{inputs[file.input].path.name}/" * (len(inputs) > 1 and inputs[file.input].kind != "file") + file.name
            )
            for file in self.files.files().values()
        }

    @cached_property
    def _is_one_file(self) -> bool:
        return [input.kind for input in self.files.inputs().values()] == ["file"]

    def place(self, file: int, place: str) -> str:
        return place if self._is_one_file and place else ": ".join(filter(None, (self.labels.get(file), place)))

    def failures(self) -> list[str]:
        """Why each file that could not be translated could not. The others go on."""
        errors = [(file.id, file.error) for file in self.files.files().values() if file.error]
        return [
            *(
                prefixed(printable(input.path.name), input.error)
                for input in self.files.inputs().values()
                if input.error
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

    def report(self) -> Report:
        flagged = [
            Flagged(
                self.place(row.file, row.place),
                row.source,
                row.flag.code,
                row.flag.reason,
                row.translation,
                row.language,
            )
            for row in self.rows.flagged()
            if row.flag
        ]
        report = Report.of(self.progress, flagged, self.notes())
        report.failed = [str(failure) for failure in self.failures()]
        return report
