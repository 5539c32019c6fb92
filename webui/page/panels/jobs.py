"""What can be done in the Jobs tab."""

from dataclasses import replace
from pathlib import Path

from inference.core.errors import DuiyiError
from inference.core.message import Message
from inference.jobs.addresses import review as address_review
from inference.jobs.addresses.job import AddressJob
from inference.jobs.translate import review, review_sheet
from inference.jobs.translate.job import FileJob
from inference.pipelines.job import PipelineJob
from inference.pipelines.plan import KIND as PIPELINE
from inference.service.workspace import Workspace
from inference.store.job_list import JobRecord
from webui.page import render
from webui.page.panels import address_view, job_view, pipeline_view
from webui.page.panels.parts import EXAMPLE, PAGE_ROWS, Answer, Asked

_REFUSALS_SHOWN = 20


class JobsPanel:
    def __init__(self, workspace: Workspace, *, has_list: bool = True) -> None:
        """The Match and Pipelines tabs have no list: each shows the job that was started in it, or nothing."""
        self._desk, self._worker, self._has_list = workspace.desk, workspace.worker, has_list
        self._resume, self._delete = workspace.resume, workspace.delete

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
                record = self._record(asked.job)
                if record.kind == PIPELINE:
                    with PipelineJob(self._desk, asked.job) as run:
                        return pipeline_view.show(run, record, asked, answer, has_list=self._has_list)
                if not record.is_translation:
                    with AddressJob(self._desk, asked.job) as addresses:
                        return address_view.show(addresses, record, asked, answer, has_list=self._has_list)
                with self._desk.open(asked.job) as job:
                    return self._show_job(job, record, asked, answer)
            except DuiyiError as error:
                answer.regions["message"] = render.notice(error.message)
        return self._show_list(0 if asked.job else asked.start, answer)

    def _record(self, job: str) -> JobRecord:
        record = self._desk.jobs.get(job)
        if record.state == "interrupted":
            return replace(record, error=record.error or self._worker.storage_errors.get(job, ""))
        return record

    def _act(self, asked: Asked, upload: Path | None) -> str:
        """Gives a notice, if there is something to say."""
        simple = {"cancel": self._desk.cancel, "resume": self._resume, "delete": self._delete}
        if asked.action in simple:
            simple[asked.action](asked.on)
        elif asked.action in ("decide", "threshold") or (upload and not self._record(asked.job).is_translation):
            return self._act_on_addresses(asked, upload)
        elif asked.action in ("retry", "save", "upload"):
            with self._desk.open(asked.job) as job:
                if upload:
                    return _imported(review_sheet.import_sheet(self._desk, job, upload))
                if asked.action == "save":
                    self._save(job, asked)
                elif asked.action == "retry" and review.retry_flagged(job, keep_outputs=True):
                    self._resume(job.id)
        return ""

    def _act_on_addresses(self, asked: Asked, upload: Path | None) -> str:
        with AddressJob(self._desk, asked.job) as job:
            if upload:
                return _imported(address_review.import_sheet(job, upload))
            if asked.action == "threshold":
                job.set_threshold(asked.value)
            else:
                is_same = {"same": True, "different": False}.get(asked.value)
                address_review.decide(job, [(address_review.find_pair(job, asked.row), is_same)])
        return ""

    def _save(self, job: FileJob, asked: Asked) -> None:
        row = review.row_named(job, asked.row)
        review.correct(self._desk, job, [(row, review.checked(row, asked.target))])

    def _show_list(self, start: int, answer: Answer) -> Answer:
        total = self._desk.jobs.count()
        start = start if start < total else 0
        listing = job_view.job_list(self._desk.jobs.newest(PAGE_ROWS, start), total, start, self._desk.expiry_of)
        listing += EXAMPLE * (not total)
        answer.regions |= {"head": listing * self._has_list, "tools": "", "rows": "", "notes": ""}
        answer.view = {"job": "", "search": "", "start": start, "version": ""}
        return answer

    def _show_job(self, job: FileJob, record: JobRecord, asked: Asked, answer: Answer) -> Answer:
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
