"""What can be done in the Jobs tab."""

from pathlib import Path
from typing import Any

from inference.core.errors import DuiyiError
from inference.jobs.addresses.job import AddressJob
from inference.jobs.addresses.parsing import ParseJob
from inference.jobs.job import AnyJob
from inference.jobs.reviewable import Correction, reviewable
from inference.jobs.translate.checking.job import CheckJob
from inference.jobs.translate.job import TranslationJob
from inference.pipelines.job import PipelineJob
from inference.service.workspace import Workspace
from webui.page.panels import workbench
from webui.page.panels.job_views import AddressView, JobView, ParseView, PipelineView
from webui.page.panels.parts import PAGE_ROWS, Answer, Asked, Page, Panel, Regions
from webui.page.render import notice
from webui.templating import macros

VIEWS: dict[type[AnyJob], type[JobView[Any]]] = {
    TranslationJob: workbench.Workbench,
    CheckJob: workbench.Workbench,
    AddressJob: AddressView,
    ParseJob: ParseView,
    PipelineJob: PipelineView,
}


class JobsPanel(Panel):
    def __init__(self, workspace: Workspace, outage: str, *, has_list: bool = True) -> None:
        """The Match and Pipelines tabs have no list: each shows the job that was started in it, or nothing."""
        self._workspace, self._outage, self._has_list = workspace, outage, has_list

    def _act(self, asked: Asked, upload: Path | None) -> Regions:
        workspace = self._workspace
        on_any_job = {"cancel": workspace.cancel, "resume": workspace.resume, "delete": workspace.delete}
        if upload:
            with workspace.open(asked.job) as job:
                return {"message": macros("jobs").imported(*reviewable(job).import_review_sheet(upload))}
        if asked.action in on_any_job:
            on_any_job[asked.action](asked.on)
            if asked.action == "delete":
                asked.job, asked.start = "", 0 if asked.job else asked.start
        elif asked.action in workbench.ACTIONS:
            return workbench.act_on_rows(workspace, asked)
        elif asked.action in ("threshold", "decide", "reject-all"):
            with workspace.open_as(AddressJob, asked.on or asked.job) as addresses:
                self._act_on_pairs(addresses, asked)
        elif asked.action == "retry":
            with workspace.open(asked.on) as job:
                if job.retry_flagged(keep_outputs=True):
                    workspace.resume(job.id)
        return {"offer": ""} if asked.action == "show" and not asked.job else {}

    def _act_on_pairs(self, job: AddressJob, asked: Asked) -> None:
        if asked.action == "threshold":
            job.set_threshold(asked.value)
        elif asked.action == "reject-all":
            job.reject_all(asked.row)
        elif asked.value:
            job.correct([Correction(asked.row, is_same=asked.value != "different", keeps_alias=asked.value == "alias")])
        else:
            job.undo([asked.row])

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
        answer.regions |= {"head": "", "tools": "", "rows": "", "notes": "", "offer": ""}
        if self._has_list:
            page = Page(start, total, self._workspace.summaries(PAGE_ROWS, start))
            answer.regions["head"] = macros("jobs").job_list(page, self._outage)
        answer.view = Asked(start=start).view("")

    def _draw_job(self, job: AnyJob, asked: Asked, answer: Answer) -> None:
        summary = job.summary()
        view = VIEWS.get(type(job), JobView)(job, summary, asked, self._outage, has_list=self._has_list)
        news = view.news() if summary.is_active else summary.updated
        version = f"{job.id} {summary.state} {news} {bool(summary.error)}"
        is_new = asked.action != "refresh" or version != asked.version
        if not asked.version.startswith(job.id):  # it has just been opened
            answer.drafts, answer.regions["offer"] = {job.id: self._workspace.drafts(job.id)}, ""
        if is_new or summary.is_active:
            answer.regions |= view.head()
        if is_new:
            answer.regions |= view.body()
        answer.view = asked.view(version)
