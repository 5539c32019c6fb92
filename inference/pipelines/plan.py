"""What a pipeline job is to do, and how far it has come. Both are stored with it."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from inference.core.keys import seal_of
from inference.core.settings import Settings
from inference.jobs.addresses.plan import AddressPlan
from inference.jobs.stored_fields import StoredFields
from inference.jobs.translate.plan import model_settings

KIND = "pipeline"
_SETTINGS = ("quality", "cache", "style", "bilingual")


@dataclass(frozen=True)
class PipelinePlan(StoredFields):
    settings: dict[str, Any]
    model_settings: dict[str, Any]
    # Where the operator's own graph file lay. None for an upload, which may name less.
    folder: str | None = None
    # Where the result is written, besides being kept for download.
    out: str | None = None
    kind: str = KIND
    # As in a translation's plan.
    key_seal: str | None = field(default=None, repr=False)

    @classmethod
    def new(cls, settings: Settings, folder: Path | None = None, out: Path | None = None) -> Self:
        own = AddressPlan.new("", settings, ()).settings | {name: getattr(settings, name) for name in _SETTINGS}
        model = model_settings(settings) | {"embedding_model": settings.embedding_model}
        if folder:
            plugins = settings.plugins and str(Path(settings.plugins).expanduser().absolute())
            model |= {"plugins": plugins, "pipeline_models": settings.pipeline_models}
        folder_name, out_name = (str(path.absolute()) if path else None for path in (folder, out))
        return cls(own, model, folder_name, out_name, key_seal=seal_of(settings.endpoint, settings.endpoint_key))


@dataclass
class PipelineProgress(StoredFields):
    share: float = 0.0
    rows: int = 0
    # Of the rows that have been through every node.
    done: int = 0
    dropped: int = 0
    flagged: int = 0
    seconds: float = 0.0
    # For each node: its rows, how many `failed`, were `flagged` or `dropped`, or took each branch; how many are
    # `waiting`; and the `seconds` for which it had work.
    nodes: dict[str, dict[str, Any]] = field(default_factory=dict)

    @property
    def bottleneck(self) -> str:
        busy = {name: own["seconds"] for name, own in self.nodes.items() if own["seconds"]}
        return max(busy, key=busy.__getitem__) if busy and len(self.nodes) > 1 else ""
