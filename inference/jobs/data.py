"""What a job has stored, whatever its kind. A job has no other state, so any process can go on with it."""

from functools import cached_property
from pathlib import Path
from typing import Generic, TypeVar

from inference.core.privacy import Access
from inference.core.segment import Note
from inference.jobs.delivery import Delivery, access_to
from inference.jobs.paths import check_outputs, path_for
from inference.jobs.plan import Plan
from inference.jobs.progress import Progress
from inference.jobs.repository import JobRepository
from inference.store.job.files import JobFiles
from inference.store.job_list import JobRecord

PlanType = TypeVar("PlanType", bound=Plan)


class JobData(Generic[PlanType]):
    plan_class: type[PlanType]

    def __init__(self, repository: JobRepository, job_id: str) -> None:
        self.id, self.repository = job_id, repository
        self.plan = self.plan_class.of(self.record.plan)
        self.settings = self.plan.applied_to(repository.settings)
        self.database = repository.open_database(job_id)
        self.files = JobFiles(self.database)

    @property
    def record(self) -> JobRecord:
        return self.repository.get(self.id)

    @property
    def progress(self) -> Progress:
        return Progress.of(self.record.progress)

    def save_progress(self, progress: Progress) -> None:
        self.repository.set_progress(self.id, progress.as_stored())

    def save_plan(self, plan: PlanType) -> None:
        self.plan, self.settings = plan, plan.applied_to(self.settings)
        self.repository.set_plan(self.id, plan.as_stored())

    def notes(self, limit: int = -1) -> list[Note]:
        return [note for _, note in self.files.notes(limit)]

    @cached_property
    def delivery(self) -> Delivery:
        return Delivery(self.repository.home, self.id)

    def access(self) -> Access:
        """Who may read a file that holds text from any of the job's inputs."""
        inputs = self.files.inputs()
        in_folders = (file for file in self.files.files().values() if inputs[file.input].kind == "folder")
        members = [inputs[file.input].path / file.name for file in in_folders]
        return access_to([*(stored.path for stored in inputs.values()), *members])

    def output_path(self, wanted: str | None, name: str) -> Path:
        """Where a file that is usually called `name` goes. It is never one of the job's inputs."""
        path = path_for(wanted, name)
        check_outputs([path], [stored.path for stored in self.files.inputs().values()])
        return path
