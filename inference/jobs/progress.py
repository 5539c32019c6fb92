"""How far a job has come."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from inference.jobs.stored_fields import StoredFields


@dataclass
class Progress(StoredFields):
    # From 0 to 1, by the time that the work takes.
    share: float = 0.0
    # Rows, or the segments of a translation once for each language.
    total: int = 0
    done: int = 0
    # Rows or pairs that wait for a person.
    flagged: int = 0
    seconds: float = 0.0
    # What this kind of job counts besides, by name.
    counts: Counter[str] = field(default_factory=Counter)
    # How many segments each model made. `model` is the one that made most.
    models: dict[str, int] = field(default_factory=dict)
    model: str = ""
    engine: str = ""
    # For each step of a job that has several: its rows, how many `failed`, were `flagged` or `dropped`, or took each
    # of its `branches`; how many are `waiting`; and the `seconds` for which it had work.
    nodes: dict[str, dict[str, Any]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.counts = Counter(self.counts)

    @property
    def is_reading(self) -> bool:
        return self.counts["files_read"] < self.counts["files"]

    @property
    def seconds_left(self) -> float | None:
        """An estimate, once a model has set the pace."""
        return self.seconds * (1 / self.share - 1) if self.counts["translated"] and self.share else None

    @property
    def bottleneck(self) -> str:
        """The node that has had work for longest, if there are several."""
        busy = {name: figures["seconds"] for name, figures in self.nodes.items() if figures["seconds"]}
        return max(busy, key=busy.__getitem__) if busy and len(self.nodes) > 1 else ""
