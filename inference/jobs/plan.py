"""What a job is to do. It is stored with the job, so that the job goes on as it began."""

from collections.abc import Mapping, Sequence
from dataclasses import MISSING, dataclass, field, replace
from pathlib import Path
from typing import Any, ClassVar, Self

from inference.core.pair import Pair
from inference.core.settings import Settings
from inference.jobs.request import JobRequest
from inference.jobs.stored_fields import StoredFields

# Those that say which model it is, wherever the job is resumed.
MODEL_SETTINGS = ("model", "family", "precision", "engine", "hub", "endpoint", "attention")
_DEFAULTS = Settings()


def not_in_json(default: Any) -> Any:
    """A field of a plan that is needed only to take the job in. What the job keeps of it goes into its own tables."""
    return field(default=default, compare=False, metadata={"in_json": False})


@dataclass(frozen=True, kw_only=True)
class Plan(StoredFields):
    """What a job is to do.

    Each kind of job adds its own fields. A stored field or setting keeps its name, and a new one has a default.
    """

    # The names of the settings that shape this kind's result.
    SETTINGS: ClassVar[tuple[str, ...]]

    kind: str
    settings: dict[str, Any]
    model_settings: dict[str, Any] = field(default_factory=dict)
    # Where the result is written, besides being kept for download; and where its report is.
    out: str | None = None
    report: str | None = None
    # By which the endpoint's key is known again; None if that was not recorded. A renewed key makes no other job.
    key_seal: str | None = field(default=None, compare=False)
    terms: Sequence[Pair] = not_in_json(())
    aliases: Sequence[tuple[str, str]] = not_in_json(())

    @classmethod
    def requested(cls, request: JobRequest, settings: Settings) -> Self:
        """The plan for a request that has come through the API."""
        raise NotImplementedError

    @classmethod
    def settings_from(cls, settings: Settings) -> dict[str, Any]:
        return {name: getattr(settings, name) for name in cls.SETTINGS}

    @property
    def label(self) -> str:
        """The job's task, for the page."""
        raise NotImplementedError

    @property
    def short_label(self) -> str:
        """The job's task, for a column of the terminal."""
        return self.kind

    @property
    def header_row(self) -> int | str:
        stated: int | str = self.settings.get("header_row", _DEFAULTS.header_row)
        return stated

    @property
    def is_delivered(self) -> bool:
        """Whether running the job writes its result to the user's folders."""
        return self.out is not None

    def applied_to(self, settings: Settings) -> Settings:
        """The settings that the job runs with. One that is newer than the plan has its default, as it had then."""
        return settings.changed(**self.settings_from(_DEFAULTS) | self.settings)

    def is_same_as(self, other: "Plan") -> bool:
        """Defaults are left out, so a plan from before an option was added is the same as one that leaves it alone."""
        return _without_defaults(self) == _without_defaults(other)


def _without_defaults(plan: Plan) -> Plan:
    def chosen(settings: Mapping[str, Any]) -> dict[str, Any]:
        return {name: value for name, value in settings.items() if value != getattr(_DEFAULTS, name, MISSING)}

    return replace(plan, settings=chosen(plan.settings), model_settings=chosen(plan.model_settings))


def model_settings(settings: Settings) -> dict[str, Any]:
    model = {name: getattr(settings, name) for name in MODEL_SETTINGS}
    if settings.model and not settings.endpoint and Path(settings.model).is_dir():
        model["model"] = str(Path(settings.model).absolute())
    return model


def absolute(path: object | None) -> str | None:
    """A path as a plan stores it, so that the job can be resumed from any folder."""
    return None if path is None else str(Path(str(path)).absolute())
