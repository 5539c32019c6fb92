"""XLIFF 1.2 and 2. Units without a translation get a target; sources, notes and finished units stay."""

import codecs
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from lxml import etree

from inference.core.languages import Language, find_language
from inference.core.message import Message
from inference.core.segment import Key, KeyPath, Note, Segment
from inference.formats.declared_encoding import xml_as_utf8
from inference.formats.document import Edition, WholeDocument, has_letters
from inference.formats.inline import Inline, Mark, Token
from inference.formats.mixed import around, read_mixed, write_mixed
from inference.formats.outline import Entry, Outline
from inference.formats.package import Element, damaged, parse_xml, tag_like
from inference.formats.strings.icu import IcuMessage, Malformed, is_icu
from inference.formats.strings.plurals import LOST_NUMBER
from inference.formats.strings.wording import Sentence
from inference.formats.strings.xml_spans import elements_of

_STARTS, _ENDS = ("bpt", "bx", "sc", "sm"), ("ept", "ex", "ec", "em")
_LOCKED = Message("This unit is marked as not to be translated.", "此单元已标明不翻译。")
# Stands for each element within an ICU message, as Angular writes them.
_STAND_IN = re.compile(r"\{_([0-9]{1,6})_\}")


@dataclass
class _Unit:
    source: Element
    target: Element | None
    place: str
    path: KeyPath
    comment: str
    targets: Sequence[Language]

    def __post_init__(self) -> None:
        tokens = list(_read(self.source))
        self._inline = Inline(tokens)
        self._marks = [token for token in tokens if isinstance(token, Mark)]
        self._message: IcuMessage | None = None
        numbers = iter(range(len(self._marks)))
        flat = "".join(token if isinstance(token, str) else f"{{_{next(numbers)}_}}" for token in tokens)
        if is_icu(flat) and not any(mark.is_firm for mark in self._marks):
            try:
                self._message = IcuMessage(flat, self.targets)
            except Malformed:
                self._message = None

    @property
    def segments(self) -> list[Segment]:
        return [
            Segment(
                f"{self.place} ({label})" if label else self.place,
                text,
                context=f"{self.comment} {context}".strip(),
                key=(self.path, label),
            )
            for label, text, context, _ in (
                self._message.sentences if self._message else [Sentence("", self._inline.text)]
            )
            if text
        ]

    def tokens(self, translations: list[str], language: Language, lost: list[int]) -> list[Token]:
        """`lost` gains the sentences that have lost their number."""
        if not self._message:
            return self._inline.restore(translations[0] if translations else "")
        written = self._message.write(translations, language)
        lost += written.lost
        parts = _STAND_IN.split(written.value)
        return [
            self._marks[int(part) % len(self._marks)] if at % 2 and self._marks else part
            for at, part in enumerate(parts)
        ]


class Xliff(WholeDocument):
    def __init__(self, data: bytes, encoding: str = "", targets: Sequence[Language] = ()) -> None:
        self._targets = targets
        self._has_mark = data.startswith(codecs.BOM_UTF8)
        self._data = xml_as_utf8(data, encoding)
        self.skipped = []
        root = parse_xml(self._data, "the file")
        if etree.QName(root).localname != "xliff":
            raise damaged("it is not XLIFF")
        self._segments = [segment for unit in _units(root, self.skipped, targets) for segment in unit.segments]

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
        for unit in list(_units(root, [], self._targets)):
            translated = [next(unread) for _ in unit.segments]
            target = unit.target if unit.target is not None else _new_target(unit.source)
            lost: list[int] = []
            write_mixed(target, unit.tokens([text for _, text in translated], edition.language, lost), move=False)
            edition.remarks.update({translated[at][0]: LOST_NUMBER for at in lost})
            is_doubtful = bool(lost) or any(position in edition.doubtful for position, _ in translated)
            if is_old:
                target.set("state", "needs-review-translation" if is_doubtful else "translated")
            else:
                unit.source.getparent().set("state", "initial" if is_doubtful else "translated")
        text = etree.tostring(root.getroottree(), xml_declaration=True, encoding="UTF-8") + b"\n"
        return codecs.BOM_UTF8 + text if self._has_mark else text

    def outline(self) -> Outline:
        """A unit has no value of its own here, since only a finished target is a translation."""
        text, entries = self._data.decode("utf-8-sig"), dict[KeyPath, Entry]()
        pending = elements_of(text)
        while pending:
            if (element := pending.pop()).name.rpartition(":")[2] in ("trans-unit", "unit"):
                entries[element.attributes.get("id", ""),] = element.entry._replace(value=element.entry.end)
            else:
                pending += element.children
        return Outline(text, entries)

    def translations(self, language: Language) -> Mapping[Key, str]:
        found = {}
        for holder in parse_xml(self._data, "the file").iter("{*}trans-unit", "{*}segment"):
            source, target = holder.find("{*}source"), holder.find("{*}target")
            if source is not None and target is not None and _is_finished(target, "".join(source.itertext())):
                found[_path_of(holder), ""] = Inline(_read(target)).text
        return found

    def encode(self, text: str) -> bytes:
        return text.encode("utf-8-sig" if self._has_mark else "utf-8")


def _path_of(holder: Element) -> KeyPath:
    unit = holder.getparent() if etree.QName(holder).localname == "segment" else holder
    return (unit.get("id", ""), *([] if unit is holder else [unit.findall(holder.tag).index(holder)]))


def _units(root: Element, skipped: list[Note], targets: Sequence[Language]) -> Iterator[_Unit]:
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
            notes = (note.text or "" for note in named.iter("{*}note") if note.get("category") != "location")
            yield _Unit(source, target, place, _path_of(holder), " ".join(" ".join(notes).split())[:300], targets)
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
