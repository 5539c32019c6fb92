"""Running a job of any kind in the terminal: its progress bar, what it came to, and the exit status."""

import sys
from collections.abc import Sequence
from pathlib import Path

from tqdm import tqdm

from inference.core.errors import StorageError
from inference.core.settings import Settings
from inference.jobs.job import AnyJob
from inference.jobs.plan import Plan
from inference.jobs.progress import Progress
from inference.jobs.reviewable import ReviewableJob
from inference.jobs.uploads import Upload
from inference.service.translating import FlaggedError
from inference.service.workspace import any_workspace
from webui.cli.terminal import LINES_SHOWN, tell, tell_written

_BAR = "{desc}{percentage:3.0f}% {bar} {elapsed}{postfix}"


def run_new_job(
    settings: Settings, plan: Plan, uploads: Sequence[Upload], *, strict: bool = False, keep: bool = True
) -> int:
    """Submit a job and run it. A result that is not delivered to a file goes to standard output."""
    with any_workspace(settings) as workspace, workspace.submitted(plan, uploads, keep=keep) as job:
        tell(*job.cautions())
        written = run_with_progress(job)
        if not job.plan.is_delivered and job.has_result:
            job.download(sys.stdout.buffer)
            sys.stdout.flush()
        return conclude(job, written, strict=strict, is_kept=keep)


def run_with_progress(job: AnyJob) -> list[Path]:
    with tqdm(total=1.0, bar_format=_BAR, leave=False, disable=None, delay=1, miniters=0) as bar:

        def show(progress: Progress) -> None:
            left, counts = progress.seconds_left, progress.counts
            bar.set_description("Reading" if progress.is_reading else "", refresh=False)
            bar.set_postfix_str(f"{tqdm.format_interval(left)} left" if left else "", refresh=False)
            bar.n = counts["files_read"] / counts["files"] if progress.is_reading else progress.share
            bar.update(0)

        try:
            return job.run(None if bar.disable else show)
        except (KeyboardInterrupt, StorageError):
            tell(f"Job {job.id} keeps what it has finished. Run the same command again to go on.")
            raise


def conclude(job: AnyJob, written: Sequence[Path], *, strict: bool = False, is_kept: bool = True) -> int:
    """Say what a job has come to, and return the command's exit status."""
    flagged = job.summary().progress.flagged
    tell(*(f"duiyi: {failure}" for failure in job.failures()), *job.findings(LINES_SHOWN))
    tell_written(written)
    if flagged and is_kept and isinstance(job, ReviewableJob):
        tell(f"{job.sheet.task} in the Jobs tab, or start with: duiyi jobs review {job.id} -o review.xlsx")
    return job.exit_status() or (FlaggedError.exit_status if strict and flagged else 0)
