"""What a job did, and which rows a person should check."""

import json
from dataclasses import asdict, dataclass, field

from inference.core.segment import Flag, Note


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

    def count(self, origin: str, number: int = 1) -> None:
        self.segments += number
        setattr(self, origin, getattr(self, origin) + number)

    def flag(self, place: str, source: str, flag: Flag, translation: str, language: str) -> None:
        self.flagged.append(Flagged(place, source, flag.code, flag.reason, translation, language))

    def to_json(self) -> str:
        return json.dumps(asdict(self), ensure_ascii=False, indent=2) + "\n"
