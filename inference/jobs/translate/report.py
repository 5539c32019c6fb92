"""What a job did, and which rows a person should check."""

import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from typing import Self

from inference.core.message import Message, sentences
from inference.core.segment import Flag, Note
from inference.jobs.progress import Progress


def nothing_translated(cause: Flag) -> str:
    if cause.code == "unsupported_language":
        return cause.reason
    return sentences(Message("No row could be translated.", "没有一行能够翻译。"), cause.reason)


# How many of the rows that are not flagged a report lists.
OTHERS_LISTED = 100
# The place of the notes that say where meaning was not checked.
MEANING = "meaning"


@dataclass(frozen=True)
class Flagged:
    """A row of a report. One that is not flagged has no code or reason."""

    place: str
    source: str
    code: str
    reason: str
    translation: str
    language: str
    risk: float
    # The doubtful ones on each side.
    source_words: list[str]
    translation_words: list[str]

    @classmethod
    def of(cls, place: str, source: str, translation: str, language: str, flag: Flag | None, risk: float) -> Self:
        flag = flag or Flag("", "")
        return cls(place, source, flag.code, flag.reason, translation, language, risk, *map(list, flag.words))


def notes_on_unchecked(reasons: Iterable[str]) -> list[Note]:
    return [Note(MEANING, "", reason) for reason in dict.fromkeys(reasons) if reason]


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
    # The riskiest first.
    flagged: list[Flagged] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)
    # Files that could not be translated, each with the reason.
    failed: list[str] = field(default_factory=list)
    # How many segments each model made. `model` is the one that made most.
    models: dict[str, int] = field(default_factory=dict)
    # The riskiest of the rows that are not flagged, for a reader with time to go on.
    others: list[Flagged] = field(default_factory=list)
    # Of an update: by language, the places that are "new", "changed" and "kept".
    update: dict[str, dict[str, list[str]]] = field(default_factory=dict)

    @classmethod
    def of(cls, progress: Progress, flagged: list[Flagged], others: list[Flagged], notes: list[Note]) -> Self:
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
        seconds = round(progress.seconds, 3)
        return cls(progress.model, progress.engine, *counts, seconds, flagged, notes, [], progress.models, others)

    def to_json(self) -> str:
        return json.dumps(asdict(self), ensure_ascii=False, indent=2) + "\n"
