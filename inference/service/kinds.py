"""The table of job kinds. A new kind is a folder with its `Job`, and a line here."""

from inference.core.errors import InputError
from inference.jobs.addresses.job import AddressJob
from inference.jobs.addresses.parsing import ParseJob
from inference.jobs.job import AnyJob
from inference.jobs.translate.checking.job import CheckJob
from inference.jobs.translate.job import TranslationJob
from inference.pipelines.job import PipelineJob

# By the name that is stored in a job's plan, and that the API takes and gives.
KINDS: dict[str, type[AnyJob]] = {
    "translate": TranslationJob,
    "check": CheckJob,
    **dict.fromkeys(("dedupe", "link", "pairs"), AddressJob),
    "parse": ParseJob,
    "pipeline": PipelineJob,
}


def job_class(kind: str) -> type[AnyJob]:
    if kind not in KINDS:
        raise InputError(f"There is no kind of job '{kind[:40]}'. The kinds are: {', '.join(KINDS)}.")
    return KINDS[kind]
