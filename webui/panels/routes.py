"""The routes under /page, which only the page itself uses. They are no API, and may change."""

import tempfile
from collections.abc import AsyncIterator, Callable, Iterator
from pathlib import Path, PurePosixPath
from typing import IO, Annotated, Literal
from urllib.parse import quote

from fastapi import APIRouter, Header, HTTPException, Query, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import PlainTextResponse, Response, StreamingResponse

from inference.core.errors import DuiyiError, InputError, StorageError
from inference.core.message import printable
from inference.jobs import review_sheet, terminology
from inference.jobs.addresses import review as address_review
from inference.jobs.addresses.alias_files import aliases_as_csv
from inference.jobs.addresses.job import AddressJob, output_name
from inference.jobs.desk import Desk
from inference.jobs.paths import check_size
from inference.jobs.worker import Worker
from inference.store.aliases import AliasList
from inference.translation.profile import Profile
from webui import render
from webui.panels.aliases import AliasesPanel
from webui.panels.jobs import JobsPanel
from webui.panels.parts import Answer, Asked
from webui.panels.terms import TermsPanel

_MAX_ACTION_MB = 8
Panel = Literal["jobs", "match", "terms", "aliases"]
# A foreign page cannot send a header of its own choice without asking, and nothing here says yes.
OwnPage = Annotated[str, Header(alias="X-Duiyi-Page")]


def page_routes(desk: Desk, worker: Worker, profile: Profile | None) -> APIRouter:
    router = APIRouter(prefix="/page")
    panels: dict[str, JobsPanel | TermsPanel | AliasesPanel] = {
        "jobs": JobsPanel(desk, worker),
        "match": JobsPanel(desk, worker, has_list=False),
        "terms": TermsPanel(desk, profile.targets if profile else ("en",)),
        "aliases": AliasesPanel(desk),
    }

    @router.post("/{panel}")
    async def act(panel: Panel, request: Request, _: OwnPage) -> Answer:
        try:
            asked = Asked.model_validate_json(b"".join([chunk async for chunk in _body(request, _MAX_ACTION_MB)]))
        except ValueError as error:
            raise HTTPException(422, "This is not an action of the page.") from error
        return await run_in_threadpool(panels[panel].answer, asked)

    @router.post("/{panel}/upload")
    async def upload(panel: Panel, asked: Annotated[Asked, Query()], request: Request, _: OwnPage) -> Answer:
        try:
            with tempfile.TemporaryDirectory() as folder:
                name = "".join(filter(str.isprintable, PurePosixPath(asked.name.replace("\\", "/")).name))[-60:]
                path = Path(folder, name.lstrip(".") or "upload")
                with path.open("wb") as file:
                    async for chunk in _body(request, desk.settings.max_file_mb):
                        file.write(chunk)
                return await run_in_threadpool(panels[panel].answer, asked, path)
        except (InputError, OSError) as error:
            return Answer({"message": render.notice(getattr(error, "message", None) or str(error))})

    @router.get("/jobs/{job_id}/{what}")
    def download(job_id: str, what: Literal["files", "review", "report"], language: str = "en") -> Response:
        def write(file: IO[bytes]) -> str:
            if not desk.jobs.get(job_id).is_translation:
                return _write_address_file(desk, job_id, what, file, in_chinese=language == "zh")
            with desk.open(job_id) as job:
                if what == "files":
                    files = job.download()
                    files.write(file)
                    return files.name
                is_sheet = what == "review"
                file.write(
                    review_sheet.export_sheet(job, in_chinese=language == "zh")
                    if is_sheet
                    else job.report().to_json().encode()
                )
                return f"{what}-{job.id}.{'xlsx' if is_sheet else 'json'}"

        return _attachment(write, desk.home.folder)

    @router.get("/terms/{name}.{kind}")
    def export(name: Literal["glossary", "corrections"], kind: Literal["csv", "tmx"]) -> Response:
        def write(file: IO[bytes]) -> str:
            file.write(terminology.export_pairs(terminology.list_named(name, desk.home), f"{name}.{kind}"))
            return f"{name}.{kind}"

        return _attachment(write, desk.home.folder)

    @router.get("/aliases.csv")
    def export_aliases() -> Response:
        def write(file: IO[bytes]) -> str:
            file.write(aliases_as_csv(AliasList(desk.home).all()))
            return "aliases.csv"

        return _attachment(write, desk.home.folder)

    return router


def _write_address_file(desk: Desk, job_id: str, what: str, file: IO[bytes], *, in_chinese: bool) -> str:
    with AddressJob(desk, job_id) as job:
        job.require_done()
        if what == "review":
            file.write(address_review.export_sheet(job, in_chinese=in_chinese))
            return f"review-{job.id}.xlsx"
        file.write(job.result(job.settle(), in_chinese=in_chinese))
        return output_name(job.plan.kind, job.name)


async def _body(request: Request, max_mb: int) -> AsyncIterator[bytes]:
    size = 0
    async for chunk in request.stream():
        check_size(size := size + len(chunk), max_mb)
        yield chunk


def _attachment(write: Callable[[IO[bytes]], str], folder: Path) -> Response:
    """Made whole before the first byte is sent, so that a failure cannot look like a short file."""
    try:
        try:
            file = tempfile.TemporaryFile(dir=folder)  # noqa: SIM115 - it lives as long as the response
            name = write(file)
            file.flush()
        except OSError as error:
            raise StorageError.at(folder, error) from error
    except DuiyiError as error:
        return PlainTextResponse(printable(error), 404 if isinstance(error, InputError) else 500)
    headers = {
        "Content-Disposition": f"attachment; filename*=UTF-8''{quote(printable(name), safe='')}",
        "Content-Length": str(file.tell()),
        "Cache-Control": "no-store",
        "X-Content-Type-Options": "nosniff",
    }

    def chunks() -> Iterator[bytes]:
        with file:
            file.seek(0)
            yield from iter(lambda: file.read(2**20), b"")

    return StreamingResponse(chunks(), headers=headers, media_type="application/octet-stream")
