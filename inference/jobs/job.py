"""`Job`: what every kind of job can do. A kind is a subclass, and a line in service/kinds.py."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path
from sqlite3 import Connection
from typing import IO, Any, ClassVar, Generic, Self, TypeVar

from inference.core.errors import InputError, NotFound
from inference.core.segment import Note
from inference.core.settings import Settings
from inference.jobs.data import JobData, PlanType
from inference.jobs.paths import naming
from inference.jobs.progress import Progress
from inference.jobs.repository import JobRepository
from inference.jobs.resuming import resumed_settings
from inference.jobs.runtime import Runtime
from inference.jobs.summary import JobSummary
from inference.jobs.tracker import Show, Tracker
from inference.jobs.uploads import Upload, have_same_bytes
from inference.store.job.database import JobDatabase
from inference.store.job.files import ORIGINAL, JobFiles
from inference.store.job_list import JobRecord

Data = TypeVar("Data", bound=JobData[Any])


class Job(ABC, Generic[PlanType, Data]):
    plan_class: type[PlanType]
    data_class: type[Data]
    # On a server, it waits until the models are loaded; and without them it cannot run at all.
    may_translate: ClassVar[bool] = False
    always_translates: ClassVar[bool] = False
    # Whether an unfinished job has a result to download.
    has_partial_results: ClassVar[bool] = False

    def __init__(self, repository: JobRepository, job_id: str, runtime: Runtime) -> None:
        self.id, self.runtime = job_id, runtime
        # It is for the library. The ways in use the methods below.
        self.data = self.data_class(repository, job_id)
        # Set once this process holds the job, and so will record how it ends.
        self.has_started = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.data.database.close()

    # Taking a job in

    @classmethod
    @abstractmethod
    def accept(cls, plan: PlanType, uploads: Sequence[Upload], repository: JobRepository, runtime: Runtime) -> PlanType:
        """The plan, completed with the lists that the job is to keep. What cannot work is refused here."""

    @classmethod
    def receive(cls, database: JobDatabase, plan: PlanType, uploads: Sequence[Upload], settings: Settings) -> None:
        """Store all that a new job needs. From then on the user's own files may change or go."""
        files = JobFiles(database)
        with database.transaction() as connection:
            files.add_terms(connection, plan.terms)
            files.add_aliases(connection, plan.aliases)
            for upload in uploads:
                cls._receive_upload(connection, files, upload, plan, settings)

    @classmethod
    def _receive_upload(
        cls, connection: Connection, files: JobFiles, upload: Upload, plan: PlanType, settings: Settings
    ) -> None:
        with naming(upload.path.name):
            files.add_single_file(connection, upload.path.absolute(), upload.path.name, upload.parts(settings))

    def is_for(self, plan: PlanType, uploads: Sequence[Upload]) -> bool:
        """Whether this job was made of the same plan, lists and files. Only stored values are compared."""
        files = self.data.files
        inputs = list(files.inputs().values())
        return (
            self.plan.is_same_as(plan)
            and [stored.path for stored in inputs] == [upload.stored_path for upload in uploads]
            and (files.terms(), files.aliases()) == (list(plan.terms), list(plan.aliases))
            and all(self._holds(stored.id, upload) for stored, upload in zip(inputs, uploads, strict=True))
        )

    def _holds(self, number: int, upload: Upload) -> bool:
        """Whether an input has the contents of an upload."""
        with naming(upload.path.name):
            return have_same_bytes(self.data.files.chunks(number, ORIGINAL), upload.parts(self.data.settings))

    # Running

    def go_on_with_its_model(self, named: Collection[str]) -> None:
        """Use the model that the job began with, except for the settings that the user has `named` this time."""
        self.data.settings = resumed_settings(self.data.settings, self.plan, named)

    def cautions(self) -> list[str]:
        """What a person should know before the work starts."""
        return []

    def run(
        self, show: Show | None = None, stop: threading.Event | None = None, *, only_if_queued: bool = False
    ) -> list[Path]:
        """Do whatever the job still lacks, and return the paths that were written to the user's folders."""
        tracker = Tracker(self.data.repository, self.id, show, stop)
        with tracker.running(only_if_queued=only_if_queued):
            self.has_started = True
            written = self._work(tracker)
            self._deliver_report(tracker)
        return written

    @abstractmethod
    def _work(self, tracker: Tracker) -> list[Path]: ...

    def _deliver_report(self, tracker: Tracker) -> None:
        if self.plan.report:
            tracker.save()
            self.data.delivery.write(Path(self.plan.report), self.report_json(), self.data.access())

    @property
    @abstractmethod
    def has_begun(self) -> bool:
        """Whether it has anything worth resuming. One that is refused before that is not kept."""

    def retry_flagged(self, *, keep_outputs: bool = False) -> int:
        """Mark the flagged rows for the next run, and return their number."""
        raise InputError(f"Job {self.id} is not a translation, so it has nothing to translate again.")

    # What it has come to

    @property
    def plan(self) -> PlanType:
        plan: PlanType = self.data.plan
        return plan

    @classmethod
    def summary_of(cls, record: JobRecord, repository: JobRepository) -> JobSummary:
        plan, progress = cls.plan_class.of(record.plan), Progress.of(record.progress)
        unstored_error = repository.storage_errors.get(record.id, "") if record.state == "interrupted" else ""
        return JobSummary(
            id=record.id,
            kind=plan.kind,
            title=record.title,
            label=plan.label,
            short_label=plan.short_label,
            state=record.state,
            outcome=record.outcome,
            is_active=record.is_active,
            error=record.error or unstored_error,
            failed_files=record.failed_files,
            progress=progress,
            has_partial_result=cls.has_partial_results and record.state != "done" and progress.done > 0,
            created=record.created,
            updated=record.updated,
            expires=repository.expiry_of(record),
            has_unfetched_edits=record.has_unfetched_edits,
        )

    def summary(self) -> JobSummary:
        return replace(self.summary_of(self.data.record, self.data.repository), progress=self.data.progress)

    @abstractmethod
    def counts(self) -> dict[str, int]:
        """Its figures, under the names that the API gives them."""

    @abstractmethod
    def flagged(self, start: int, count: int) -> tuple[int, list[dict[str, Any]]]:
        """How many rows wait for a person, and some of them with the fields that the API gives."""

    @abstractmethod
    def findings(self, most: int) -> list[str]:
        """Lines for a terminal: at `most` so many flagged rows and notes, and then the job's figures."""

    def notes(self, limit: int = -1) -> list[Note]:
        return self.data.notes(limit)

    def note_count(self) -> int:
        return self.data.files.note_count()

    def failures(self) -> list[str]:
        """Why each file that has failed did so, in a job whose other files go on."""
        return []

    def exit_status(self) -> int:
        """The exit status of a command whose job has run to its end."""
        return 0

    def report_json(self) -> bytes:
        raise NotFound(f"Job {self.id} has no report.", f"任务 {self.id} 没有报告。")

    # Its result

    @property
    def has_result(self) -> bool:
        return self.data.record.state == "done"

    @abstractmethod
    def _result_name(self) -> str:
        """The usual name of the result. It raises `WrongState` if there is none yet."""

    @abstractmethod
    def _write_result(self, file: IO[bytes], name: str, *, in_chinese: bool) -> None:
        """Write the result in the format that `name` has, or refuse that name."""

    def download(self, file: IO[bytes], *, in_chinese: bool = False) -> str:
        """Write the result, with any corrections, and return its name."""
        with self.data.repository.fetching(self.id):
            name = self._result_name()
            self._write_result(file, name, in_chinese=in_chinese)
        return name

    def save(self, wanted: str | None) -> list[Path]:
        """Download to a file or into a folder of the user's, and return what was written."""
        with self.data.repository.fetching(self.id):
            path = self.data.output_path(wanted, self._result_name())
            with self.data.delivery.writing(path, self.data.access()) as file:
                self._write_result(file, path.name, in_chinese=False)
        return [path]


AnyJob = Job[Any, Any]
