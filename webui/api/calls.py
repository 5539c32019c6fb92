"""What the routes of every dialect do alike."""

import asyncio
import time
from collections.abc import Awaitable, Sequence
from pathlib import Path
from typing import Any, TypeVar

from fastapi import Request
from starlette.datastructures import UploadFile
from starlette.requests import ClientDisconnect

from inference import formats
from inference.core.errors import InputError, Untranslated
from inference.core.segment import UNTRANSLATED, Flag
from inference.core.settings import Settings
from inference.jobs.paths import naming, read_stream
from inference.jobs.summary import JobSummary
from inference.jobs.translate.job import TranslationJob
from inference.jobs.translate.plan import TranslationPlan
from inference.jobs.uploads import Upload
from inference.service.service import Service
from inference.service.texts import Translated
from inference.service.workspace import Workspace
from inference.translation.profile import Profile
from webui.http.transfers import upload_name

Value = TypeVar("Value")


def service_of(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


def workspace_of(request: Request) -> Workspace:
    if request.state.user is None:
        raise RuntimeError("A route has not asked who is calling")
    return service_of(request).workspace(request.state.user)


def profile_of(request: Request) -> Profile:
    return service_of(request).required_translator().profile


def model_name_of(request: Request) -> str:
    return service_of(request).required_translator().model_name


def flag_as_json(flag: Flag | None) -> dict[str, Any] | None:
    if flag is None:
        return None
    return {
        "code": flag.code,
        "reason": flag.reason,
        "source_words": flag.words.source,
        "translation_words": flag.words.translation,
    }


def require_translated(results: Sequence[Translated]) -> Sequence[Translated]:
    """The results, unless one has failed. It is for clients that cannot show a flag, and would take the source."""
    for result in results:
        if result.flag and result.flag.code in UNTRANSLATED:
            kind = InputError if result.flag.code == "unsupported_language" else Untranslated
            which = f"Text {result.number + 1} of {len(results)}" if len(results) > 1 else "The text"
            raise kind(f"{which} could not be translated. {result.flag.reason}")
    return results


async def unless_gone(request: Request, work: Awaitable[Value]) -> Value:
    """Await some work, and cancel it if its caller hangs up. The request's body must have been read."""
    task, hang_up = asyncio.ensure_future(work), asyncio.ensure_future(_hang_up(request))
    try:
        await asyncio.wait((task, hang_up), return_when=asyncio.FIRST_COMPLETED)
        if not task.done():
            raise ClientDisconnect
        return task.result()
    finally:
        task.cancel()
        hang_up.cancel()


async def _hang_up(request: Request) -> None:
    while (await request.receive())["type"] != "http.disconnect":
        pass


def read_upload(upload: object, max_file_mb: int, name: str = "") -> Upload:
    """A file of a form. It reads the file, so it belongs on a thread."""
    if not isinstance(upload, UploadFile):
        raise InputError("Send the file in a multipart form, in the field 'file'.")
    path, data = Path(upload_name(name or upload.filename or "")), read_stream(upload.file, max_file_mb)
    if path.suffix.lower() != ".zip":
        with naming(path.name):
            formats.require_known(path.name)
    return Upload(path, data)


async def ended(request: Request, job_id: str, seconds: float) -> JobSummary:
    """The job once it has ended, or as it is after so many seconds."""
    deadline, pause, workspace = time.monotonic() + seconds, 0.02, workspace_of(request)
    while (
        job := await service_of(request).compute(workspace.summary, job_id)
    ).is_active and time.monotonic() < deadline:
        await asyncio.sleep(pause := min(pause * 1.5, 0.5))
    return job


def translate_upload(
    workspace: Workspace,
    upload: Upload,
    settings: Settings,
    source: str | None,
    target: str,
    glossaries: Sequence[str] = (),
) -> str:
    """Start the job for one file, and return its id."""
    return workspace.submit(TranslationPlan.new(settings, source, target, (), glossaries), [upload])


def failure_of(workspace: Workspace, summary: JobSummary) -> str:
    """Why a job of one file, which is no longer active, has no whole result. Empty if it has one."""
    if summary.state != "done":
        return summary.error or f"The job is {summary.state}."
    with workspace.open_as(TranslationJob, summary.id) as job:
        return job.why_not_whole()
