"""Dataclasses that are kept as JSON with a job."""

from collections.abc import Mapping
from dataclasses import fields
from typing import Any, ClassVar, Self


class StoredFields:
    __dataclass_fields__: ClassVar[dict[str, Any]]

    @classmethod
    def of(cls, stored: Mapping[str, Any]) -> Self:
        """The object that was stored. A field that is newer than that keeps its default."""
        return cls(**{spec.name: stored[spec.name] for spec in fields(cls) if spec.name in stored})

    def as_stored(self) -> dict[str, Any]:
        return {spec.name: getattr(self, spec.name) for spec in fields(self) if spec.metadata.get("in_json", True)}
