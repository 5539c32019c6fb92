"""How far a job has come."""

from dataclasses import dataclass, field

from inference.jobs.addresses.plan import AddressProgress
from inference.jobs.stored_fields import StoredFields
from inference.store.job_list import JobRecord
from inference.translation.brief import Maker


@dataclass
class Progress(StoredFields):
    """Each segment is counted once for each target language."""

    model: str = ""
    engine: str = ""
    total: int = 0
    translated: int = 0
    cached: int = 0
    skipped: int = 0
    flagged: int = 0
    characters: int = 0
    characters_done: int = 0
    files: int = 0
    files_read: int = 0
    seconds: float = 0.0
    # How many segments each model made. `model` is the one that made most.
    models: dict[str, int] = field(default_factory=dict)

    def credit(self, maker: Maker | None, number: int = 1) -> None:
        if maker:
            # A new dictionary, since another thread may be showing the old one.
            self.models = self.models | {maker.model: self.models.get(maker.model, 0) + number}
            if self.models[maker.model] >= self.models.get(self.model, 0):
                self.model, self.engine = maker

    def count(self, origin: str, number: int, characters: int) -> None:
        setattr(self, origin, getattr(self, origin) + number)
        self.characters_done += characters

    @property
    def done(self) -> int:
        return self.translated + self.cached + self.skipped

    @property
    def share(self) -> float:
        # By characters, because the longest segments run first.
        return min(self.characters_done / self.characters, 1) if self.characters else 0.0

    @property
    def seconds_left(self) -> float | None:
        return self.seconds * (1 / self.share - 1) if self.translated and self.share else None


def progress_of(record: JobRecord) -> Progress | AddressProgress:
    return Progress.of(record.progress) if record.is_translation else AddressProgress.of(record.progress)
