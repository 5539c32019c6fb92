"""Pipelines on a server: checking an uploaded graph, starting it, and running it in the user's job worker."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from inference.core.settings import Settings
from inference.jobs.repository import Desk
from inference.jobs.translate.terminology import glossary_file
from inference.jobs.uploads import Upload
from inference.pipelines.catalogue import Catalogue
from inference.pipelines.graph.permits import Permits
from inference.pipelines.job import PipelineJob, check, submit
from inference.pipelines.plan import KIND, PipelinePlan
from inference.pipelines.work import PipelineWork
from inference.service.service import Service
from inference.service.workspace import Workspace


class Pipelines:
    def __init__(self, service: Service) -> None:
        """Before the service is started, since that takes up unfinished jobs."""
        self._service, self.catalogue = service, Catalogue(service.settings)
        service.other_work[KIND] = self._work

    def _with_model(self, settings: Settings) -> Settings:
        """An isolated node loads the model that runs here, which may not be the default."""
        translator = self._service.loaded
        if not translator or translator.first.engine.name == "endpoint":
            return settings
        return replace(settings, model=translator.profile.name, endpoint="")

    @property
    def permits(self) -> Permits:
        return Permits(self._with_model(self._service.settings))

    def start(self, workspace: Workspace, text: str, inputs: Sequence[Upload], settings: Settings) -> str:
        """Gives the job's id."""
        settings = self._with_model(settings)
        with workspace.room_for_a_job():
            graph, _ = check(text, inputs, self.catalogue, Permits(settings))
            job = submit(
                workspace.desk, text, graph, inputs, PipelinePlan.new(settings), "page", glossary_file(settings)
            )
        workspace.worker.resume(job)
        return job

    @contextmanager
    def _work(self, desk: Desk, job_id: str, stop: threading.Event) -> Iterator[PipelineWork]:
        service = self._service
        with PipelineJob(desk, job_id) as job:
            job.settings = self._with_model(job.settings)
            yield PipelineWork(
                job, self.catalogue, stop, usual_translator=service.translator, usual_embedder=service.embedder
            )
