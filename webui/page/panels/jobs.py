"""What can be done in the Jobs tab."""

from pathlib import Path

from inference.core.errors import DuiyiError
from inference.jobs.addresses.job import AddressJob
from inference.jobs.job import AnyJob
from inference.jobs.reviewable import Correction, reviewable
from inference.service.workspace import Workspace
from webui.page.panels.job_views import VIEWS, JobView
from webui.page.panels.parts import PAGE_ROWS, Answer, Asked, Page, Panel
from webui.page.render import notice
from webui.templating import macros


class JobsPanel(Panel):
    def __init__(self, workspace: Workspace, *, has_list: bool = True) -> None:
        """The Match and Pipelines tabs have no list: each shows the job that was started in it, or nothing."""
        self._workspace, self._has_list = workspace, has_list

    def _act(self, asked: Asked, upload: Path | None) -> str:
        workspace = self._workspace
        on_any_job = {"cancel": workspace.cancel, "resume": workspace.resume, "delete": workspace.delete}
        if asked.action in on_any_job:
            on_any_job[asked.action](asked.on)
            if asked.action == "delete":
                asked.job, asked.start = "", 0 if asked.job else asked.start
        elif asked.action == "threshold":
            with workspace.open_as(AddressJob, asked.job) as addresses:
                addresses.set_threshold(asked.value)
        elif asked.action == "reject-all":
            with workspace.open_as(AddressJob, asked.job) as addresses:
                addresses.reject_all(asked.row)
        elif upload or asked.action in ("retry", "save", "decide"):
            with workspace.open(asked.job) as job:
                return self._review(job, asked, upload)
        return ""

    def _review(self, job: AnyJob, asked: Asked, upload: Path | None) -> str:
        if upload:
            summary: str = macros("jobs").imported(*reviewable(job).import_review_sheet(upload))
            return summary
        if asked.action == "save":
            reviewable(job).correct([Correction(asked.row, asked.target)])
        elif asked.action == "decide":
            is_same = {"same": True, "alias": True, "different": False}.get(asked.value)
            decision = Correction(asked.row, None, is_same, is_undo=is_same is None, keeps_alias=asked.value == "alias")
            reviewable(job).correct([decision])
        elif job.retry_flagged(keep_outputs=True):
            self._workspace.resume(job.id)
        return ""

    def _draw(self, asked: Asked, answer: Answer) -> None:
        if asked.job:
            try:
                with self._workspace.open(asked.job) as job:
                    self._draw_job(job, asked, answer)
                return
            except DuiyiError as error:
                answer.regions["message"] = notice(error.message)
        self._draw_list(0 if asked.job else asked.start, answer)

    def _draw_list(self, start: int, answer: Answer) -> None:
        total = self._workspace.job_count()
        start = start if start < total else 0
        answer.regions |= {"head": "", "tools": "", "rows": "", "notes": ""}
        if self._has_list:
            page = Page(start, total, self._workspace.summaries(PAGE_ROWS, start))
            answer.regions["head"] = macros("jobs").job_list(page)
        answer.view = {"job": "", "search": "", "start": start, "version": ""}

    def _draw_job(self, job: AnyJob, asked: Asked, answer: Answer) -> None:
        summary = job.summary()
        view = VIEWS.get(type(job), JobView)(job, summary, asked, has_list=self._has_list)
        version = f"{summary.state} {view.news() if summary.is_active else summary.updated} {bool(summary.error)}"
        is_new = asked.action != "refresh" or version != asked.version
        if is_new or summary.is_active:
            answer.regions |= view.head()
        if is_new:
            answer.regions |= view.body()
        answer.view = {"job": job.id, "search": asked.search, "start": asked.start, "version": version}
