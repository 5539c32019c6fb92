"""What a job is to do. It is stored with the job, so that the job goes on as it began."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

from inference.core.errors import InputError
from inference.core.keys import seal_of
from inference.core.languages import known_language
from inference.core.settings import Settings
from inference.jobs.stored_fields import StoredFields
from inference.jobs.translate.backgrounds import reference_text

_JOB_SETTINGS = ("quality", "cache", "replace", "encoding", "context", "context_tokens", "style", "bilingual")
_MODEL_SETTINGS = ("model", "family", "precision", "engine", "hub", "endpoint", "attention")


@dataclass(frozen=True)
class Plan(StoredFields):
    # Language codes. An empty source is detected.
    source: str
    targets: list[str]
    columns: list[str]
    settings: dict[str, Any]
    model_settings: dict[str, Any] = field(default_factory=dict)
    # Whether outputs are written to the user's folders as well as kept for download, and if so where.
    delivers: bool = False
    out: str | None = None
    out_is_folder: bool = False
    report: str | None = None
    # By which the endpoint's key is known again; None if that was not recorded. It is left out of the plan's text,
    # which is its fingerprint, so that a command with a renewed key still takes its job up.
    key_seal: str | None = field(default=None, repr=False)

    @classmethod
    def new(
        cls, settings: Settings, source: str | None, targets: str | Sequence[str], columns: Sequence[str] = ()
    ) -> Self:
        is_detected = source is None or str(source).strip().lower() in ("", "auto")
        return cls(
            "" if is_detected else known_language(source).code,
            list(dict.fromkeys(known_language(name).code for name in split_languages(targets))),
            list(columns),
            {name: getattr(settings, name) for name in _JOB_SETTINGS} | {"background_text": reference_text(settings)},
            model_settings(settings),
            key_seal=seal_of(settings.endpoint, settings.endpoint_key),
        )

    def delivered_to(self, out: object | None, report: str | None = None) -> Self:
        """With no `out`, outputs go beside their inputs."""
        return replace(
            self,
            delivers=True,
            out=None if out is None else str(Path(str(out)).absolute()),
            out_is_folder=str(out).endswith(("/", "\\")),
            report=report and str(Path(report).absolute()),
        )


def model_settings(settings: Settings) -> dict[str, Any]:
    """Those that say which model it is, wherever the job is resumed."""
    model = {name: getattr(settings, name) for name in _MODEL_SETTINGS}
    if settings.model and not settings.endpoint and Path(settings.model).is_dir():
        model["model"] = str(Path(settings.model).absolute())
    return model


def split_languages(names: str | Sequence[str]) -> list[str]:
    listed = [names] if isinstance(names, str) else names
    languages = [name.strip() for entry in listed for name in entry.replace("，", ",").split(",") if name.strip()]
    if not languages:
        raise InputError("Choose a language to translate into.", "请选择目标语言。")
    return languages
