"""What a job did, and which rows a person should check."""

import json
from dataclasses import asdict, dataclass, field
from typing import Self

from inference.core.message import Message, sentences
from inference.core.segment import Flag, Note
from inference.jobs.progress import Progress


def nothing_translated(cause: Flag) -> str:
    if cause.code == "unsupported_language":
        return cause.reason
    return sentences(Message("No row could be translated.", "没有一行能够翻译。"), cause.reason)


@dataclass(frozen=True)
class Flagged:
    place: str
    source: str
    code: str
    reason: str
    translation: str
    language: str


@dataclass
class Report:
    """Each segment is counted once for each target language, as translated, cached or skipped."""

    model: str
    engine: str
    segments: int = 0
    translated: int = 0
    cached: int = 0
    skipped: int = 0
    seconds: float = 0.0
    flagged: list[Flagged] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)
    # Files that could not be translated, each with the reason.
    failed: list[str] = field(default_factory=list)
    # How many segments each model made. `model` is the one that made most.
    models: dict[str, int] = field(default_factory=dict)

    @classmethod
    def of(cls, progress: Progress, flagged: list[Flagged], notes: list[Note]) -> Self:
        counts = (progress.done, progress.counts["translated"], progress.counts["cached"], progress.counts["skipped"])
        notes = notes + [
            Note(
                "model",
                name,
                Message(f"This other model translated {count:,} of the segments.", f"有 {count:,} 条由这个模型翻译。"),
            )
            for name, count in progress.models.items()
            if name != progress.model
        ]
        return cls(
            progress.model, progress.engine, *counts, round(progress.seconds, 3), flagged, notes, models=progress.models
        )

    def to_json(self) -> str:
        return json.dumps(asdict(self), ensure_ascii=False, indent=2) + "\n"
