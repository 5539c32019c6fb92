"""What a caller of the API may ask for. The plan of each kind of job takes what it needs from it."""

from collections.abc import Sequence
from dataclasses import dataclass

from inference.core.errors import InputError
from inference.jobs.uploads import Upload


@dataclass(frozen=True)
class JobRequest:
    kind: str
    files: Sequence[Upload]
    reference: Upload | None = None
    background: Upload | None = None
    # A translation to update.
    earlier: Upload | None = None
    # The text of a pipeline's file.
    pipeline: str | None = None
    source: str = "auto"
    targets: Sequence[str] = ()
    columns: Sequence[str] = ()
    skipped_columns: Sequence[str] = ()
    reference_columns: Sequence[str] = ()
    keep: Sequence[str] = ()
    glossaries: Sequence[str] = ()

    @property
    def uploads(self) -> list[Upload]:
        return [*self.files, self.reference] if self.reference else list(self.files)

    def require(self, *, reference: bool | None = False, pipeline: bool = False) -> None:
        """Refuse it unless it has just these extra files. None allows either."""
        if reference is not None and reference != (self.reference is not None):
            raise InputError("A link job needs a reference file, and only that or a pipeline takes one.")
        if pipeline != (self.pipeline is not None):
            raise InputError("A pipeline job needs the file of its pipeline, and no other kind takes one.")
