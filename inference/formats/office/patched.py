"""A package in which only the parts that hold changed text are written anew."""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from inference.core.segment import Note, Segment
from inference.formats.document import Edition, WholeDocument, has_letters
from inference.formats.inline import Inline, Token
from inference.formats.package import Element, Package, xml_text


@dataclass(frozen=True, slots=True)
class Patch:
    segment: Segment
    apply: Callable[[str, Edition], None]


@dataclass(frozen=True, slots=True)
class Part:
    name: str
    root: Element
    patches: list[Patch]


def split(found: Iterable[Patch | Note], name: str, root: Element, skipped: list[Note]) -> Part:
    patches: list[Patch] = []
    for entry in found:
        if isinstance(entry, Patch):
            patches.append(entry)
        elif has_letters(entry.source):
            skipped.append(entry)
    return Part(name, root, patches)


def paragraph_patch(place: str, tokens: Iterable[Token], write: Callable[[list[Token], Edition], None]) -> list[Patch]:
    inline = Inline(tokens)

    def apply(translation: str, edition: Edition) -> None:
        write(inline.restore(translation, bilingual=edition.bilingual), edition)

    return [Patch(Segment(place, inline.text), apply)] if has_letters(inline.text) else []


def attribute_patch(place: str, element: Element, name: str) -> list[Patch]:
    text = element.get(name, "")
    return [Patch(Segment(place, text), lambda new, _: element.set(name, xml_text(new)))] if has_letters(text) else []


class PatchedPackage(WholeDocument):
    def __init__(self, data: bytes) -> None:
        self.package = Package(data)
        self.skipped = []
        self._untouched: list[Part] | None = list(self.read_parts(self.skipped))
        self._segments = [patch.segment for part in self._untouched for patch in part.patches]

    @abstractmethod
    def read_parts(self, skipped: list[Note]) -> Iterator[Part]: ...

    @property
    def segments(self) -> list[Segment]:
        return self._segments

    def rewrite(self, translations: Iterable[str], edition: Edition) -> bytes:
        parts, self._untouched = self._untouched or list(self.read_parts([])), None
        patches = ((part, patch) for part in parts for patch in part.patches)
        changed = {}
        for (part, patch), translation in zip(patches, translations, strict=True):
            if translation != patch.segment.text:
                patch.apply(translation, edition)
                changed[part.name] = part.root
        return self.package.write(changed)
