"""OpenDocument text, presentations and spreadsheets."""

from collections import Counter
from collections.abc import Iterator

from inference.core.message import Message
from inference.core.segment import Note, Segment
from inference.formats.document import has_letters, is_description
from inference.formats.odf.text import DRAW, OFFICE, PARAGRAPHS, STYLE, TABLE, TEXT, OdfText
from inference.formats.ooxml.drawing import EMBEDDED
from inference.formats.package import Element, Package, damaged, has_password, xml_text
from inference.formats.patched import Part, Patch, PatchedPackage, split

_PRESENTATION = "{urn:oasis:names:tc:opendocument:xmlns:presentation:1.0}"
_SVG = "{urn:oasis:names:tc:opendocument:xmlns:svg-compatible:1.0}"
_PLAIN = (f"{_SVG}title", f"{_SVG}desc", f"{_PRESENTATION}footer-decl", f"{_PRESENTATION}header-decl")
_DELETED = Message("Deleted text in tracked changes is not translated.", "修订中已删除的文字未翻译。")


def read_content(package: Package) -> Element:
    if "meta-inf/manifest.xml" in package.names and b"encryption-data" in package.read("meta-inf/manifest.xml"):
        raise has_password()
    root = package.parse("content.xml")
    if root.find(f"{OFFICE}body") is None:
        raise damaged("it has no body")
    return root


def is_text_cell(cell: Element) -> bool:
    return cell.get(f"{OFFICE}value-type", "string") == "string" and cell.get(f"{TABLE}formula") is None


class OpenDocument(PatchedPackage):
    def read_parts(self, skipped: list[Note]) -> Iterator[Part]:
        package = self.package
        root = read_content(package)
        yield split(self.read_body(root), "content.xml", root, skipped)
        if "styles.xml" in package.names:
            root = package.parse("styles.xml")
            pages = root.iterfind(f"{OFFICE}master-styles/{STYLE}master-page")
            text = OdfText(root)
            found = (patch for page in pages for patch in _read(page, text, "layout, ", is_master=True))
            yield split(found, "styles.xml", root, skipped)
        for name in package.names:
            if name.endswith("/content.xml"):
                words = " ".join(
                    word for paragraph in package.parse(name).iter(*PARAGRAPHS) for word in paragraph.itertext()
                )
                skipped += [Note(name.partition("/")[0], words[:200], EMBEDDED)] if has_letters(words) else []

    def read_body(self, root: Element) -> Iterator[Patch | Note]:
        return _read(root.find(f"{OFFICE}body"), OdfText(root), "")


def _read(body: Element, text: OdfText, prefix: str, *, is_master: bool = False) -> Iterator[Patch | Note]:
    counts: Counter[str] = Counter()
    for element in body.iter(*PARAGRAPHS, *_PLAIN, f"{DRAW}page"):
        if element.tag == f"{DRAW}page":
            counts["slides"] += 1
            prefix = f"slide {counts['slides']}, "
        elif element.tag in _PLAIN:
            yield from _plain_patch(element, prefix + ("picture" if element.tag.startswith(_SVG) else "footer"))
        else:
            counts[prefix] += 1
            yield from read_paragraph(element, text, f"{prefix}paragraph {counts[prefix]}", is_master=is_master)


def read_paragraph(paragraph: Element, text: OdfText, place: str, *, is_master: bool = False) -> Iterator[Patch | Note]:
    holder = paragraph.getparent()
    if holder.tag == f"{TABLE}table-cell" and not is_text_cell(holder):
        return
    if next(paragraph.iterancestors(f"{TEXT}tracked-changes", f"{TABLE}tracked-changes"), None) is not None:
        yield Note(place, "".join(paragraph.itertext())[:200], _DELETED)
    # On a master slide, a placeholder's text is only a prompt for the author.
    elif not is_master or all(
        frame.get(f"{_PRESENTATION}class") in (None, "footer") for frame in paragraph.iterancestors()
    ):
        yield from text.patch(paragraph, place)


def _plain_patch(element: Element, place: str) -> list[Patch]:
    def apply(translation: str, _: object) -> None:
        element.text = xml_text(translation)

    return [Patch(Segment(place, element.text), apply)] if is_description(element.text or "") else []
