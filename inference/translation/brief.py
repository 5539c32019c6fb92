"""What a caller wants of a translation, besides the texts."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from inference.core.languages import Language
from inference.core.pair import Pair
from inference.core.segment import Flag
from inference.translation.text.glossary import Glossary


@dataclass(frozen=True)
class Brief:
    # None for detection.
    source: Language | None
    target: Language
    quality: str = "balanced"
    cache: bool = True
    style: str = ""
    glossary: Glossary | None = None
    # For some texts, the corrections of each by its position.
    corrections: Callable[[Sequence[str]], Mapping[int, Sequence[Pair]]] | None = None
    # Whose texts they are.
    user: str = ""
    # Is told the keys under which the texts are, or are about to be, in the cache.
    note_keys: Callable[[Sequence[bytes]], None] | None = None


class Item(NamedTuple):
    # The caller's own name for it.
    number: int
    text: str
    # The text that precedes it.
    context: str = ""
    # Translations of it, which the model is to merge.
    candidates: Sequence[str] = ()
    # Chunks of a reference or a document, which other items have too.
    background: tuple[str, ...] = ()


class Maker(NamedTuple):
    model: str
    engine: str


class Result(NamedTuple):
    number: int
    text: str
    # "translated", "cached" or "skipped".
    origin: str
    flag: Flag | None = None
    source: Language | None = None
    # None where no model had a part in it.
    maker: Maker | None = None
    # It takes back an earlier result for this number, which has turned out to be no translation.
    is_revision: bool = False
    # From 0 to 1. It is 0.5 or more with a flag, and less without.
    risk: float = 0.0
    # Why its meaning was not checked, if it should have been.
    unchecked: str = ""
    # It is a person's earlier correction, which counts as cached.
    is_correction: bool = False
