"""What an address job is to do."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

from inference.core.errors import InputError
from inference.core.message import Message
from inference.core.settings import Settings
from inference.jobs.plan import Plan, absolute
from inference.jobs.request import JobRequest

TASKS = {
    "pairs": Message("Match pairs", "成对比较"),
    "dedupe": Message("De-duplicate", "去重"),
    "link": Message("Link", "关联"),
    "parse": Message("Split and label", "拆分并生成英文地址"),
}


@dataclass(frozen=True, kw_only=True)
class AddressPlan(Plan):
    """The plan of an address job, whose kind is one of `TASKS`."""

    SETTINGS = ("level", "threshold", "match_model", "match_labels", "rerank", "encoding", "header_row")

    # For pairs, the two columns. Otherwise the columns that together hold one address.
    columns: list[str]
    reference_columns: list[str]
    # The reference's columns that a link brings across.
    keep: list[str] = field(default_factory=list)

    @classmethod
    def new(
        cls,
        kind: str,
        settings: Settings,
        columns: Sequence[str],
        reference_columns: Sequence[str] = (),
        out: Path | None = None,
        keep: Sequence[str] = (),
    ) -> Self:
        return cls(
            kind=kind,
            columns=list(columns),
            reference_columns=list(reference_columns),
            keep=list(dict.fromkeys(keep)),
            settings=cls.settings_from(with_absolute_model(settings)),
            out=absolute(out),
        )

    @classmethod
    def requested(cls, request: JobRequest, settings: Settings) -> Self:
        request.require(reference=request.kind == "link")
        if len(request.files) != 1:
            raise InputError("An address job takes one file, and for pairs two columns.")
        return cls.new(request.kind, settings, request.columns, request.reference_columns, keep=request.keep)

    @property
    def label(self) -> str:
        return TASKS[self.kind]


def with_absolute_model(settings: Settings) -> Settings:
    """The settings with the full path of their matcher's file or folder, so that a job finds it from any folder."""
    model = Path(settings.match_model).expanduser()
    return replace(settings, match_model=str(model.absolute())) if settings.match_model and model.exists() else settings
