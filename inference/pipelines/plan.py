"""What a pipeline job is to do."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from inference.core.errors import InputError
from inference.core.keys import seal_of
from inference.core.message import Message
from inference.core.settings import Settings
from inference.jobs.addresses.plan import AddressPlan, with_absolute_model
from inference.jobs.plan import Plan, absolute, model_settings, not_in_json
from inference.jobs.request import JobRequest
from inference.pipelines.graph.model import Graph
from inference.pipelines.graph.permits import Permits


@dataclass(frozen=True, kw_only=True)
class PipelinePlan(Plan):
    SETTINGS = (*AddressPlan.SETTINGS, "quality", "cache", "style", "bilingual")

    kind: str = "pipeline"
    # Where the operator's own graph file lay. None for an upload, which may name less.
    folder: str | None = None
    # Asking for a report, or for another one, makes no other job.
    report: str | None = field(default=None, compare=False)
    graph_text: str = not_in_json("")
    graph_file: Path | None = not_in_json(None)
    # The output as a command names it, which becomes `out` once the graph has said what it writes.
    wanted_output: str | None = not_in_json("-")
    # Set when the plan is accepted.
    graph: Graph | None = not_in_json(None)

    @classmethod
    def new(
        cls,
        settings: Settings,
        graph_text: str,
        graph_file: Path | None = None,
        output: str | None = "-",
        report: str | None = None,
    ) -> Self:
        """A new plan. With the `output` "-", the result is only kept for download."""
        model = model_settings(settings) | {"embedding_model": settings.embedding_model}
        if graph_file:
            plugins = settings.plugins and absolute(Path(settings.plugins).expanduser())
            model |= {"plugins": plugins, "pipeline_models": settings.pipeline_models}
        return cls(
            settings=cls.settings_from(with_absolute_model(settings)),
            model_settings=model,
            key_seal=seal_of(settings.endpoint, settings.endpoint_key),
            folder=absolute(graph_file.parent if graph_file else None),
            report=absolute(report or None),
            graph_text=graph_text,
            graph_file=graph_file,
            wanted_output=output,
        )

    @classmethod
    def requested(cls, request: JobRequest, settings: Settings) -> Self:
        request.require(reference=None, pipeline=True)
        names_more = request.columns or request.targets or request.glossaries or request.reference_columns
        if len(request.files) != 1 or names_more:
            raise InputError("A pipeline takes one file, and names its own columns and languages.")
        return cls.new(settings, request.pipeline or "")

    @property
    def label(self) -> str:
        return Message("Pipeline", "流程")

    def permits(self, settings: Settings) -> Permits:
        return Permits(settings, Path(self.folder) if self.folder else None)
