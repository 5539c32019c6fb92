"""What can be done in the Jobs tab."""

from dataclasses import replace
from pathlib import Path

from inference.core.errors import DuiyiError, InputError
from inference.core.message import Message
from inference.jobs import review, review_sheet
from inference.jobs.desk import Desk
from inference.jobs.file_job import FileJob
from inference.jobs.worker import Worker
from webui import render
from webui.panels import job_view
from webui.panels.parts import PAGE_ROWS, Answer, Asked

_REFUSALS_SHOWN = 20


class JobsPanel:
    def __init__(self, desk: Desk, worker: Worker) -> None:
        self._desk, self._worker = desk, worker

    def answer(self, asked: Asked, upload: Path | None = None) -> Answer:
        try:
            message = self._act(asked, upload)
        except DuiyiError as error:
            if asked.action == "save":
                return Answer(problem=render.say(error.message))
            message = render.notice(error.message)
        answer = Answer({} if asked.action == "refresh" else {"message": message})
        if asked.job and not (asked.action == "delete" and not message):
            try:
                with self._desk.open(asked.job) as job:
                    return self._show_job(job, asked, answer)
            except DuiyiError as error:
                answer.regions["message"] = render.notice(error.message)
        return self._show_list(0 if asked.job else asked.start, answer)

    def _act(self, asked: Asked, upload: Path | None) -> str:
        """Gives a notice, if there is something to say."""
        simple = {"cancel": self._desk.cancel, "resume": self._worker.resume, "delete": self._desk.delete}
        if asked.action in simple:
            simple[asked.action](asked.on)
        elif asked.action in ("retry", "save", "upload"):
            with self._desk.open(asked.job) as job:
                if upload:
                    return _imported(review_sheet.import_sheet(self._desk, job, upload))
                if asked.action == "save":
                    self._save(job, asked)
                elif asked.action == "retry" and review.retry_flagged(job, keep_outputs=True):
                    self._worker.resume(job.id)
        return ""

    def _save(self, job: FileJob, asked: Asked) -> None:
        segment, _, language = asked.row.partition(":")
        if not segment.isdecimal():
            raise InputError("This job has no such row.", "该任务中没有这一行。")
        row = review.find_row(job, int(segment), language)
        review.correct(self._desk, job, [(row, review.checked(row, asked.target))])

    def _show_list(self, start: int, answer: Answer) -> Answer:
        total = self._desk.jobs.count()
        start = start if start < total else 0
        listing = job_view.job_list(
            self._desk.jobs.newest(PAGE_ROWS, start), total, start, self._desk.settings.keep_days
        )
        answer.regions |= {"head": listing, "tools": "", "rows": "", "notes": ""}
        answer.view = {"job": "", "search": "", "start": start, "version": ""}
        return answer

    def _show_job(self, job: FileJob, asked: Asked, answer: Answer) -> Answer:
        record = job.record
        if record.state == "interrupted":
            record = replace(record, error=record.error or self._worker.storage_errors.get(job.id, ""))
        # While a job runs, its rows are drawn again only for news that could be on the first page.
        counts = [min(record.progress.get(name, 0), PAGE_ROWS) for name in ("flagged", "translated", "cached")]
        version = f"{record.state} {counts if record.is_active else record.updated} {bool(record.error)}"
        is_new = asked.action != "refresh" or version != asked.version
        if is_new or record.is_active:
            answer.regions["head"] = job_view.head(job, record)
        if is_new:
            answer.regions["rows"] = rows = job_view.rows(job, asked.search, asked.start)
            answer.regions["tools"] = job_view.tools() if rows else ""
            answer.regions["notes"] = job_view.notes(job)
        answer.view = {"job": job.id, "search": asked.search, "start": asked.start, "version": version}
        return answer


def _imported(imported: review_sheet.Imported) -> str:
    count, refused = imported.corrected, len(imported.refused)
    summary = Message(
        f"Rows corrected: {count:,}. Refused: {refused:,}.", f"已修正 {count:,} 行，未采用 {refused:,} 行。"
    )
    return render.notice(summary, "warning" if refused else "success") + "".join(
        map(render.notice, imported.refused[:_REFUSALS_SHOWN])
    )
