"""What every check of facts is given, and how it answers."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

from inference.core.languages import Language
from inference.core.message import Message
from inference.core.segment import Flag, Words
from inference.translation.checks.facts.quantities import Quantity, read_quantities

_MOST_WORDS = 3


@dataclass(eq=False)
class Wording:
    """A source or a translation, without its masks."""

    text: str
    # None for a source whose language could not be told.
    language: Language | None

    @cached_property
    def quantities(self) -> list[Quantity]:
        return read_quantities(
            self.text, has_decimal_point=bool(self.language) and self.base in ("en", "zh", "ja", "ko")
        )

    @property
    def base(self) -> str:
        """The language whose words are looked for."""
        return self.language.base if self.language else "en"


class FactCheck(ABC):
    code: ClassVar[str]

    def notices(self, stretch: str, language: Language | None) -> bool:
        """Whether a stretch between two spaces, on either side, may be this check's business. Each digit in it is 0.

        Most rows concern no check, and the answer for each word is remembered, so that they cost next to nothing.
        """
        return True

    @abstractmethod
    def find(self, source: Wording, translation: Wording) -> Flag | None: ...

    def flag(self, english: str, chinese: str, in_source: Iterable[str], in_translation: Iterable[str]) -> Flag:
        """In the reasons, {0} and {1} stand for the words of each side."""
        words = Words(*(tuple(dict.fromkeys(side))[:_MOST_WORDS] for side in (in_source, in_translation)))
        reason = Message(english.format(*map(", ".join, words)), chinese.format(*map("、".join, words)))
        return Flag(self.code, reason, words)
