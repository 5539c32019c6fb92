"""What the bodies of several routes share."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

Level = Literal["door", "place"]
Quality = Literal["fast", "balanced", "best"]


class Asked(BaseModel):
    """The body of a request. A misspelt option is an error, not a silent default."""

    model_config = ConfigDict(extra="forbid")


class Flag(BaseModel):
    code: str = Field(description="Stable.")
    reason: str


class Note(BaseModel):
    place: str
    source: str
    reason: str
