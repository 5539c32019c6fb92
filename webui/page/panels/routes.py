"""The routes under /page, which only the page itself uses. They are no API, and may change."""

import tempfile
from collections.abc import AsyncIterator
from pathlib import Path
from typing import IO, Annotated, Literal

from fastapi import APIRouter, Form, Header, HTTPException, Query, Request, Response, UploadFile
from fastapi.concurrency import run_in_threadpool
from pydantic import Json

from inference.core.errors import DuiyiError, InputError
from inference.core.history import History
from inference.jobs.addresses import review as address_review
from inference.jobs.addresses.alias_files import aliases_as_csv
from inference.jobs.addresses.job import AddressJob
from inference.jobs.paths import check_size, read_stream
from inference.jobs.repository import Desk
from inference.jobs.translate import review_sheet, terminology
from inference.jobs.uploads import Upload
from inference.pipelines.job import PipelineJob
from inference.pipelines.plan import KIND as PIPELINE
from inference.pipelines.service import Pipelines
from inference.service.service import Service
from inference.store.aliases import AliasList
from webui.api.paths import PIPELINE_FILES
from webui.page import examples, render
from webui.page.panels.aliases import AliasesPanel
from webui.page.panels.jobs import JobsPanel
from webui.page.panels.parts import Answer, Asked
from webui.page.panels.pipelines import Edit, Edited, Editor
from webui.page.panels.status import StatusPanel
from webui.page.panels.terms import TermsPanel
from webui.transfers import attachment, job_result, upload_name

_MAX_ACTION_MB = 8
Panel = Literal["jobs", "match", "run", "terms", "aliases", "status"]
# A foreign page cannot send a header of its own choice without asking, and nothing here says yes.
OwnPage = Annotated[str, Header(alias="X-Duiyi-Page")]


def page_routes(service: Service, pipelines: Pipelines, history: History) -> APIRouter:
    router = APIRouter(prefix="/page")

    def desk_of(request: Request) -> Desk:
        return service.workspace(request.state.user).desk

    def answer(panel: Panel, request: Request, asked: Asked, upload: Path | None = None) -> Answer:
        workspace = service.workspace(request.state.user)
        profile = failover.profile if (failover := service.loaded) else None
        if asked.action == "example" and panel in ("jobs", "status"):
            try:
                asked.job = examples.any_job(workspace, profile)
            except DuiyiError as error:
                return Answer({"message": render.notice(error.message)})
        panels: dict[str, JobsPanel | TermsPanel | AliasesPanel | StatusPanel] = {
            "jobs": JobsPanel(workspace),
            "match": JobsPanel(workspace, has_list=False),
            "run": JobsPanel(workspace, has_list=False),
            "terms": TermsPanel(workspace.desk, profile.usual_target if profile else "en"),
            "aliases": AliasesPanel(workspace.desk),
            "status": StatusPanel(history, service, request.state.user),
        }
        return panels[panel].answer(asked, upload)

    @router.post("/pipelines/edit")
    def edit_pipeline(edit: Edit, request: Request, _: OwnPage) -> Edited:
        return Editor(pipelines, service.workspace(request.state.user), edit).answer()

    @router.post(PIPELINE_FILES.removeprefix("/page"))
    def edit_with_files(
        edit: Annotated[Json[Edit], Form()], file: list[UploadFile], request: Request, _: OwnPage
    ) -> Edited:
        limit = service.settings.max_file_mb
        uploads = [Upload(Path(upload_name(own.filename or "")), read_stream(own.file, limit)) for own in file[:2]]
        return Editor(pipelines, service.workspace(request.state.user), edit).answer(uploads)

    @router.post("/{panel}")
    async def act(panel: Panel, request: Request, _: OwnPage) -> Answer:
        try:
            asked = Asked.model_validate_json(b"".join([chunk async for chunk in _body(request, _MAX_ACTION_MB)]))
        except ValueError as error:
            raise HTTPException(422, "This is not an action of the page.") from error
        return await run_in_threadpool(answer, panel, request, asked)

    @router.post("/{panel}/upload")
    async def upload(panel: Panel, asked: Annotated[Asked, Query()], request: Request, _: OwnPage) -> Answer:
        try:
            with tempfile.TemporaryDirectory() as folder:
                path = Path(folder, upload_name(asked.name))
                with path.open("wb") as file:
                    async for chunk in _body(request, service.settings.max_file_mb):
                        file.write(chunk)
                return await run_in_threadpool(answer, panel, request, asked, path)
        except (InputError, OSError) as error:
            return Answer({"message": render.notice(getattr(error, "message", None) or str(error))})

    @router.get("/jobs/{job_id}/{what}")
    def download(
        job_id: str, what: Literal["files", "review", "report", "pipeline"], request: Request, language: str = "en"
    ) -> Response:
        desk, in_chinese = desk_of(request), language == "zh"
        record = desk.jobs.get(job_id)
        if what == "pipeline" or (what == "report" and record.kind == PIPELINE):
            with PipelineJob(desk, job_id) as run:
                if what == "report":
                    return _file(desk, f"report-{job_id}.json", run.report())
                return _file(desk, "pipeline.yaml", run.rows.state()["graph"].encode())
        is_translation = record.is_translation
        if what == "files" or (what == "report" and not is_translation):
            return job_result(desk, job_id, in_chinese=in_chinese)
        if not is_translation:
            with AddressJob(desk, job_id) as addresses:
                data = address_review.export_sheet(addresses, in_chinese=in_chinese)
        else:
            with desk.open(job_id) as job:
                is_sheet = what == "review"
                data = (
                    review_sheet.export_sheet(job, in_chinese=in_chinese)
                    if is_sheet
                    else job.report().to_json().encode()
                )
        return _file(desk, f"{what}-{job_id}.{'xlsx' if what == 'review' else 'json'}", data)

    @router.get("/terms/{name}.{kind}")
    def export(name: Literal["glossary", "corrections"], kind: Literal["csv", "tmx"], request: Request) -> Response:
        desk, file = desk_of(request), f"{name}.{kind}"
        return _file(desk, file, terminology.export_pairs(terminology.list_named(name, desk.home), file))

    @router.get("/aliases.csv")
    def export_aliases(request: Request) -> Response:
        desk = desk_of(request)
        return _file(desk, "aliases.csv", aliases_as_csv(AliasList(desk.home).all()))

    return router


def _file(desk: Desk, name: str, data: bytes) -> Response:
    def write(file: IO[bytes]) -> str:
        file.write(data)
        return name

    return attachment(desk, write)


async def _body(request: Request, max_mb: int) -> AsyncIterator[bytes]:
    size = 0
    async for chunk in request.stream():
        check_size(size := size + len(chunk), max_mb)
        yield chunk
