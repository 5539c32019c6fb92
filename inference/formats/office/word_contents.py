"""A list of contents. Its entries are not translated by themselves: each takes the text of its heading."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from inference.formats.document import Edition
from inference.formats.office.word_numbering import Labels
from inference.formats.office.word_xml import SPACE, child_before, set_language, value_of
from inference.formats.package import Element, tag_like

# Refreshing one of these would fetch something, or ask the reader.
_REACHING_OUT = re.compile(r"\b(?:INCLUDE\w*|LINK|DDE\w*|DATABASE|IMPORT|RD|ASK|FILLIN)\b", re.IGNORECASE)
_AFTER_UPDATE = (
    *("hdrShapeDefaults", "footnotePr", "endnotePr", "compat", "docVars", "rsids", "attachedSchema", "themeFontLang"),
    *("clrSchemeMapping", "doNotIncludeSubdocsInStats", "doNotAutoCompressPictures", "forceUpgrade", "captions"),
    *("readModeInkLockDown", "smartTagType", "shapeDefaults", "doNotEmbedSmartTags", "decimalSymbol", "listSeparator"),
)


class _Entry(NamedTuple):
    heading: Element
    # The texts before its page number, and how many of their characters are the heading's label.
    texts: list[Element]
    label: int
    source: str


def _text_of(heading: Element) -> str:
    parts = heading.iter(*(tag_like(heading, name) for name in ("t", "br", "tab")))
    shown = (part.text or " " * (not part.tag.endswith("}t")) for part in parts if part.getparent().tag.endswith("}r"))
    return " ".join("".join(shown).split())


def _codes(root: Element) -> Iterator[str]:
    yield from (code.text or "" for code in root.iter("{*}instrText"))
    yield from (value_of(field, "instr") for field in root.iter("{*}fldSimple"))


class Contents:
    def __init__(self, root: Element, labels: Labels) -> None:
        self._root, self._labels = root, labels
        self.entries: dict[Element, _Entry] = {}
        marks = (
            mark
            for mark in root.iter("{*}bookmarkStart")
            if value_of(mark, "name").startswith(("_Toc", "__RefHeading"))
        )
        headings = {value_of(mark, "name"): next(mark.iterancestors("{*}p"), None) for mark in marks}
        for paragraph in root.iter(tag_like(root, "p")) if headings else ():
            names = [value_of(link, "anchor") for link in paragraph.iterchildren("{*}hyperlink")]
            names += re.findall(r"PAGEREF\s+(\S+)", "".join(_codes(paragraph)))
            heading = next((headings[name] for name in names if name in headings), None)
            if heading is not None and heading is not paragraph and (entry := self._entry(paragraph, heading)):
                self.entries[paragraph] = entry

    def _entry(self, paragraph: Element, heading: Element) -> _Entry | None:
        """None unless it is a label, the heading's words and a page number."""
        if any(next(one.iter("{*}oMath", "{*}txbxContent"), None) is not None for one in (paragraph, heading)):
            return None
        parts = [
            part for part in paragraph.iter(tag_like(paragraph, "t"), "{*}tab") if part.getparent().tag.endswith("}r")
        ]
        tabs = [at for at, part in enumerate(parts) if part.tag.endswith("}tab")]
        if not tabs or len("".join(part.text or "" for part in parts[tabs[-1] :])) > 8:
            return None
        texts = [part for part in parts[: tabs[-1]] if part.tag.endswith("}t")]
        shown, source = "".join(text.text or "" for text in texts), _text_of(heading)
        letters = [at for at, character in enumerate(shown) if not character.isspace()]
        wanted = "".join(source.split())
        if not wanted or not "".join(shown.split()).endswith(wanted):
            return None
        label = letters[-len(wanted)]
        return _Entry(heading, texts, label, source) if self._labels.knows(shown[:label]) else None

    def follow_headings(self, edition: Edition) -> None:
        for entry in self.entries.values():
            shown, passed = "".join(text.text or "" for text in entry.texts), 0
            label = (
                shown[: entry.label]
                if edition.bilingual
                else self._labels.shown_now(shown[: entry.label], edition.language)
            )
            heading = _text_of(entry.heading)
            if (label, heading) == (shown[: entry.label], entry.source):
                continue
            for text in entry.texts:
                start, passed = passed, passed + len(text.text or "")
                own_label = label if start == 0 else ""
                has_heading = start <= entry.label < passed
                is_joined = own_label and has_heading and label != shown[: entry.label] and not label[-1].isspace()
                text.text = own_label + " " * bool(is_joined) + heading * has_heading
                text.set(SPACE, "preserve")
                if not edition.bilingual:
                    set_language(text.getparent(), edition.language)

    def refresh_on_opening(self, settings: Element | None) -> bool:
        """Have Word work out the page numbers again. Says whether that has changed the settings."""
        codes = " ".join(_codes(self._root))
        if not re.search(r"\b(?:TOC|PAGEREF)\b", codes):
            return False
        if settings is not None and not _REACHING_OUT.search(codes):
            child_before(settings, "updateFields", _AFTER_UPDATE).set(tag_like(settings, "val"), "true")
            return True
        begin = None
        for part in self._root.iter("{*}fldChar", "{*}instrText"):
            if value_of(part, "fldCharType") == "begin":
                begin = part
            elif begin is not None and re.match(r"\s*(?:TOC|PAGEREF)\b", part.text or ""):
                begin.set(tag_like(begin, "dirty"), "true")
        return False
