"""PowerPoint: slides, notes, tables, charts, diagrams, comments, and the fixed text of layouts."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain

from inference.core.segment import Note
from inference.formats.document import Edition
from inference.formats.office.charts import read_chart
from inference.formats.office.slide_context import Deck, SlideContext
from inference.formats.office.slide_fit import SlideFitter
from inference.formats.ooxml.drawing import EMBEDDED, read_drawing, read_paragraph
from inference.formats.ooxml.fonts import is_asian, set_all_fonts
from inference.formats.ooxml.shrinking import shrink_shapes
from inference.formats.package import Element, damaged
from inference.formats.patched import Part, Patch, PatchedPackage, attribute_patch, split, text_patch

_PLACES = {
    "notesSlide": "notes",
    "chart": "chart",
    "chartEx": "chart",
    "diagramData": "diagram",
    "diagramDrawing": "diagram",
    "comments": "comments",
}


class Presentation(PatchedPackage):
    def read_parts(self, skipped: list[Note]) -> Iterator[Part]:
        package = self.package
        main = self._main = package.main_part("ppt/presentation.xml")
        presentation, links = package.parse(main), package.related(main)
        if not presentation.tag.endswith("}presentation"):
            raise damaged("it is not a presentation")
        slides = presentation.iterfind("{*}sldIdLst/*")
        places: dict[str, str] = {}
        # The slide of each part.
        self._slides: dict[str, str] = {}
        for number, link in enumerate(
            (value for slide in slides for key, value in slide.items() if key.endswith("}id")), 1
        ):
            name = links.get(link, ("", f"slide {number}"))[1]
            places.setdefault(name, f"slide {number}")
            for kind, other in package.related(name).values():
                if kind in _PLACES and other in package.names:
                    places.setdefault(other, f"slide {number}, {_PLACES[kind]}")
                    self._slides[other] = name
                elif kind in ("oleObject", "package"):
                    skipped.append(Note(f"slide {number}", other, EMBEDDED))
        for name, place in places.items():
            if place.endswith("chart"):
                yield from read_chart(package, name, place, skipped)
                continue
            root = package.parse(name)
            comments = (patch for comment in root.iterfind("{*}cm/{*}text") for patch in text_patch(place, comment))
            yield split(chain(read_drawing(root, place), comments), name, root, skipped)
        for name in package.names:
            if name.startswith(("ppt/slidemasters/", "ppt/slidelayouts/")) and name.endswith(".xml"):
                root = package.parse(name)
                yield split(_fixed_text(root), name, root, skipped)
        sections = presentation.iter("{*}section")
        yield split(
            (patch for one in sections for patch in attribute_patch("section", one, "name")),
            main,
            presentation,
            skipped,
        )

    def finish(
        self, parts: Sequence[Part], positions: Mapping[str, Mapping[Element, int]], edition: Edition
    ) -> dict[str, Element]:
        package, roots = self.package, {part.name: part.root for part in parts}
        changed = set_all_fonts(package, roots, edition.language, "ppt/")
        before, after = Deck(package, self._main, {}), Deck(package, self._main, roots)
        for name, root in ((part.name, part.root) for part in parts):
            for number in () if is_asian(edition.language) or edition.bilingual else root.iter("{*}buAutoNum"):
                if re.match("ea1|arabicDb", number.get("type", "")):
                    number.set("type", "arabicPeriod")
                    changed.append(name)
            if name in positions and root.tag.endswith(("}sld", "}sldLayout", "}sldMaster")):
                fitter = SlideFitter(SlideContext(before, name), SlideContext(after, name), positions[name], edition)
                fitter.fit(before.root(name), root)
            elif name in positions and root.tag.endswith("}drawing"):
                inherited = SlideContext(after, self._slides[name]).inherited()
                shrink_shapes(before.root(name), root, positions[name], edition, inherited)
        return {name: roots[name] for name in changed}


def _fixed_text(root: Element) -> Iterator[Patch]:
    """The text of a layout or master that shows on slides.

    A placeholder's text is only a prompt for the author, but a footer's shows.
    """
    for shape in root.iter("{*}sp"):
        placeholder = shape.find("{*}nvSpPr/{*}nvPr/{*}ph")
        if placeholder is None or placeholder.get("type") == "ftr":
            for paragraph in shape.iter("{*}p"):
                yield from read_paragraph(paragraph, "layout")
