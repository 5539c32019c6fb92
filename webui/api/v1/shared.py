"""What the bodies of several routes share."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

Level = Literal["door", "place"]
Quality = Literal["fast", "balanced", "best"]


class Asked(BaseModel):
    """The body of a request. A misspelt option is an error, not a silent default."""

    model_config = ConfigDict(extra="forbid")


class Flag(BaseModel):
    code: str = Field(description="Stable.")
    reason: str


class TranslationFlag(Flag):
    source_words: list[str] = Field(description="The doubtful ones, as they are spelled there.")
    translation_words: list[str]


Risk = Annotated[float, Field(description="From 0 to 1. It is 0.5 or more with a flag, and less without.")]


class Note(BaseModel):
    place: str
    source: str
    reason: str
