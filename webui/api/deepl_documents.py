"""DeepL's routes for documents. A document is a job."""

import hmac
from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel, Field

from inference import formats
from inference.core.errors import InputError, NotFound
from webui.api.calls import ended, failure_of, profile_of, read_upload, service_of, translate_upload, workspace_of
from webui.api.deepl import LISTS, Options
from webui.http.bodies import described, parameters
from webui.http.errors import Refusal
from webui.http.transfers import job_result

router = APIRouter(prefix="/v2/document", tags=["DeepL"])

# The client sleeps five seconds between questions, so a short job is worth waiting for.
_WAIT_SECONDS = 3


class NewDocument(Options):
    file: Any = Field(json_schema_extra={"type": "string", "format": "binary"})
    filename: str = ""
    output_format: str = Field("", description="docx, to get a Word file for a pdf. An xls needs xlsx.")


class Handle(BaseModel):
    document_key: str


@router.post("", openapi_extra=described(NewDocument, "multipart/form-data"))
async def upload_document(request: Request) -> dict[str, str]:
    asked, workspace = NewDocument.model_validate(await parameters(request, LISTS)), workspace_of(request)
    settings = asked.settings(workspace.settings, profile_of(request))
    target = profile_of(request).target(asked.target_lang)

    def submit() -> dict[str, str]:
        file = read_upload(asked.file, settings.max_file_mb, asked.filename)
        sent = formats.extension_of(file.path.name)[1:]
        wanted = asked.output_format.lower() or sent
        result = formats.extension_of(formats.converted_name(file.path.name, keeps_layout=wanted != "docx"))[1:]
        if wanted != result:
            raise InputError(f"A {sent} file comes back as {result}. Ask for that: output_format={result}.")
        job = translate_upload(
            workspace, file, settings.changed(pdf_to_word=wanted == "docx"), asked.source, target.code, asked.glossaries
        )
        return {"document_id": job, "document_key": workspace.document_key(job)}

    return await run_in_threadpool(submit)


async def _status(request: Request, job: str) -> dict[str, Any]:
    key, workspace = Handle.model_validate(await parameters(request)).document_key, workspace_of(request)
    if not hmac.compare_digest(key.encode(), (await service_of(request).compute(workspace.document_key, job)).encode()):
        raise NotFound("There is no document with that id and key.")
    summary = await ended(request, job, _WAIT_SECONDS)
    progress = summary.progress
    if summary.is_active:
        left = {} if progress.seconds_left is None else {"seconds_remaining": round(progress.seconds_left)}
        return {"document_id": job, "status": "translating" if summary.state == "running" else "queued", **left}
    if failure := await run_in_threadpool(failure_of, workspace, summary):
        return {"document_id": job, "status": "error", "error_message": failure}
    return {
        "document_id": job,
        "status": "done",
        "billed_characters": progress.counts["characters"],
        "flagged": progress.flagged,
    }


@router.get("/{document_id}", include_in_schema=False)
@router.post("/{document_id}", openapi_extra=described(Handle))
async def document_status(document_id: str, request: Request) -> dict[str, Any]:
    """Its id is that of a job, whose `flagged` rows /api/v1 and the page show."""
    return await _status(request, document_id)


@router.get("/{document_id}/result", include_in_schema=False)
@router.post("/{document_id}/result", openapi_extra=described(Handle), response_class=Response)
async def document_result(document_id: str, request: Request) -> Response:
    status = await _status(request, document_id)
    if status["status"] == "error":
        raise InputError(status["error_message"])
    if status["status"] != "done":
        raise Refusal("unavailable", "The document is not finished yet.")
    return await run_in_threadpool(job_result, workspace_of(request), document_id)
