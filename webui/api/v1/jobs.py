"""Files as stored jobs: submit, follow, review and download."""

from dataclasses import asdict
from datetime import UTC, datetime
from functools import partial
from typing import Annotated, Any

from fastapi import APIRouter, Form, Query, Request, Response
from fastapi.concurrency import run_in_threadpool

from inference.core.errors import InputError, WrongState
from inference.jobs.request import JobRequest
from inference.jobs.reviewable import Correction, reviewable
from inference.jobs.summary import JobSummary
from inference.jobs.translate.reviewed import JobOfTranslations
from inference.pipelines.graph.source import MAX_BYTES, graph_text
from inference.service.workspace import Workspace
from webui.api.calls import ended, read_upload, workspace_of
from webui.api.v1.job_bodies import Corrections, FlaggedRows, JobDetail, Jobs, NewJob, Rows
from webui.http.bodies import JsonRoute
from webui.http.transfers import job_result

router = APIRouter(prefix="/api/v1/jobs", tags=["Jobs"], route_class=JsonRoute)

_NOTES_SHOWN = 1000
_SETTINGS = {
    "quality",
    "replace",
    "bilingual",
    "pictures",
    "pdf_to_word",
    "update",
    "context",
    "style",
    "encoding",
    "header_row",
    "level",
    "threshold",
}
Start = Annotated[int, Query(ge=0, le=2**40)]
Limit = Annotated[int, Query(ge=1, le=1000)]


def _as_json(job: JobSummary) -> dict[str, Any]:
    failed_files = f"{job.failed_files:,} of its files could not be translated. Any others can be downloaded."
    return {
        "id": job.id,
        "kind": job.kind,
        "title": job.title,
        "state": job.outcome,
        "created": datetime.fromtimestamp(job.created, UTC),
        "progress": round(job.share, 4),
        "flagged": job.progress.flagged,
        "error": job.error or (failed_files if job.failed_files else None),
        "expires": datetime.fromtimestamp(job.expires, UTC) if job.expires else None,
    }


def _detail(workspace: Workspace, job_id: str) -> dict[str, Any]:
    with workspace.open(job_id) as job:
        summary = job.summary()
        return {
            **_as_json(summary),
            "nodes": summary.progress.nodes,
            "bottleneck": summary.progress.bottleneck or None,
            "counts": job.counts(),
            "models": summary.progress.models,
            "failed": job.failures(),
            "notes": list(map(asdict, job.notes(_NOTES_SHOWN))),
        }


@router.post("", status_code=202, response_model=JobDetail)
def submit_job(asked: Annotated[NewJob, Form(media_type="multipart/form-data")], request: Request) -> object:
    """The job goes on after a restart, and shows in the page's Jobs tab."""
    workspace = workspace_of(request)
    settings = workspace.settings.changed(**asked.model_dump(include=_SETTINGS))
    read = partial(read_upload, max_file_mb=settings.max_file_mb)
    wanted = JobRequest(
        kind=asked.kind or ("pipeline" if asked.pipeline else "translate"),
        files=list(map(read, asked.file)),
        reference=read(asked.reference) if asked.reference else None,
        background=read(asked.background) if asked.background else None,
        pipeline=graph_text(asked.pipeline.file.read(MAX_BYTES + 1)) if asked.pipeline else None,
        earlier=read(asked.earlier) if asked.earlier else None,
        skipped_columns=list(filter(None, asked.skip_column)),
        source=asked.source,
        targets=asked.target,
        columns=list(filter(None, asked.column)),
        reference_columns=list(filter(None, asked.reference_column)),
        keep=list(filter(None, asked.keep)),
        glossaries=[asked.glossary] if asked.glossary else [],
    )
    return _detail(workspace, workspace.submit_request(wanted, settings))


@router.get("", response_model=Jobs)
def list_jobs(request: Request, start: Start = 0, limit: Limit = 100) -> object:
    """The caller's own, the newest first."""
    workspace = workspace_of(request)
    return {"total": workspace.job_count(), "jobs": list(map(_as_json, workspace.summaries(limit, start)))}


@router.get("/{job_id}", response_model=JobDetail)
async def get_job(job_id: str, request: Request, wait: Annotated[float, Query(ge=0, le=20)] = 0) -> object:
    """With `wait`, the answer comes when the job ends, or after that many seconds."""
    await ended(request, job_id, wait)
    return await run_in_threadpool(_detail, workspace_of(request), job_id)


@router.get("/{job_id}/flagged", response_model=FlaggedRows)
def flagged_rows(job_id: str, request: Request, start: Start = 0, limit: Limit = 100) -> object:
    """The rows, or the doubtful pairs of addresses, that nobody has corrected yet. Translations come by risk."""
    with workspace_of(request).open(job_id) as job:
        total, rows = job.flagged(start, limit)
    return {"total": total, "rows": rows}


@router.get("/{job_id}/rows", response_model=Rows)
def all_rows(job_id: str, request: Request, start: Start = 0, limit: Limit = 100) -> object:
    """Of a translation or a check: the flagged rows and then the others, each by risk. The others have no code."""
    with workspace_of(request).open_as(JobOfTranslations, job_id) as job:  # type: ignore[type-abstract]
        total, rows = job.all_rows(start, limit)
    return {"total": total, "rows": rows}


@router.post("/{job_id}/corrections", response_model=JobDetail)
def correct_rows(job_id: str, asked: Corrections, request: Request) -> object:
    """All are taken, or none. They go into the next download, and are remembered for later work."""
    workspace = workspace_of(request)
    if undone := [sent.row for sent in asked.corrections if sent.undo]:
        if len(undone) < len(asked.corrections):
            raise InputError("Send undos and corrections in requests of their own.")
        workspace.undo(job_id, undone)
        return _detail(workspace, job_id)
    with workspace.open(job_id) as job:
        corrections = [
            Correction(sent.row, sent.translation, sent.same, keeps_alias=sent.keep_alias) for sent in asked.corrections
        ]
        reviewable(job).correct(corrections)
    return _detail(workspace, job_id)


@router.get(
    "/{job_id}/download", response_class=Response, responses={200: {"content": {"application/octet-stream": {}}}}
)
def download_result(job_id: str, request: Request, partial: bool = False) -> Response:
    """The file, or a zip of several. With `partial`, an unfinished translation too: the rest keeps its source."""
    workspace = workspace_of(request)
    if (state := workspace.summary(job_id).state) != "done" and not partial:
        raise WrongState(f"The job is {state}, not done.")
    return job_result(workspace, job_id)


@router.post("/{job_id}/cancel", response_model=JobDetail)
def cancel_job(job_id: str, request: Request) -> object:
    """What is finished is kept."""
    workspace_of(request).cancel(job_id)
    return _detail(workspace_of(request), job_id)


@router.post("/{job_id}/resume", response_model=JobDetail)
def resume_job(job_id: str, request: Request) -> object:
    workspace = workspace_of(request)
    if (state := workspace.summary(job_id).outcome) in ("queued", "done"):
        raise WrongState(f"The job is {state} already.")
    workspace.resume(job_id)
    return _detail(workspace, job_id)


@router.delete("/{job_id}", status_code=204)
def delete_job(job_id: str, request: Request) -> None:
    """With its stored files and its text in the caches. Corrections stay."""
    workspace_of(request).delete(job_id)
