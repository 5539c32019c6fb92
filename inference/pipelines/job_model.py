"""A pipeline job goes on with the model that it began with, as any other job does."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any

from inference.core.errors import DownloadError
from inference.core.settings import Settings
from inference.jobs.translate.job_model import translator_for_job
from inference.pipelines.context import Context
from inference.pipelines.data import PipelineData
from inference.pipelines.graph.model import Graph
from inference.pipelines.nodes.translation import AtTheModel


def needs_usual_model(graph: Graph, job: PipelineData) -> bool:
    """Whether a node translates with the model of the settings, and this machine is to run it."""
    if job.settings.endpoint or not job.settings.translation:
        return False
    return any(
        issubclass(step.kind.node_class, AtTheModel) and not step.endpoint and not job.permits.model(step.model)
        for step in graph.steps.values()
    )


@contextmanager
def with_first_model(context: Context, job: PipelineData, asked: Settings) -> Iterator[Context]:
    """The nodes' context, with the job's model named in its settings. A model that was `asked` for counts more."""
    server, name = context.usual_translator, asked.model or _first_model(job, job.rows.state())
    if server:
        with translator_for_job(asked, {"model": name} if name else {}, server) as translator:
            settings = replace(context.settings, model=translator.profile.name)
            yield replace(context, settings=settings, usual_translator=translator)
    else:
        yield replace(context, settings=replace(context.settings, model=name or _default(asked)))


def _first_model(job: PipelineData, state: Mapping[str, Any]) -> str:
    if "layout" not in state or job.plan.model_settings.get("endpoint"):
        return ""
    if "model" in state:
        return str(state["model"])
    from inference.translation.models.loading import predecessor_of_default

    # A job with no record of its model was stored while the default was a generation older, so that is on disk
    # if it ran.
    return job.plan.model_settings.get("model") or predecessor_of_default(job.settings)


def _default(settings: Settings) -> str:
    from inference.translation.models.loading import name_of_default

    # The node meets the same error, and may have a fallback.
    with suppress(DownloadError):
        return name_of_default(settings)
    return ""
