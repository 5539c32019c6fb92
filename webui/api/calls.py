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
from inference.jobs.paths import naming, read_stream
from inference.jobs.uploads import Upload
from inference.pipelines.service import Pipelines
from inference.service.runner import require_translator
from inference.service.service import Service
from inference.service.texts import Translated
from inference.service.workspace import Workspace
from inference.store.job_list import JobRecord
from inference.translation.profile import Profile
from webui.transfers import upload_name

Value = TypeVar("Value")


def service_of(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


def pipelines_of(request: Request) -> Pipelines:
    pipelines: Pipelines = request.app.state.pipelines
    return pipelines


def workspace_of(request: Request) -> Workspace:
    if request.state.user is None:
        raise RuntimeError("A route has not asked who is calling")
    return service_of(request).workspace(request.state.user)


def profile_of(request: Request) -> Profile:
    return require_translator(service_of(request).translator).profile


def model_name_of(request: Request) -> str:
    return require_translator(service_of(request).translator).model_name


def flag_as_json(flag: Flag | None) -> dict[str, Any] | None:
    return {"code": flag.code, "reason": flag.reason} if flag else None


def require_translated(results: Sequence[Translated]) -> Sequence[Translated]:
    """For clients that cannot show a flag, and would take a text's source for its translation."""
    for result in results:
        if result.flag and result.flag.code in UNTRANSLATED:
            kind = InputError if result.flag.code == "unsupported_language" else Untranslated
            which = f"Text {result.number + 1} of {len(results)}" if len(results) > 1 else "The text"
            raise kind(f"{which} could not be translated. {result.flag.reason}")
    return results


async def unless_gone(request: Request, work: Awaitable[Value]) -> Value:
    """Work is cancelled when its caller hangs up. The request's body must have been read."""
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


def given(upload: object, max_file_mb: int, name: str = "") -> Upload:
    """It reads the file, so it belongs on a thread."""
    if not isinstance(upload, UploadFile):
        raise InputError("Send the file in a multipart form, in the field 'file'.")
    path, data = Path(upload_name(name or upload.filename or "")), read_stream(upload.file, max_file_mb)
    if path.suffix.lower() != ".zip":
        with naming(path.name):
            formats.require_known(path.name)
    return Upload(path, data)


async def ended(request: Request, job: str, seconds: float) -> JobRecord:
    """The job once it has ended, or as it is after so many seconds."""
    deadline, pause, jobs = time.monotonic() + seconds, 0.02, workspace_of(request).desk.jobs
    while (record := await service_of(request).compute(jobs.get, job)).is_active and time.monotonic() < deadline:
        await asyncio.sleep(pause := min(pause * 1.5, 0.5))
    return record


def failure_of(workspace: Workspace, record: JobRecord) -> str:
    """Why a job of one file, which is no longer active, has no whole result. Empty if it has one."""
    if record.state != "done":
        return record.error or workspace.worker.storage_errors.get(record.id) or f"The job is {record.state}."
    with workspace.desk.open(record.id) as job:
        count, first = job.rows.untranslated()
        if first and first.flag:
            return (
                f"{count:,} of its texts could not be translated, the first at {job.place(first.file, first.place)}. "
                f"{first.flag.reason} They can be corrected in job {job.id}."
            )
        return next(iter(job.failures()), "")
