"""Many pasted lines. They are a stored job like any file, followed line by line while somebody looks."""

from collections.abc import Generator
from contextlib import suppress
from pathlib import Path

from inference.core.errors import Cancelled, DuiyiError, InputError
from inference.jobs.desk import Desk
from inference.jobs.file_job import FileJob
from inference.jobs.intake import Given
from inference.jobs.lines import LinesJob
from inference.jobs.plan import Plan
from inference.jobs.worker import Worker
from inference.translation.brief import Result

_POLL_SECONDS = 0.4


class StoredLines(LinesJob):
    def submit(self, desk: Desk, worker: Worker) -> None:
        settings = self.settings.changed(model=self.translator.profile.name, encoding="utf-8", bilingual=False)
        plan = Plan.new(settings, self.source.code if self.source else None, self.target.code)
        pasted = Given(Path("pasted.txt"), "\n".join(self.lines).encode("utf-8", "replace"))
        self._desk, self._id = desk, desk.submit([pasted], plan, "page")
        self.results = [None if line.strip() else Result(at, line, "skipped") for at, line in enumerate(self.lines)]
        worker.resume(self._id)

    def cancel(self) -> None:
        with suppress(InputError):  # it has just ended
            self._desk.cancel(self._id)

    def run(self) -> Generator[None]:
        """`stop` ends only the following."""
        with self._desk.open(self._id) as job:
            while (record := job.record).is_active:
                self._look(job)
                yield
                if self.stop.wait(_POLL_SECONDS):
                    raise Cancelled
            self._look(job)
            if errors := list(filter(None, (record.error, *job.failures()))):
                raise DuiyiError(errors[0])
            if record.state != "done":
                raise Cancelled

    def _look(self, job: FileJob) -> None:
        progress = job.progress
        if progress.done != self.progress.done or not job.record.is_active:
            for row in job.rows.listing("", 0, len(self.lines))[1]:
                at = int(row.place.removeprefix("line ")) - 1
                self.results[at] = Result(at, row.translation, "translated", row.flag if row.is_flagged else None)
        self.progress = progress
