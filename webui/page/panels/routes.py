"""The routes under /page, which only the page itself uses. They are no API, and may change."""

import tempfile
from collections.abc import AsyncIterator
from pathlib import Path
from typing import IO, Annotated, Literal
from urllib.parse import unquote

from fastapi import APIRouter, Depends, Form, Header, HTTPException, Query, Request, Response, UploadFile
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel, Json

from inference.core.errors import DuiyiError, InputError
from inference.core.history import History
from inference.core.message import Message, sentences
from inference.jobs.paths import check_size, read_stream
from inference.jobs.reviewable import reviewable
from inference.jobs.translate.job import TranslationJob
from inference.jobs.uploads import Upload
from inference.pipelines.job import PipelineJob
from inference.service.service import Service
from inference.service.workspace import Workspace
from webui.http.paths import PIPELINE_FILES
from webui.http.transfers import attachment, job_result, upload_name
from webui.page import examples, render
from webui.page.panels.jobs import JobsPanel
from webui.page.panels.lists import ALIASES, CORRECTIONS, TERMS, ListPanel
from webui.page.panels.parts import Answer, Asked, Panel
from webui.page.panels.pipelines import Edit, Edited, Editor
from webui.page.panels.status import StatusPanel

_MAX_ACTION_MB = 8
PanelName = Literal["jobs", "match", "run", "terms", "aliases", "status"]


def _require_own_page(
    request: Request,
    _: Annotated[str, Header(alias="X-Duiyi-Page")],
    user: Annotated[str | None, Header(alias="X-Duiyi-User")] = None,
) -> None:
    """A foreign page cannot send a header of its own choice without asking, and nothing here says yes.

    All tabs share one cookie, so a tab names the user that it was opened for: another may have logged in since.
    """
    if user is not None and unquote(user) != request.state.user:
        raise HTTPException(401, "This tab's login has ended.")


OwnPage = Annotated[None, Depends(_require_own_page)]


class DraftChanges(BaseModel):
    scope: str
    changes: dict[str, str | None]


def page_routes(service: Service, history: History) -> APIRouter:
    router = APIRouter(prefix="/page")

    def workspace_of(request: Request) -> Workspace:
        return service.workspace(request.state.user)

    def answer(panel: PanelName, request: Request, asked: Asked, upload: Path | None = None) -> Answer:
        workspace = workspace_of(request)
        profile = failover.profile if (failover := service.loaded) else None
        if asked.action == "example" and panel in ("jobs", "status"):
            try:
                asked.job = examples.any_job(workspace, profile)
            except DuiyiError as error:
                return Answer({"message": render.notice(error.message)})
        usual_target = profile.usual_target if profile else "en"
        panels: dict[str, Panel] = {
            "jobs": JobsPanel(workspace, service.outage),
            "match": JobsPanel(workspace, service.outage, has_list=False),
            "run": JobsPanel(workspace, service.outage, has_list=False),
            "terms": ListPanel(workspace, [TERMS, CORRECTIONS], usual_target),
            "aliases": ListPanel(workspace, [ALIASES], usual_target),
            "status": StatusPanel(history, service, request.state.user),
        }
        return panels[panel].answer(asked, upload)

    @router.post("/state")
    async def state(request: Request, _: OwnPage) -> dict[str, str]:
        waiting = Message("Work goes on by itself once it does.", "恢复后会自动继续。")
        outage = render.notice(sentences(service.outage, waiting)) if service.outage else ""
        return {"user": request.state.user, "outage": outage}

    @router.post("/drafts")
    def keep_drafts(sent: DraftChanges, request: Request, _: OwnPage) -> bool:
        workspace_of(request).change_drafts(sent.scope, sent.changes)
        return True

    @router.post("/pipelines/edit")
    def edit_pipeline(edit: Edit, request: Request, _: OwnPage) -> Edited:
        return Editor(service, workspace_of(request), edit).answer()

    @router.post(PIPELINE_FILES.removeprefix("/page"))
    def edit_with_files(
        edit: Annotated[Json[Edit], Form()], file: list[UploadFile], request: Request, _: OwnPage
    ) -> Edited:
        limit = service.settings.max_file_mb
        uploads = [Upload(Path(upload_name(sent.filename or "")), read_stream(sent.file, limit)) for sent in file[:2]]
        return Editor(service, workspace_of(request), edit).answer(uploads)

    @router.post("/{panel}")
    async def act(panel: PanelName, request: Request, _: OwnPage) -> Answer:
        try:
            asked = Asked.model_validate_json(b"".join([chunk async for chunk in _body(request, _MAX_ACTION_MB)]))
        except ValueError as error:
            raise HTTPException(422, "This is not an action of the page.") from error
        return await run_in_threadpool(answer, panel, request, asked)

    @router.post("/{panel}/upload")
    async def upload(panel: PanelName, asked: Annotated[Asked, Query()], request: Request, _: OwnPage) -> Answer:
        try:
            with tempfile.TemporaryDirectory() as folder:
                path = Path(folder, upload_name(asked.name))
                with path.open("wb") as file:
                    async for chunk in _body(request, service.settings.max_file_mb):
                        file.write(chunk)
                return await run_in_threadpool(answer, panel, request, asked, path)
        except (InputError, OSError) as error:
            return Answer({"message": render.notice(getattr(error, "message", None) or str(error))})

    @router.get("/jobs/{job_id}/pages/{file}/{number}")
    def page_picture(job_id: str, file: int, number: int, request: Request, language: str = "") -> Response:
        with workspace_of(request).open_as(TranslationJob, job_id) as job:
            picture = job.page_picture(file, language, number)
        return Response(picture, media_type="image/png", headers={"Cache-Control": "no-store"})

    @router.get("/jobs/{job_id}/{what}")
    def download(
        job_id: str,
        what: Literal["files", "review", "proofreading", "report", "pipeline"],
        request: Request,
        language: str = "en",
    ) -> Response:
        workspace, in_chinese = workspace_of(request), language == "zh"
        if what == "files":
            return job_result(workspace, job_id, in_chinese=in_chinese)
        if what == "pipeline":
            with workspace.open_as(PipelineJob, job_id) as pipeline:
                return _file(workspace, "pipeline.yaml", pipeline.graph_text.encode())
        with workspace.open(job_id) as job:
            if what == "report":
                return _file(workspace, f"report-{job_id}.json", job.report_json())
            return _file(
                workspace,
                f"review-{job_id}.xlsx",
                reviewable(job).review_sheet(in_chinese=in_chinese, is_whole=what == "proofreading"),
            )

    @router.get("/lists/{name}.{kind}")
    def export(
        name: Literal["glossary", "corrections", "aliases"], kind: Literal["csv", "tmx"], request: Request
    ) -> Response:
        workspace, file = workspace_of(request), f"{name}.{kind}"
        return _file(workspace, file, workspace.lists[name].export(file))

    return router


def _file(workspace: Workspace, name: str, data: bytes) -> Response:
    def write(file: IO[bytes]) -> str:
        file.write(data)
        return name

    return attachment(workspace, write)


async def _body(request: Request, max_mb: int) -> AsyncIterator[bytes]:
    size = 0
    async for chunk in request.stream():
        check_size(size := size + len(chunk), max_mb)
        yield chunk
