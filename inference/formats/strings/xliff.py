"""XLIFF 1.2 and 2. Units without a translation get a target; sources, notes and finished units stay."""

import codecs
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from lxml import etree

from inference.core.languages import find_language
from inference.core.message import Message
from inference.core.segment import Note, Segment
from inference.formats.declared_encoding import xml_as_utf8
from inference.formats.document import Edition, WholeDocument, has_letters
from inference.formats.inline import Inline, Mark, Token
from inference.formats.mixed import around, read_mixed, write_mixed
from inference.formats.package import Element, damaged, parse_xml, tag_like
from inference.formats.strings.icu import IcuMessage, Malformed, is_icu

_STARTS, _ENDS = ("bpt", "bx", "sc", "sm"), ("ept", "ex", "ec", "em")
_LOCKED = Message("This unit is marked as not to be translated.", "此单元已标明不翻译。")
# Stands for each element within an ICU message, as Angular writes them.
_STAND_IN = re.compile(r"\{_([0-9]{1,6})_\}")


@dataclass
class _Unit:
    source: Element
    target: Element | None
    place: str

    def __post_init__(self) -> None:
        tokens = list(_read(self.source))
        self._inline = Inline(tokens)
        self._marks = [token for token in tokens if isinstance(token, Mark)]
        self._message: IcuMessage | None = None
        numbers = iter(range(len(self._marks)))
        flat = "".join(token if isinstance(token, str) else f"{{_{next(numbers)}_}}" for token in tokens)
        if is_icu(flat) and not any(mark.is_firm for mark in self._marks):
            try:
                self._message = IcuMessage(flat)
            except Malformed:
                self._message = None

    @property
    def segments(self) -> list[Segment]:
        parts = self._message.parts if self._message else [("", self._inline.text)]
        return [Segment(f"{self.place} ({path})" if path else self.place, text) for path, text in parts if text]

    def tokens(self, translations: list[str]) -> list[Token]:
        if not self._message:
            return self._inline.restore(translations[0] if translations else "")
        parts = _STAND_IN.split(self._message.write(translations))
        return [
            self._marks[int(part) % len(self._marks)] if at % 2 and self._marks else part
            for at, part in enumerate(parts)
        ]


class Xliff(WholeDocument):
    def __init__(self, data: bytes, encoding: str = "") -> None:
        self._has_mark = data.startswith(codecs.BOM_UTF8)
        self._data = xml_as_utf8(data, encoding)
        self.skipped = []
        root = parse_xml(self._data, "the file")
        if etree.QName(root).localname != "xliff":
            raise damaged("it is not XLIFF")
        self._segments = [segment for unit in _units(root, self.skipped) for segment in unit.segments]

    @property
    def segments(self) -> list[Segment]:
        return self._segments

    def rewrite(self, translations: Iterable[str], edition: Edition) -> bytes:
        root, unread = parse_xml(self._data, "the file"), enumerate(translations)
        is_old = root.get("version", "1").startswith("1")
        for holder, name in (
            [(file, "target-language") for file in root.iter("{*}file")] if is_old else [(root, "trgLang")]
        ):
            if find_language(holder.get(name, "")) != edition.language:
                holder.set(name, edition.language.code)
        for unit in list(_units(root, [])):
            translated = [next(unread) for _ in unit.segments]
            target = unit.target if unit.target is not None else _new_target(unit.source)
            write_mixed(target, unit.tokens([text for _, text in translated]), move=False)
            is_doubtful = any(position in edition.doubtful for position, _ in translated)
            if is_old:
                target.set("state", "needs-review-translation" if is_doubtful else "translated")
            else:
                unit.source.getparent().set("state", "initial" if is_doubtful else "translated")
        text = etree.tostring(root.getroottree(), xml_declaration=True, encoding="UTF-8") + b"\n"
        return codecs.BOM_UTF8 + text if self._has_mark else text


def _units(root: Element, skipped: list[Note]) -> Iterator[_Unit]:
    finished = []
    for holder in root.iter("{*}trans-unit", "{*}segment"):
        source = holder.find("{*}seg-source")
        source = holder.find("{*}source") if source is None else source
        if source is None:
            continue
        target, lineage = holder.find("{*}target"), [holder, *holder.iterancestors()]
        named = next((element for element in lineage if etree.QName(element).localname.endswith("unit")), holder)
        place, text = f"unit {named.get('resname') or named.get('id', '')}"[:120], "".join(source.itertext())
        if next((element.get("translate") for element in lineage if element.get("translate")), "yes") == "no":
            skipped += [Note(place, text[:200], _LOCKED)] if has_letters(text) else []
        elif target is not None and _is_finished(target, text):
            finished.append((place, text[:200]))
        else:
            yield _Unit(source, target, place)
    if finished:
        count = len(finished)
        reason = Message(f"Units that are already translated stay: {count}.", f"{count} 个单元已有译文，保持不变。")
        skipped.append(Note(*finished[0], reason))


def _is_finished(target: Element, source_text: str) -> bool:
    state, text = target.get("state") or target.getparent().get("state"), "".join(target.itertext())
    if state in ("new", "needs-translation") or not (text.strip() or len(target)):
        return False
    # Some tools fill each new target with a copy of its source.
    return text != source_text or state not in (None, "initial") or target.getparent().get("approved") == "yes"


def _new_target(source: Element) -> Element:
    target = source.makeelement(tag_like(source, "target"))
    before = source.getprevious()
    indent = source.getparent().text if before is None else before.tail
    source.addnext(target)
    target.tail, source.tail = source.tail or target.tail, indent
    return target


def _read(element: Element) -> Iterator[Token]:
    return read_mixed(element, _read_child)


def _read_child(child: Element) -> Iterator[Token]:
    name = etree.QName(child).localname
    if name in ("g", "pc", "mrk") and child.get("mtype") != "protected" and child.get("translate") != "no":
        start, end = around(child, is_unique=True)
        yield from (start, *_read(child), end)
    elif name in _STARTS or name in _ENDS:
        key = child.get("rid") or child.get("startRef") or child.get("id")
        yield Mark("start" if name in _STARTS else "end", child, key, is_unique=True)
    elif (side := child.get("id", "").partition("_"))[0] in ("START", "CLOSE"):
        # Angular's names for the two halves of a tag.
        yield Mark("start" if side[0] == "START" else "end", child, side[2].rstrip("_0123456789"), is_unique=True)
    else:
        yield Mark("atom", child, is_word=True, is_unique=True)
