"""A chart in a slide or a document, with the workbook that holds its data."""

from collections.abc import Iterator
from itertools import chain

from inference.core.errors import InputError
from inference.core.segment import Note
from inference.formats.ooxml.drawing import EMBEDDED, chart_labels, read_drawing
from inference.formats.package import Package
from inference.formats.patched import Inner, Part, split, text_patch
from inference.formats.tables.xlsx.book import Book
from inference.formats.tables.xlsx.parts import WorkbookPart
from inference.formats.tables.xlsx.text import WorkbookText

_MAX_WORKBOOK_MB = 20


def read_chart(package: Package, name: str, place: str, skipped: list[Note]) -> Iterator[Part]:
    root, inner = package.parse(name), None
    for kind, other in package.related(name).values():
        if kind == "chartUserShapes" and other in package.names:
            shapes = package.parse(other)
            yield split(read_drawing(shapes, place), other, shapes, skipped)
        elif kind in ("package", "oleObject") and other in package.names:
            try:
                book = Book(package.read(other), _MAX_WORKBOOK_MB)
                text = WorkbookText(book, charts=[WorkbookPart(name, "chart", root, "labels", None)])
                inner = Inner(other, f"{place}, ", text)
                skipped += (Note(inner.prefix + note.place, note.source, note.reason) for note in text.skipped)
            except InputError:
                skipped.append(Note(place, other, EMBEDDED))
    labels = () if inner else (patch for label in chart_labels(root) for patch in text_patch(place, label))
    yield split(chain(read_drawing(root, place), labels), name, root, skipped, inner)
