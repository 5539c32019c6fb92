"""Setting properties in Word's XML. Word refuses a file in which they are out of order."""

from collections.abc import Collection

from inference.core.languages import Language
from inference.formats.ooxml.fonts import is_asian
from inference.formats.ooxml.runs import office_locale
from inference.formats.package import Element, tag_like

SPACE = "{http://www.w3.org/XML/1998/namespace}space"
_AFTER_LANGUAGE = ("eastAsianLayout", "specVanish", "oMath", "rPrChange")


def value_of(element: Element | None, name: str = "val") -> str:
    return "" if element is None else str(element.get(tag_like(element, name), ""))


def properties_of(holder: Element, name: str) -> Element:
    if holder.find(tag_like(holder, name)) is None:
        holder.insert(0, holder.makeelement(tag_like(holder, name)))
    return holder.find(tag_like(holder, name))


def child_before(properties: Element, name: str, later: Collection[str]) -> Element:
    """A child, which is made if need be: before those named `later`, and those of other namespaces."""
    found = properties.find(tag_like(properties, name))
    if found is None:
        tags = [str(child.tag).removeprefix(tag_like(properties, "")) for child in properties]
        at = next((at for at, tag in enumerate(tags) if tag in later or "}" in tag), len(tags))
        found = properties.makeelement(tag_like(properties, name))
        properties.insert(at, found)
    return found


def set_language(run: Element, language: Language) -> None:
    properties = properties_of(run, "rPr")
    slot = "eastAsia" if is_asian(language) else "bidi" if language.is_right_to_left else "val"
    child_before(properties, "lang", _AFTER_LANGUAGE).set(tag_like(run, slot), office_locale(language))
    if not is_asian(language) and (fonts := properties.find(tag_like(run, "rFonts"))) is not None:
        fonts.attrib.pop(tag_like(run, "hint"), None)  # or quotation marks stay as wide as a Chinese character
