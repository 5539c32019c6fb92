"""A text and the translation that a person wants for it: a glossary's term, or a correction."""

from typing import NamedTuple


class Pair(NamedTuple):
    # Language codes. An empty one means any language.
    source_language: str
    target_language: str
    source: str
    # Empty for a name that is never translated.
    target: str

    @property
    def is_name(self) -> bool:
        return self.target in ("", self.source)
