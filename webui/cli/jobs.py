"""`duiyi jobs`, `duiyi cache`, `duiyi glossary` and `duiyi corrections`."""

import sys
import time
from argparse import Namespace
from importlib import import_module
from pathlib import Path

from inference.core.errors import InputError
from inference.core.privacy import Access
from inference.core.settings import Settings
from inference.formats.naming import require_fitting_name
from inference.jobs.delivery import Delivery
from inference.jobs.erasing import clear_cache
from inference.jobs.paths import check_outputs
from inference.jobs.progress import progress_of
from inference.jobs.repository import Desk
from inference.jobs.translate import review, review_sheet, terminology
from inference.jobs.translate.job import FileJob
from inference.jobs.translate.plan import Plan
from webui.cli.terminal import output_path, resumed, run_with_progress, summarise, tell


def jobs(arguments: Namespace, settings: Settings) -> int:
    with Desk(settings) as desk:
        if arguments.action in (None, "list"):
            return _list(desk)
        if arguments.action in ("cancel", "delete"):
            (desk.cancel if arguments.action == "cancel" else desk.delete)(arguments.id)
            tell(f"Job {arguments.id} is {'cancelled' if arguments.action == 'cancel' else 'deleted'}.")
            return 0
        if (kind := desk.jobs.get(arguments.id).kind) != "translate":
            commands = import_module("webui.cli.pipelines" if kind == "pipeline" else "webui.cli.addresses")
            return int(commands.job_action(arguments, desk))
        with desk.open(arguments.id) as job:
            actions = {"resume": _run, "retry": _run, "download": _download, "review": _review, "correct": _correct}
            return actions[arguments.action](arguments, desk, job)


def _list(desk: Desk) -> int:
    desk.expire("command", "python")
    records, encoding = desk.jobs.newest(), sys.stdout.encoding
    print(f"{'ID':8}  {'STATE':11}  {'DONE':>4}  {'FLAGGED':>7}  {'STARTED':16}  {'EXPIRES':10}  {'TO':8}  FILES")
    for record in records:
        progress, started = progress_of(record), time.strftime("%Y-%m-%d %H:%M", time.localtime(record.created))
        share = 1 if record.state == "done" else progress.share
        targets = ",".join(Plan.of(record.plan).targets) if record.is_translation else record.kind
        title = "".join(filter(str.isprintable, record.title)).encode(encoding, "replace").decode(encoding)
        if record.failed_files:
            title += f" ({record.failed_files} failed)"
        expiry = desk.expiry_of(record)
        expires = time.strftime("%Y-%m-%d", time.localtime(expiry)) if expiry else "-"
        print(
            f"{record.id}  {record.outcome:11}  {int(100 * share):3}%  {progress.flagged:7}  "
            f"{started}  {expires:10}  {targets:8}  {title}"
        )
    return 0


def _run(arguments: Namespace, desk: Desk, job: FileJob) -> int:
    desk.settings = resumed(desk.settings, job.plan, arguments)
    if arguments.action == "retry":
        review.retry_flagged(job)
    written = run_with_progress(job, desk)
    status = summarise(job, written)
    if not job.plan.delivers:
        tell(f"Get the result with: duiyi jobs download {job.id}")
    return status


def _download(arguments: Namespace, desk: Desk, job: FileJob) -> int:
    with desk.jobs.fetching(job.id):
        download = job.download()
        path = output_path(job.files, arguments.output, download.name)
        if download.name.endswith(".zip") and path.suffix.lower() != ".zip" and (path.is_file() or not path.exists()):
            raise InputError(f"This job's files come as a zip, so name the output {path.stem}.zip, or a folder.")
        require_fitting_name(path.name, download.name)
        with job.delivery().writing(path, job.access()) as file:
            download.write(file)
    if download.is_partial:
        tell("The job is not finished: rows without a translation keep their source.")
    tell(*(f"duiyi: {failure}" for failure in job.failures()), f"Wrote {path}")
    return 0


def _review(arguments: Namespace, _: Desk, job: FileJob) -> int:
    path = output_path(job.files, arguments.output, f"review-{job.id}.xlsx")
    require_fitting_name(path.name, "review.xlsx")
    job.delivery().write(path, review_sheet.export_sheet(job), job.access())
    tell(
        f"Wrote {path}. Change its translations, or mark them as right.",
        f"Then run: duiyi jobs correct {job.id} {path}",
    )
    return 0


def _correct(arguments: Namespace, desk: Desk, job: FileJob) -> int:
    imported = review_sheet.import_sheet(desk, job, Path(arguments.file))
    tell(*(f"duiyi: {refusal}" for refusal in imported.refused))
    tell(f"{imported.corrected} rows corrected, {job.progress.flagged} still flagged.")
    tell(f"Get the rebuilt files with: duiyi jobs download {job.id}")
    return InputError.exit_status if imported.refused else 0


def cache(_: Namespace, settings: Settings) -> int:
    clear_cache(settings)
    tell("The cache is empty.")
    return 0


def pair_list(arguments: Namespace, settings: Settings) -> int:
    path = Path(arguments.file)
    with Desk(settings) as desk:
        store = terminology.list_named(arguments.command, desk.home)
        if arguments.action == "export":
            check_outputs([path], [desk.home.path])
            Delivery(desk.home).write(path, terminology.export_pairs(store, path.name), Access())
            tell(f"Wrote {path}")
        else:
            pairs = terminology.load_pairs(path, settings.max_file_mb)
            tell(f"Saved {terminology.save_pairs(store, pairs, arguments.source, arguments.to)} entries.")
    return 0
