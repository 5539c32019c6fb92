"""What the commands print while a job runs, and after it."""

import sys
from argparse import Namespace
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tqdm import tqdm

from inference.core.errors import InputError, StorageError, Untranslated
from inference.core.keys import is_same_endpoint, seal_of
from inference.core.message import printable
from inference.core.settings import Settings
from inference.jobs import direct
from inference.jobs.paths import check_outputs, read_stream
from inference.jobs.progress import Progress
from inference.jobs.repository import Desk
from inference.jobs.translate.job import FileJob
from inference.jobs.translate.plan import Plan, model_settings
from inference.jobs.uploads import Upload, upload_from
from inference.service.translating import FlaggedError
from inference.store.job_files import JobFiles

if TYPE_CHECKING:
    from inference.pipelines.plan import PipelinePlan

LINES_SHOWN = 10


def tell(*lines: str) -> None:
    """File names and users' text may hold control characters, which a terminal would obey."""
    for line in lines:
        print("".join(own if own.isprintable() else " " for own in printable(line)), file=sys.stderr)


def given_as(name: str, settings: Settings) -> Upload:
    if name == "-":
        return Upload(Path("-"), read_stream(sys.stdin.buffer, settings.max_file_mb))
    return upload_from(Path(name), settings)


def path_for(wanted: str | None, name: str) -> Path:
    """What was asked for may be a file, a folder or nothing."""
    path = Path(wanted or name)
    return path / name if path.is_dir() or str(wanted).endswith(("/", "\\")) else path


def destination(wanted: str | None, given: Upload, name: str) -> Path | None:
    """Of a new job's one output, whose usual `name` is beside its input. None is standard output."""
    if wanted == "-" or (str(given.path) == "-" and not wanted):
        return None
    return path_for(wanted, name) if wanted else given.path.with_name(name)


def output_path(files: JobFiles, wanted: str | None, name: str) -> Path:
    path = path_for(wanted, name)
    check_outputs([path], [input.path for input in files.inputs().values()])
    return path


def resumed(settings: Settings, plan: "Plan | PipelinePlan", arguments: Namespace) -> Settings:
    """A job goes on with the model that it began with, unless the command names another."""
    stored = plan.model_settings
    if arguments.model is not None or arguments.endpoint is not None:
        stored = {name: value for name, value in stored.items() if name not in model_settings(settings)}
    chosen = settings.changed(**{name: own for name, own in stored.items() if getattr(arguments, name, None) is None})
    if settings.endpoint_key and stored.get("endpoint") and not _is_the_jobs_key(settings, plan, arguments):
        tell(
            f"The job goes on at {chosen.endpoint}, without a key: the one that is set was not given for that "
            "endpoint. Use --endpoint-key to give it one, or --endpoint to name another."
        )
        return replace(chosen, endpoint_key="")
    return chosen


def _is_the_jobs_key(settings: Settings, plan: "Plan | PipelinePlan", arguments: Namespace) -> bool:
    endpoint = plan.model_settings["endpoint"]
    if arguments.endpoint_key is not None or is_same_endpoint(settings.endpoint, endpoint):
        return True
    if plan.key_seal is None:
        return not settings.endpoint
    return plan.key_seal == seal_of(endpoint, settings.endpoint_key)


def tell_written(paths: Sequence[Path]) -> None:
    here = Path.cwd()
    tell(*(f"Wrote {path.relative_to(here) if path.is_relative_to(here) else path}" for path in paths[:LINES_SHOWN]))
    if len(paths) > LINES_SHOWN:
        tell(f"Wrote {len(paths) - LINES_SHOWN} more.")


def progress_bar() -> "tqdm[Any]":
    layout = "{desc}{percentage:3.0f}% {bar} {elapsed}{postfix}"
    return tqdm(total=1.0, bar_format=layout, leave=False, disable=None, delay=1, miniters=0)


@contextmanager
def resumable(job: str) -> Iterator[None]:
    try:
        yield
    except (KeyboardInterrupt, StorageError):
        tell(f"Job {job} keeps what it has finished. Run the same command again to go on.")
        raise


def run_with_progress(job: FileJob, desk: Desk) -> list[Path]:
    with progress_bar() as bar:

        def show(progress: Progress) -> None:
            is_reading, left = progress.files_read < progress.files, progress.seconds_left
            bar.set_description("Reading" if is_reading else "", refresh=False)
            bar.set_postfix_str(f"{tqdm.format_interval(left)} left" if left else "", refresh=False)
            bar.n = progress.files_read / progress.files if is_reading else progress.share
            bar.update(0)

        return direct.run(job, desk, show=show)


def summarise(job: FileJob, written: Sequence[Path], *, strict: bool = False, is_kept: bool = True) -> int:
    """Gives the exit status."""
    report = job.report()
    tell(*(f"duiyi: {failure}" for failure in report.failed))
    tell(*(f"  {row.place} [{row.language}] {row.code}: {row.reason}" for row in report.flagged[:LINES_SHOWN]))
    for note in report.notes[:LINES_SHOWN]:
        tell("  " + ": ".join(filter(None, (note.place, note.source and repr(note.source[:40]), note.reason))))
    if max(len(report.flagged), len(report.notes)) > LINES_SHOWN:
        tell("  ... --report FILE lists them all.")
    tell(
        f"{report.segments} segments in {report.seconds:.1f} s on {report.engine}: {report.translated} translated, "
        f"{report.cached} cached, {report.skipped} skipped, {len(report.flagged)} flagged."
    )
    tell_written(written)
    if report.flagged and is_kept:
        tell(f"Correct the flagged rows in the Jobs tab, or start with: duiyi jobs review {job.id} -o review.xlsx")
    if report.failed:
        is_the_models = any(cause.code != "unsupported_language" for _, _, cause in job.wholly_failed())
        return (Untranslated if is_the_models else InputError).exit_status
    return FlaggedError.exit_status if strict and report.flagged else 0
