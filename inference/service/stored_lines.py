"""Many pasted lines. They are a stored job like any file, followed line by line while somebody looks."""

from collections.abc import Generator, Sequence
from contextlib import suppress
from pathlib import Path

from inference.core.errors import Cancelled, DuiyiError, InputError
from inference.jobs.translate.job import FileJob
from inference.jobs.translate.lines import LinesJob
from inference.jobs.uploads import Upload
from inference.service.workspace import Workspace
from inference.serving.batching.inbox import Inbox
from inference.translation.brief import Result

_POLL_SECONDS = 0.4


class StoredLines(LinesJob):
    def submit(self, workspace: Workspace) -> str:
        settings = self.settings.changed(encoding="utf-8", bilingual=False)
        pasted = Upload(Path("pasted.txt"), "\n".join(self.lines).encode("utf-8", "replace"))
        source = self.source.code if self.source else None
        self._desk, self._id = workspace.desk, workspace.translate_files([pasted], settings, source, self.target.code)
        self.results = [None if line.strip() else Result(at, line, "skipped") for at, line in enumerate(self.lines)]
        return self._id

    def cancel(self) -> None:
        with suppress(InputError):  # it has just ended
            self._desk.cancel(self._id)

    def run(self, inbox: Inbox | None = None) -> Generator[Sequence[Result]]:
        """`stop` ends only the following."""
        with self._desk.open(self._id) as job:
            while (record := job.record).is_active:
                self._look(job)
                yield ()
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
