"""What every kind of job has while it is open."""

from typing import Self

from inference.core.privacy import Access
from inference.jobs.delivery import Delivery, access_to
from inference.store.job_files import JobFiles
from inference.store.job_list import JobList, JobRecord


class StoredJob:
    def __init__(self, jobs: JobList, job: str) -> None:
        self.id, self.jobs = job, jobs
        self._read_plan(self.record)
        self.database = jobs.open_database(job)
        self.files = JobFiles(self.database)

    def _read_plan(self, record: JobRecord) -> None:
        """A job of another kind is refused here, before its database is opened."""
        raise NotImplementedError

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.database.close()

    @property
    def record(self) -> JobRecord:
        return self.jobs.get(self.id)

    def delivery(self) -> Delivery:
        return Delivery(self.jobs.home, self.id)

    def access(self) -> Access:
        """For a file that holds text from any of the job's inputs."""
        inputs = self.files.inputs()
        in_folders = (file for file in self.files.files().values() if inputs[file.input].kind == "folder")
        members = [inputs[file.input].path / file.name for file in in_folders]
        return access_to([*(input.path for input in inputs.values()), *members])
