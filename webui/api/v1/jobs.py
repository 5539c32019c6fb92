"""Files as stored jobs: submit, follow, review and download."""

from dataclasses import asdict
from datetime import UTC, datetime
from typing import Annotated, Any

from fastapi import APIRouter, Form, Query, Request, Response
from fastapi.concurrency import run_in_threadpool

from inference.core.errors import InputError, WrongState
from inference.jobs.addresses import review as address_review
from inference.jobs.addresses.job import AddressJob
from inference.jobs.addresses.plan import AddressPlan
from inference.jobs.progress import progress_of
from inference.jobs.translate import review
from inference.jobs.translate.backgrounds import text_of_file
from inference.pipelines.graph.source import MAX_BYTES, graph_text
from inference.pipelines.job import PipelineJob
from inference.pipelines.plan import KIND as PIPELINE
from inference.service.workspace import Workspace
from inference.store.job_list import JobRecord
from webui.api.bodies import JsonRoute
from webui.api.calls import ended, flag_as_json, given, pipelines_of, workspace_of
from webui.api.v1.job_bodies import Corrections, FlaggedRows, JobDetail, Jobs, NewJob
from webui.transfers import job_result

router = APIRouter(prefix="/api/v1/jobs", tags=["Jobs"], route_class=JsonRoute)

_NOTES_SHOWN = 1000
_SETTINGS = {"quality", "replace", "bilingual", "context", "style", "encoding", "level", "threshold"}
Start = Annotated[int, Query(ge=0, le=2**40)]
Limit = Annotated[int, Query(ge=1, le=1000)]


def _summary(workspace: Workspace, record: JobRecord) -> dict[str, Any]:
    progress = progress_of(record)
    unstored = workspace.worker.storage_errors.get(record.id) if record.state == "interrupted" else None
    return {
        "id": record.id,
        "kind": record.kind,
        "title": record.title,
        "state": record.outcome,
        "created": datetime.fromtimestamp(record.created, UTC),
        "progress": 1 if record.state == "done" else round(progress.share, 4),
        "flagged": progress.flagged,
        "error": record.error or unstored or _failed_files(record),
        "expires": datetime.fromtimestamp(expiry, UTC) if (expiry := workspace.desk.expiry_of(record)) else None,
    }


def _failed_files(record: JobRecord) -> str | None:
    if not record.failed_files:
        return None
    return f"{record.failed_files:,} of its files could not be translated. Any others can be downloaded."


def _detail(workspace: Workspace, job_id: str) -> dict[str, Any]:
    record = workspace.desk.jobs.get(job_id)
    progress, summary = asdict(progress_of(record)), _summary(workspace, record)
    if record.kind == PIPELINE:
        with PipelineJob(workspace.desk, job_id) as run:
            notes, own = [asdict(note) for _, note in run.files.notes(_NOTES_SHOWN)], run.progress
        counts = {"rows": own.rows, "done": own.done, "dropped": own.dropped}
        figures = {"nodes": own.nodes, "bottleneck": own.bottleneck or None}
        return {**summary, **figures, "counts": counts, "models": {}, "failed": [], "notes": notes}
    if not record.is_translation:
        counts = {name: progress[name] for name in ("rows", "matched", "not_addresses")}
        return {**summary, "counts": counts, "models": {}, "failed": [], "notes": []}
    counts = {"segments": progress["total"], **{name: progress[name] for name in ("translated", "cached", "skipped")}}
    with workspace.desk.open(job_id) as job:
        notes = list(map(asdict, job.notes(_NOTES_SHOWN)))
        return {
            **summary,
            "counts": counts,
            "models": progress["models"],
            "flagged": job.progress.flagged,
            "failed": job.failures(),
            "notes": notes,
        }


@router.post("", status_code=202, response_model=JobDetail)
def submit_job(asked: Annotated[NewJob, Form(media_type="multipart/form-data")], request: Request) -> object:
    """The job goes on after a restart, and shows in the page's Jobs tab."""
    workspace = workspace_of(request)
    settings = workspace.settings.changed(**asked.model_dump(include=_SETTINGS))
    kind = asked.kind or (PIPELINE if asked.pipeline else "translate")
    if bool(asked.reference) != (kind == "link") and kind != PIPELINE:
        raise InputError("A link job needs a reference file, and only that or a pipeline takes one.")
    if bool(asked.pipeline) != (kind == PIPELINE):
        raise InputError("A pipeline job needs the file of its pipeline, and no other kind takes one.")
    uploads = [*asked.file, *[asked.reference] * bool(asked.reference)]
    files, columns = [given(upload, settings.max_file_mb) for upload in uploads], list(filter(None, asked.column))
    if asked.pipeline:
        if len(asked.file) != 1 or columns or asked.target or asked.glossary or asked.reference_column:
            raise InputError("A pipeline takes one file, and names its own columns and languages.")
        text = graph_text(asked.pipeline.file.read(MAX_BYTES + 1))
        job = pipelines_of(request).start(workspace, text, files, settings)
    elif kind == "translate":
        if asked.background:
            text = text_of_file(given(asked.background, settings.max_file_mb), settings)
            settings = settings.changed(background_text=text)
        glossaries = [asked.glossary] if asked.glossary else []
        job = workspace.translate_files(files, settings, asked.source, asked.target, columns, glossaries)
    elif len(asked.file) != 1 or (kind == "pairs" and len(columns) != 2):
        raise InputError("An address job takes one file, and for pairs two columns.")
    else:
        plan = AddressPlan.new(kind, settings, columns, list(filter(None, asked.reference_column)))
        job = workspace.match_files(files, plan)
    return _detail(workspace, job)


@router.get("", response_model=Jobs)
def list_jobs(request: Request, start: Start = 0, limit: Limit = 100) -> object:
    """The caller's own, the newest first."""
    workspace = workspace_of(request)
    jobs = workspace.desk.jobs
    return {"total": jobs.count(), "jobs": [_summary(workspace, record) for record in jobs.newest(limit, start)]}


@router.get("/{job_id}", response_model=JobDetail)
async def get_job(job_id: str, request: Request, wait: Annotated[float, Query(ge=0, le=20)] = 0) -> object:
    """With `wait`, the answer comes when the job ends, or after that many seconds."""
    await ended(request, job_id, wait)
    return await run_in_threadpool(_detail, workspace_of(request), job_id)


@router.get("/{job_id}/flagged", response_model=FlaggedRows)
def flagged_rows(job_id: str, request: Request, start: Start = 0, limit: Limit = 100) -> object:
    """The rows, or the doubtful pairs of addresses, that nobody has corrected yet."""
    desk = workspace_of(request).desk
    if (record := desk.jobs.get(job_id)).kind == PIPELINE:
        with PipelineJob(desk, job_id) as run:
            return {"total": run.rows.flag_count(), "rows": [own._asdict() for own in run.rows.flags(start, limit)]}
    if not record.is_translation:
        with AddressJob(desk, job_id) as addresses:
            total, pairs = addresses.rows.listing("open", addresses.settings.threshold, start, limit)
        names = ("row", "place1", "address1", "place2", "address2", "score", "reason")
        values = [
            (str(own.id), own.a_place, own.a_text, own.b_place, own.b_text, own.score, own.reason) for own in pairs
        ]
        return {"total": total, "rows": [dict(zip(names, own, strict=True)) for own in values]}
    with desk.open(job_id) as job:
        rows = [
            {"row": f"{row.segment}:{row.language}", "place": job.place(row.file, row.place)}
            | {
                "language": row.language,
                "source": row.source,
                "translation": row.translation,
                "model": row.model or None,
            }
            | (flag_as_json(row.flag) or {})
            for row in job.rows.flagged(start, limit)
        ]
        return {"total": job.progress.flagged, "rows": rows}


@router.post("/{job_id}/corrections", response_model=JobDetail)
def correct_rows(job_id: str, asked: Corrections, request: Request) -> object:
    """All are taken, or none. They go into the next download, and are remembered for later work."""
    workspace = workspace_of(request)
    desk, corrections = workspace.desk, asked.corrections
    if (record := desk.jobs.get(job_id)).kind == PIPELINE:
        raise InputError("A pipeline's rows cannot be corrected here. Its output marks them, in the column 'flags'.")
    if record.is_translation:
        with desk.open(job_id) as job:
            rows = [(review.row_named(job, own.row), own.translation or "") for own in corrections]
            review.correct(desk, job, [(row, review.checked(row, text)) for row, text in rows])
    elif any(own.same is None for own in corrections):
        raise InputError("Say of each pair whether it is the same: true or false.")
    else:
        with AddressJob(desk, job_id) as addresses:
            address_review.decide(
                addresses, [(address_review.find_pair(addresses, own.row), own.same) for own in corrections]
            )
    return _detail(workspace, job_id)


@router.get(
    "/{job_id}/download", response_class=Response, responses={200: {"content": {"application/octet-stream": {}}}}
)
def download_result(job_id: str, request: Request, partial: bool = False) -> Response:
    """The file, or a zip of several. With `partial`, an unfinished translation too: the rest keeps its source."""
    desk = workspace_of(request).desk
    if (state := desk.jobs.get(job_id).state) != "done" and not partial:
        raise WrongState(f"The job is {state}, not done.")
    return job_result(desk, job_id)


@router.post("/{job_id}/cancel", response_model=JobDetail)
def cancel_job(job_id: str, request: Request) -> object:
    """What is finished is kept."""
    workspace_of(request).desk.cancel(job_id)
    return _detail(workspace_of(request), job_id)


@router.post("/{job_id}/resume", response_model=JobDetail)
def resume_job(job_id: str, request: Request) -> object:
    workspace = workspace_of(request)
    if (state := workspace.desk.jobs.get(job_id).outcome) in ("queued", "done"):
        raise WrongState(f"The job is {state} already.")
    workspace.resume(job_id)
    return _detail(workspace, job_id)


@router.delete("/{job_id}", status_code=204)
def delete_job(job_id: str, request: Request) -> None:
    """With its stored files and its text in the caches. Corrections stay."""
    workspace_of(request).delete(job_id)
