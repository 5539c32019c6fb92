"""A package in which only the parts that hold changed text are written anew."""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import NamedTuple

from inference.core.segment import Flag, Note, Segment
from inference.formats.document import Edition, Selection, WholeDocument, has_letters
from inference.formats.inline import Inline, Token
from inference.formats.package import Content, Element, Package, xml_text


@dataclass(frozen=True, slots=True)
class Patch:
    segment: Segment
    # It gives a flag if the file cannot take the translation as it is.
    apply: Callable[[str, Edition], Flag | None]
    # The paragraph, in a format that fits text into shapes.
    element: Element = None


class Inner(NamedTuple):
    """A file within the package that belongs to a part, and may change that too."""

    name: str
    # For the places of its segments.
    prefix: str
    selection: Selection


@dataclass(frozen=True, slots=True)
class Part:
    name: str
    root: Element
    patches: list[Patch]
    inner: Inner | None = None

    @property
    def segments(self) -> Iterator[Segment]:
        yield from (patch.segment for patch in self.patches)
        if inner := self.inner:
            yield from (segment._replace(place=inner.prefix + segment.place) for segment in inner.selection.segments)


def split(
    found: Iterable[Patch | Note], name: str, root: Element, skipped: list[Note], inner: Inner | None = None
) -> Part:
    patches: list[Patch] = []
    for entry in found:
        if isinstance(entry, Patch):
            patches.append(entry)
        elif has_letters(entry.source):
            skipped.append(entry)
    return Part(name, root, patches, inner)


def paragraph_patch(
    place: str, tokens: Iterable[Token], write: Callable[[list[Token], Edition], Flag | None], element: Element = None
) -> list[Patch]:
    inline = Inline(tokens)

    def apply(translation: str, edition: Edition) -> Flag | None:
        return write(inline.restore(translation, bilingual=edition.bilingual), edition)

    return [Patch(Segment(place, inline.text), apply, element)] if has_letters(inline.text) else []


def attribute_patch(place: str, element: Element, name: str, room: int | None = None) -> list[Patch]:
    text = element.get(name, "")
    segment = Segment(place, text, room=room)
    return [Patch(segment, lambda new, _: element.set(name, xml_text(new)[:room]))] if has_letters(text) else []


def text_patch(place: str, element: Element) -> list[Patch]:
    text = element.text or ""
    return (
        [Patch(Segment(place, text), lambda new, _: setattr(element, "text", xml_text(new)))]
        if has_letters(text)
        else []
    )


def apply_patches(part: Part, translations: Iterator[str], first: int, edition: Edition) -> dict[Element, int]:
    """Take a translation for each patch. Gives the position of each that has changed, counting from `first`."""
    positions = {}
    for position, patch in enumerate(part.patches, first):
        if (translation := next(translations)) != patch.segment.text:
            positions[patch.element] = position
            if flag := patch.apply(translation, edition):
                edition.remarks[position] = flag
    return positions


class PatchedPackage(WholeDocument):
    def __init__(self, data: bytes) -> None:
        self.package = Package(data)
        self.skipped = []
        self._untouched: list[Part] | None = list(self.read_parts(self.skipped))
        self._segments = [segment for part in self._untouched for segment in part.segments]

    @abstractmethod
    def read_parts(self, skipped: list[Note]) -> Iterator[Part]: ...

    def finish(
        self, parts: Sequence[Part], positions: Mapping[str, Mapping[Element, int]], edition: Edition
    ) -> dict[str, Element]:
        """Do what follows from the translations, and give the further parts that this changes."""
        return {}

    @property
    def segments(self) -> list[Segment]:
        return self._segments

    def rewrite(self, translations: Iterable[str], edition: Edition) -> bytes:
        parts, self._untouched = self._untouched or list(self.read_parts([])), None
        unread, first = iter(translations), 0
        changed: dict[str, Content] = {}
        positions = {}
        for part in parts:
            if found := apply_patches(part, unread, first, edition):
                changed[part.name], positions[part.name] = part.root, found
            first += len(part.patches)
            if part.inner:
                sources = [segment.text for segment in part.inner.selection.segments]
                if (texts := list(islice(unread, len(sources)))) != sources:
                    own = replace(edition, remarks={})
                    changed |= {part.inner.name: part.inner.selection.rewrite(texts, own), part.name: part.root}
                    edition.remarks.update({first + at: flag for at, flag in own.remarks.items()})
                first += len(sources)
        return self.package.write(changed | self.finish(parts, positions, edition) if changed else {})
