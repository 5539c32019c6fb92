"""PowerPoint: slides, notes, tables, charts, diagrams, comments, and the fixed text of layouts."""

from collections.abc import Iterator

from inference.core.message import Message
from inference.core.segment import Note
from inference.formats.office.drawing import EMBEDDED, read_drawing, read_paragraph
from inference.formats.office.patched import Part, Patch, PatchedPackage, split
from inference.formats.package import Element, damaged

_PLACES = {
    "notesSlide": "notes",
    "chart": "chart",
    "diagramData": "diagram",
    "diagramDrawing": "diagram",
    "comments": "comments",
}
_OLD_COMMENT = Message("Comments are not translated.", "批注未翻译。")


class Presentation(PatchedPackage):
    def read_parts(self, skipped: list[Note]) -> Iterator[Part]:
        package = self.package
        main = package.main_part("ppt/presentation.xml")
        root, links = package.parse(main), package.related(main)
        if not root.tag.endswith("}presentation"):
            raise damaged("it is not a presentation")
        ids = (value for slide in root.iterfind("{*}sldIdLst/*") for key, value in slide.items() if key.endswith("}id"))
        places: dict[str, str] = {}
        for number, link in enumerate(ids, 1):
            name = links.get(link, ("", f"slide {number}"))[1]
            places.setdefault(name, f"slide {number}")
            for kind, other in package.related(name).values():
                if kind in _PLACES and other in package.names:
                    places.setdefault(other, f"slide {number}, {_PLACES[kind]}")
                elif kind in ("oleObject", "package"):
                    skipped.append(Note(f"slide {number}", other, EMBEDDED))
        for name, place in places.items():
            root = package.parse(name)
            skipped += [
                Note(place, comment.text, _OLD_COMMENT) for comment in root.iterfind("{*}cm/{*}text") if comment.text
            ]
            yield split(read_drawing(root, place), name, root, skipped)
        for name in package.names:
            if name.startswith(("ppt/slidemasters/", "ppt/slidelayouts/")) and name.endswith(".xml"):
                root = package.parse(name)
                yield split(_fixed_text(root), name, root, skipped)


def _fixed_text(root: Element) -> Iterator[Patch]:
    """The text of a layout or master that shows on slides.

    A placeholder's text is only a prompt for the author, but a footer's shows.
    """
    for shape in root.iter("{*}sp"):
        placeholder = shape.find("{*}nvSpPr/{*}nvPr/{*}ph")
        if placeholder is None or placeholder.get("type") == "ftr":
            for paragraph in shape.iter("{*}p"):
                yield from read_paragraph(paragraph, "layout")
