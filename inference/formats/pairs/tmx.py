"""Translation Memory eXchange 1.4."""

from collections.abc import Iterable, Iterator
from importlib.metadata import version

from lxml import etree

from inference.core.pair import Pair
from inference.core.tags import closes, cut_at_tags, has_tags, number_of, opens
from inference.formats.mixed import append_text
from inference.formats.package import Element
from inference.formats.pairs.languages import LANGUAGE, UNDETERMINED, all_directions, code_named, code_of


def read_tmx(root: Element) -> Iterator[Pair]:
    usual = next((header.get("srclang") for header in root.iter("{*}header")), None)
    for unit in root.iter("{*}tu"):
        numbers: dict[str, int] = {}
        variants = ((code_of(variant), variant.find("{*}seg")) for variant in unit.iter("{*}tuv"))
        texts = [(code, _seg_text(seg, numbers)) for code, seg in variants if code is not None and seg is not None]
        source = code_named(unit.get("srclang") or usual or "")
        for pair in all_directions([(code, text) for code, text in texts if text]):
            if source in (None, pair.source_language):
                yield pair


def _seg_text(seg: Element, numbers: dict[str, int]) -> str:
    """Another tool's formatting codes become numbered tags, the same ones in every language."""
    parts, pairs, unnamed = [seg.text or ""], {}, 0
    for child in seg.iterchildren():
        name = etree.QName(child).localname if isinstance(child.tag, str) else ""
        if name in ("bpt", "ph", "it", "ut"):
            unnamed += child.get("x") is None
            number = numbers.setdefault(child.get("x") or f"#{unnamed}", len(numbers) + 1)
            pairs[child.get("i")] = number
            parts.append(f"<{number}>" if name == "bpt" else f"<{number}/>")
        elif name == "ept" and child.get("i") in pairs:
            parts.append(f"</{pairs[child.get('i')]}>")
        elif name == "hi":
            parts += child.itertext()
        parts.append(child.tail or "")
    return "".join(parts).strip()


def write_tmx(pairs: Iterable[Pair]) -> bytes:
    root = etree.Element("tmx", version="1.4")
    header = {"creationtool": "Duiyi", "creationtoolversion": version("duiyi"), "segtype": "block", "o-tmf": "Duiyi"}
    etree.SubElement(root, "header", header, adminlang="en", srclang="*all*", datatype="plaintext")
    body = etree.SubElement(root, "body")
    for pair in pairs:
        unit = etree.SubElement(body, "tu", srclang=pair.source_language or UNDETERMINED)
        unit.tail = "\n"
        for code, text in ((pair.source_language, pair.source), (pair.target_language, pair.target)):
            variant = etree.SubElement(unit, "tuv", {LANGUAGE: code or UNDETERMINED})
            _write_seg(etree.SubElement(variant, "seg"), text, tagged=has_tags(pair.source))
    return bytes(etree.tostring(root, xml_declaration=True, encoding="UTF-8"))


def _write_seg(seg: Element, text: str, *, tagged: bool) -> None:
    for plain, tag in cut_at_tags(text) if tagged else [(text, "")]:
        append_text(seg, plain)
        if tag:
            number = number_of(tag)
            name, tag_attributes = (
                ("ept", {"i": number})
                if closes(tag)
                else ("bpt", {"i": number, "x": number})
                if opens(tag)
                else ("ph", {"x": number})
            )
            etree.SubElement(seg, name, tag_attributes).text = tag
