"""`duiyi jobs`."""

import sys
import time
from argparse import Namespace
from pathlib import Path

from inference.core.errors import InputError
from inference.core.settings import Settings
from inference.jobs.job import AnyJob
from inference.jobs.reviewable import reviewable
from inference.service.workspace import Workspace
from webui.cli.running import conclude, run_with_progress
from webui.cli.terminal import tell, tell_written


def jobs(arguments: Namespace, settings: Settings) -> int:
    with Workspace(settings) as workspace:
        if arguments.action in (None, "list"):
            _list(workspace)
        elif arguments.action == "cancel":
            workspace.cancel(arguments.id)
            tell(f"Job {arguments.id} is cancelled.")
        elif arguments.action == "delete":
            workspace.delete(arguments.id)
            tell(f"Job {arguments.id} is deleted.")
        else:
            actions = {"resume": _run, "retry": _run, "download": _download, "review": _review, "correct": _correct}
            with workspace.open(arguments.id) as job:
                return actions[arguments.action](arguments, job)
    return 0


def _list(workspace: Workspace) -> None:
    workspace.expire()
    summaries, encoding = workspace.summaries(), sys.stdout.encoding
    print(f"{'ID':8}  {'STATE':11}  {'DONE':>4}  {'FLAGGED':>7}  {'STARTED':16}  {'EXPIRES':10}  {'TO':8}  FILES")
    for job in summaries:
        started = time.strftime("%Y-%m-%d %H:%M", time.localtime(job.created))
        expires = time.strftime("%Y-%m-%d", time.localtime(job.expires)) if job.expires else "-"
        title = "".join(filter(str.isprintable, job.title)).encode(encoding, "replace").decode(encoding)
        if job.failed_files:
            title += f" ({job.failed_files} failed)"
        print(
            f"{job.id}  {job.outcome:11}  {int(100 * job.share):3}%  {job.progress.flagged:7}  "
            f"{started}  {expires:10}  {job.short_label:8}  {title}"
        )


def _run(arguments: Namespace, job: AnyJob) -> int:
    job.go_on_with_its_model(named=[name for name, value in vars(arguments).items() if value is not None])
    if arguments.action == "retry":
        job.retry_flagged()
    status = conclude(job, run_with_progress(job))
    if not job.plan.is_delivered:
        tell(f"Get the result with: duiyi jobs download {job.id}")
    return status


def _download(arguments: Namespace, job: AnyJob) -> int:
    written, summary = job.save(arguments.output), job.summary()
    if summary.state != "done":
        tell("The job is not finished: rows without a translation keep their source.")
    tell(*(f"duiyi: {failure}" for failure in job.failures()))
    if summary.progress.flagged:
        tell(f"Still flagged: {summary.progress.flagged}.")
    tell_written(written)
    return 0


def _review(arguments: Namespace, job: AnyJob) -> int:
    job = reviewable(job)
    path = job.save_review_sheet(arguments.output, is_whole=arguments.all)
    tell(f"Wrote {path}. {job.sheet.instruction}", f"Then run: duiyi jobs correct {job.id} {path}")
    return 0


def _correct(arguments: Namespace, job: AnyJob) -> int:
    job = reviewable(job)
    imported = job.import_review_sheet(Path(arguments.file))
    tell(
        *(f"duiyi: {refusal}" for refusal in imported.refused),
        f"{imported.corrected} {job.sheet.outcome}, {job.summary().progress.flagged} still flagged.",
        *job.offers(),
        f"Get the rebuilt result with: duiyi jobs download {job.id}",
    )
    return InputError.exit_status if imported.refused else 0
