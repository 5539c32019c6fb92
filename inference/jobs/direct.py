"""A job that is run at once by the process that asks for it: the command line and the Python API."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from inference.core.errors import DownloadError, InputError
from inference.jobs.progress import Progress
from inference.jobs.repository import Desk
from inference.jobs.translate.job import FileJob
from inference.jobs.translate.job_model import first_model, translator_for_job
from inference.jobs.translate.plan import Plan
from inference.jobs.translate.work import Work
from inference.jobs.uploads import Upload
from inference.translation.translator import Translator


def run(
    job: FileJob,
    desk: Desk,
    load: Callable[[], Translator] | None = None,
    show: Callable[[Progress], None] | None = None,
) -> list[Path]:
    """Gives what was written. Without `load`, the job's own model runs."""
    work = Work(job, desk.settings)
    with work.claimed(), ExitStack() as models:
        work.run(load or (lambda: models.enter_context(translator_for_job(desk.settings, first_model(job)))), show)
    return list(dict.fromkeys(work.written))


@contextmanager
def submitted(desk: Desk, inputs: Sequence[Upload], plan: Plan, origin: str, *, keep: bool) -> Iterator[FileJob]:
    """A job that is refused before it has translated anything is not kept. One that is interrupted always is."""
    desk.expire("command", "python")
    refusal = None
    with desk.open(desk.submit(inputs, plan, origin)) as job:
        try:
            yield job
        except (InputError, DownloadError) as error:
            refusal, keep = error, bool(job.rows.finished()) and not job.common_failure()
            for failure in job.failures():
                if failure != error.message and not job.common_failure():
                    error.add_note(failure)
    if not keep:
        desk.discard(job.id)
    if refusal:
        raise refusal
