"""What an address job is to do, and how far it has come. Both are stored with it."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from inference.core.message import Message
from inference.core.settings import Settings
from inference.jobs.stored_fields import StoredFields

KINDS = {
    "pairs": Message("Match pairs", "成对比较"),
    "dedupe": Message("De-duplicate", "去重"),
    "link": Message("Link", "关联"),
}
_SETTINGS = ("level", "threshold", "match_model", "match_labels", "rerank", "encoding")


@dataclass(frozen=True)
class AddressPlan(StoredFields):
    kind: str
    # For pairs, the two columns. Otherwise the columns that together hold one address.
    columns: list[str]
    reference_columns: list[str]
    settings: dict[str, Any]
    # Where the result is written, besides being kept for download.
    out: str | None = None

    @classmethod
    def new(
        cls,
        kind: str,
        settings: Settings,
        columns: Sequence[str],
        reference_columns: Sequence[str] = (),
        out: Path | None = None,
    ) -> Self:
        own = {name: getattr(settings, name) for name in _SETTINGS}
        if settings.match_model and (model := Path(settings.match_model).expanduser()).exists():
            own["match_model"] = str(model.absolute())
        return cls(kind, list(columns), list(reference_columns), own, str(out.absolute()) if out else None)


@dataclass
class AddressProgress(StoredFields):
    share: float = 0.0
    rows: int = 0
    # Rows that repeat another, are linked, or are an exact pair.
    matched: int = 0
    not_addresses: int = 0
    # Pairs that wait for a person.
    flagged: int = 0
    seconds: float = 0.0
