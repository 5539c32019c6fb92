"""Pasted lines. Many are a stored job like any file, followed line by line while somebody looks."""

from collections.abc import Generator, Sequence
from contextlib import suppress
from pathlib import Path

from inference.core.errors import Cancelled, DuiyiError, InputError
from inference.core.message import sentences
from inference.core.settings import Settings
from inference.jobs.translate.job import TranslationJob
from inference.jobs.translate.lines import INTERACTIVE_LINES, LinesJob
from inference.jobs.translate.plan import TranslationPlan
from inference.jobs.translate.report import MEANING
from inference.jobs.uploads import Upload
from inference.service.workspace import Workspace
from inference.serving.batching.inbox import Inbox
from inference.store.job.review_rows import RowFilter
from inference.translation.brief import Result

_POLL_SECONDS = 0.4


class StoredLines(LinesJob):
    def submit(self, workspace: Workspace) -> str:
        settings = self.settings.changed(encoding="utf-8", bilingual=False)
        pasted = Upload(Path("pasted.txt"), "\n".join(self.lines).encode("utf-8", "replace"))
        if any("\n" in line for line in self.lines):  # cells, which only a table keeps whole
            cells = "".join('"' + line.replace('"', '""') + '"\n' for line in self.lines)
            pasted, settings = (
                Upload(Path("pasted.csv"), cells.encode("utf-8", "replace")),
                settings.changed(header_row=0),
            )
        source = self.source.code if self.source else None
        self._workspace = workspace
        self._id = workspace.submit(TranslationPlan.new(settings, source, self.target.code), [pasted])
        self.results = [None if line.strip() else Result(at, line, "skipped") for at, line in enumerate(self.lines)]
        return self._id

    def cancel(self) -> None:
        with suppress(InputError):  # it has just ended
            self._workspace.cancel(self._id)

    def run(self, inbox: Inbox | None = None) -> Generator[Sequence[Result]]:
        """Follow the stored job. `stop` ends only the following."""
        with self._workspace.open_as(TranslationJob, self._id) as job:
            while (record := job.data.record).is_active:
                self._look(job)
                yield ()
                if self.stop.wait(_POLL_SECONDS):
                    raise Cancelled
            # A job that has been cancelled may still be storing its last rows.
            with job.data.repository.lock(self._id, wait=30):
                self._look(job)
            if errors := list(filter(None, (record.error, *job.failures()))):
                raise DuiyiError(errors[0])
            if record.state != "done":
                raise Cancelled

    def _look(self, job: TranslationJob) -> None:
        progress = job.data.progress
        if progress.done != self.progress.done or not job.data.record.is_active:
            unchecked = sentences(*(note.reason for note in job.notes(20) if note.place == MEANING))
            for row in job.rows(RowFilter(), 0, len(self.lines))[1]:
                at = int(row.place.removeprefix("line ").removeprefix("A")) - 1
                flag, risk = (None, 0.0) if row.is_checked else (row.flag, row.risk)
                self.results[at] = Result(at, row.translation, "translated", flag, risk=risk, unchecked=unchecked)
        self.progress = progress


def start_lines(
    workspace: Workspace, settings: Settings, lines: Sequence[str], source: str, target: str, background: str | None
) -> LinesJob:
    """The job for some lines, for the caller to run. `background` is the upload that the settings' text came from."""
    kind = StoredLines if len(lines) > INTERACTIVE_LINES else LinesJob
    job = kind(workspace.runtime.required_translator(), settings, lines, source, target)
    job.home = workspace.home
    if isinstance(job, StoredLines):
        workspace.note_upload(job.submit(workspace), background)
    return job
