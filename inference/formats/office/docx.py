"""Word: the body with its tables and text boxes, headers, footers, notes, comments, charts and diagrams."""

from collections import Counter
from collections.abc import Iterator

from inference.core.message import Message
from inference.core.segment import Note
from inference.formats.document import has_letters
from inference.formats.office.drawing import EMBEDDED, descriptions, read_drawing
from inference.formats.office.patched import Part, Patch, PatchedPackage, paragraph_patch, split
from inference.formats.office.word_paragraph import WordParagraph
from inference.formats.package import Element, damaged

_STORIES = ("header", "footer", "footnotes", "endnotes", "comments")
_DRAWINGS = {"chart": "chart", "diagramData": "diagram", "diagramDrawing": "diagram"}
_NUMBERING = Message("The words in automatic numbering are not translated.", "自动编号中的文字未翻译。")
_WORD_ART = Message("Watermarks and WordArt are not translated.", "水印和艺术字未翻译。")


class WordDocument(PatchedPackage):
    def read_parts(self, skipped: list[Note]) -> Iterator[Part]:
        package = self.package
        main = package.main_part("word/document.xml")
        root = package.parse(main)
        if root.find("{*}body") is None:
            raise damaged("it is not a Word document")
        yield split(_read_story(root, ""), main, root, skipped)
        counts: Counter[str] = Counter()
        for kind, name in dict.fromkeys(package.related(main).values()):
            if name not in package.names or name == main:
                continue
            counts[kind] += 1
            place = f"{kind} {counts[kind]}" if kind in ("header", "footer") else kind
            if kind in _STORIES:
                root = package.parse(name)
                yield split(_read_story(root, f"{place}, "), name, root, skipped)
            elif kind in _DRAWINGS:
                root = package.parse(name)
                yield split(read_drawing(root, f"{_DRAWINGS[kind]} {counts[kind]}"), name, root, skipped)
            elif kind in ("oleObject", "package", "aFChunk"):
                skipped.append(Note("document", name, EMBEDDED))
            elif kind == "numbering":
                labels = (label.values()[0] for label in package.parse(name).iter("{*}lvlText") if label.values())
                skipped += [Note(kind, label, _NUMBERING) for label in dict.fromkeys(labels) if _has_words(label)]


def _has_words(label: str) -> bool:
    """Whether a list's label is text to translate. A bullet may be a letter in a symbol font."""
    return "%" in label and has_letters(label)


def _read_story(root: Element, prefix: str) -> Iterator[Patch | Note]:
    for number, element in enumerate(root.iter(f"{root.tag.rpartition('}')[0]}}}p"), 1):
        place, paragraph = f"{prefix}paragraph {number}", WordParagraph(element)
        yield from paragraph_patch(place, paragraph.tokens, paragraph.write)
        yield from (Note(place, text[:200], reason) for text, reason in paragraph.skipped)
    name = prefix.removesuffix(", ") or "document"
    yield from descriptions(root, name)
    yield from (Note(name, art.get("string", ""), _WORD_ART) for art in root.iter("{*}textpath"))
