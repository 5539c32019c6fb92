"""Word: the body with its tables and text boxes, headers, footers, notes, comments, numbering, charts and diagrams."""

from collections import Counter
from collections.abc import Container, Iterator, Mapping, Sequence

from inference.core.message import Message
from inference.core.segment import Note
from inference.formats.document import Edition, is_description
from inference.formats.office.charts import read_chart
from inference.formats.office.word_contents import Contents
from inference.formats.office.word_dates import localise_fields
from inference.formats.office.word_numbering import Labels, count_plainly, label_patches
from inference.formats.office.word_paragraph import WordParagraph
from inference.formats.office.word_xml import value_of
from inference.formats.ooxml.drawing import EMBEDDED, descriptions, read_drawing
from inference.formats.ooxml.fonts import set_all_fonts
from inference.formats.ooxml.shrinking import shrink_shapes
from inference.formats.package import Element, damaged, tag_like
from inference.formats.patched import Part, Patch, PatchedPackage, attribute_patch, paragraph_patch, split

_STORIES = ("header", "footer", "footnotes", "endnotes", "comments")
_CHOICE = Message("The choices of a drop-down list are not translated.", "下拉列表的选项未翻译。")


class WordDocument(PatchedPackage):
    def read_parts(self, skipped: list[Note]) -> Iterator[Part]:
        package = self.package
        main = package.main_part("word/document.xml")
        root = package.parse(main)
        if root.find("{*}body") is None:
            raise damaged("it is not a Word document")
        related = [
            (kind, name) for kind, name in dict.fromkeys(package.related(main).values()) if name in package.names
        ]
        self._settings = next((name for kind, name in related if kind == "settings"), "")
        numbering = next((package.parse(name) for kind, name in related if kind == "numbering"), None)
        self._contents = Contents(root, Labels(numbering))
        yield split(_read_story(root, "", self._contents.entries), main, root, skipped)
        counts: Counter[str] = Counter()
        for kind, name in (link for link in related if link[1] != main):
            counts[kind] += 1
            place = f"{kind} {counts[kind]}" if kind in ("header", "footer") else kind
            if kind in _STORIES:
                root = package.parse(name)
                yield split(_read_story(root, f"{place}, "), name, root, skipped)
            elif kind in ("chart", "chartEx"):
                yield from read_chart(package, name, f"chart {counts[kind]}", skipped)
            elif kind in ("diagramData", "diagramDrawing"):
                root = package.parse(name)
                yield split(read_drawing(root, f"diagram {counts[kind]}"), name, root, skipped)
            elif kind in ("oleObject", "package", "aFChunk"):
                skipped.append(Note("document", name, EMBEDDED))
            elif kind == "numbering" and counts[kind] == 1 and numbering is not None:
                yield split(label_patches(numbering), name, numbering, skipped)

    def finish(
        self, parts: Sequence[Part], positions: Mapping[str, Mapping[Element, int]], edition: Edition
    ) -> dict[str, Element]:
        package, language = self.package, edition.language
        roots = {part.name: part.root for part in parts}
        changed = [parts[0].name, *set_all_fonts(package, roots, language, "word/")]
        for part in parts:
            if not edition.bilingual and count_plainly(part.root, language) | localise_fields(part.root, language):
                changed.append(part.name)
            if part.root.tag.endswith("}drawing") and part.name in positions:
                shrink_shapes(package.parse(part.name), part.root, positions[part.name], edition)
        self._contents.follow_headings(edition)
        if self._settings and self._settings not in roots:
            roots[self._settings] = package.parse(self._settings)
        changed += [self._settings] * self._contents.refresh_on_opening(roots.get(self._settings))
        return {name: roots[name] for name in changed}


def _drop_cap(paragraph: Element | None) -> Element | None:
    """Word keeps a large initial in a paragraph of its own. This is its text."""
    if paragraph is None or value_of(paragraph.find("{*}pPr/{*}framePr"), "dropCap") not in ("drop", "margin"):
        return None
    texts, following = list(paragraph.iter("{*}t")), paragraph.getnext()
    has_rest = following is not None and following.tag == paragraph.tag and following.find(".//{*}t") is not None
    return texts[0] if len(texts) == 1 and has_rest else None


def _read_story(root: Element, prefix: str, entries: Container[Element] = ()) -> Iterator[Patch | Note]:
    has_frames = next(root.iter("{*}framePr"), None) is not None
    for number, element in enumerate(root.iter(tag_like(root, "p")), 1):
        if element in entries or (has_frames and _drop_cap(element) is not None):
            continue
        place = f"{prefix}paragraph {number}"
        paragraph = WordParagraph(element, _drop_cap(element.getprevious()) if has_frames else None)
        yield from paragraph_patch(place, paragraph.tokens, paragraph.write)
        yield from (Note(place, text[:200], reason) for text, reason in paragraph.skipped)
    name = prefix.removesuffix(", ") or "document"
    yield from descriptions(root, name)
    for element in root.iter("{*}textpath", "{*}shape", "{*}tblCaption", "{*}tblDescription"):
        attribute = {"textpath": "string", "shape": "alt"}.get(element.tag.rpartition("}")[2], tag_like(element, "val"))
        if is_description(element.get(attribute, "")):
            yield from attribute_patch(f"{name}, picture", element, attribute)
    for choice in root.iter("{*}listItem", "{*}listEntry"):
        yield Note(name, value_of(choice, "displayText") or value_of(choice, "value") or value_of(choice), _CHOICE)
