"""gettext catalogues. Empty and fuzzy entries are filled in; every other line stays as it was written."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from inference.core.languages import Language, find_language
from inference.core.message import Message
from inference.core.segment import Note, Segment
from inference.formats.document import Edition, malformed
from inference.formats.encoding import trust_header
from inference.formats.spliced import Part, SplicedText, lines_of
from inference.formats.strings.plurals import Plurals, plurals_of

_LINE = re.compile(r'\s*(msgctxt|msgid_plural|msgid|msgstr(?:\[\d{1,2}\])?)?\s*"((?:[^"\\]++|\\.)*+)"\s*')
_CHARSET = re.compile(rb'Content-Type:[^"]{0,80}charset=([\w\-]+)', re.I)
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "a": "\a", "b": "\b", "f": "\f", "v": "\v", '"': '"', "\\": "\\"}
_SPELLINGS = str.maketrans({character: f"\\{letter}" for letter, character in _ESCAPES.items()})
_VARIABLE = re.compile(r"%[^%\s]|\{")
_CONVERSION = re.compile(r"%%|%[-+0#]?\d{0,3}(?:\.\d{1,2})?(?:ll?|h|z)?[sdifuxXeEgGc]")
_LOCALES = {"zh": "zh_CN", "zh-Hant": "zh_TW"}


@dataclass
class _Entry:
    start: int
    fields: dict[str, str] = field(default_factory=dict)
    flags: list[str] = field(default_factory=list)
    # The line of flags; the place where one would go; and the lines of the translation.
    flag_line: slice | None = None
    before_keywords: int | None = None
    strings: slice | None = None

    @property
    def sources(self) -> list[str]:
        return [self.fields[name] for name in ("msgid", "msgid_plural") if name in self.fields]

    @property
    def forms(self) -> list[str]:
        return [text for name, text in self.fields.items() if name.startswith("msgstr")]

    @property
    def is_header(self) -> bool:
        return self.fields["msgid"] == "" and "msgctxt" not in self.fields

    @property
    def is_finished(self) -> bool:
        return all(self.forms) and "fuzzy" not in self.flags


class Catalogue(SplicedText):
    def __init__(self, data: bytes, encoding: str = "") -> None:
        charset = _CHARSET.search(data[:20_000])
        super().__init__(data, encoding or (trust_header(data, charset[1].decode()) if charset else ""))
        self.has_mark = False  # msgfmt refuses one
        entries = list(self._parse())
        self._header = next((entry for entry in entries if entry.is_header), None)
        self._entries = [entry for entry in entries if not entry.is_header]
        if finished := [entry for entry in self._entries if entry.is_finished]:
            stated = find_language(self._header_fields().get("Language", ""))
            en, zh = (f" (into {stated.english})", f"（{stated.chinese}）") if stated else ("", "")
            reason = Message(
                f"Entries that are already translated{en} stay: {len(finished)}.",
                f"{len(finished)} 条已有译文{zh}，保持不变。",
            )
            self.skipped.append(Note(self.place_at(finished[0].start), finished[0].sources[0][:200], reason))

    def _parse(self) -> Iterator[_Entry]:
        entry, name = _Entry(0), ""
        for start, line in lines_of(self.text):
            if not line.strip():
                continue
            found = None if line.lstrip().startswith("#") else _LINE.fullmatch(line)
            if entry.strings and (not found or found[1] in ("msgctxt", "msgid")):
                yield entry
                entry, name = _Entry(start), ""
            if line.startswith("#~"):
                entry = _Entry(start)  # an obsolete entry, whose flags are its own
            elif line.startswith("#,"):
                entry.flags += [flag.strip() for flag in line[2:].split(",") if flag.strip()]
                entry.flag_line = slice(start, start + len(line))
            elif line.startswith("#|") or found:
                entry.before_keywords = start if entry.before_keywords is None else entry.before_keywords
            elif not line.lstrip().startswith("#"):
                raise malformed("PO", self.line_at(start), f"cannot read {line.strip()[:30]!r}")
            if found:
                name = found[1] or name
                if not name or found[1] in entry.fields or (name.startswith("msgstr") and "msgid" not in entry.fields):
                    raise malformed("PO", self.line_at(start), "a msgid or its msgstr is missing")
                entry.start = start if found[1] == "msgid" else entry.start
                entry.fields[name] = entry.fields.get(name, "") + _unescape(found[2])
                if name.startswith("msgstr"):
                    entry.strings = slice(entry.strings.start if entry.strings else start, start + len(line))
        if entry.strings:
            yield entry
        elif entry.fields:
            raise malformed("PO", self.line_at(entry.start), "this msgid has no msgstr")

    @property
    def segments(self) -> list[Segment]:
        return [
            Segment(self.place_at(entry.start) + (" (plural)" if order else ""), text)
            for entry in self._entries
            if not entry.is_finished
            for order, text in enumerate(entry.sources)
        ]

    def changes(self, translations: Iterable[str], edition: Edition) -> list[tuple[slice, Sequence[Part]]]:
        plurals, unread = plurals_of(edition.language), enumerate(translations)
        changes = self._new_header(edition.language, plurals)
        for entry in self._entries:
            is_plural = len(entry.sources) > 1
            if entry.is_finished:
                if is_plural and len(entry.forms) != plurals.count:
                    forms = (entry.forms + entry.forms[-1:] * plurals.count)[: plurals.count]
                    changes += self._fill(entry, forms, fuzzy=True)
                continue
            translated = [next(unread) for _ in entry.sources]
            forms = [_with_edges(source, text) for source, (_, text) in zip(entry.sources, translated, strict=True)]
            if any(flag in ("c-format", "php-format", "objc-format") for flag in entry.flags):
                forms = list(map(_numbered, entry.sources, forms))
            fuzzy = any(position in edition.doubtful for position, _ in translated)
            if is_plural:
                forms, copied = _plural_forms(entry, forms, plurals)
                fuzzy |= copied
            changes += self._fill(entry, forms, fuzzy=fuzzy)
        return changes

    def _fill(self, entry: _Entry, forms: Sequence[str], *, fuzzy: bool) -> list[tuple[slice, Sequence[Part]]]:
        assert entry.strings and entry.before_keywords is not None
        names = [f"msgstr[{index}]" for index in range(len(forms))] if len(entry.sources) > 1 else ["msgstr"]
        changes: list[tuple[slice, Sequence[Part]]] = [
            (entry.strings, [self.newline.join(map(self._spell, names, forms))])
        ]
        if fuzzy != ("fuzzy" in entry.flags):
            flags = ["fuzzy", *entry.flags] if fuzzy else [flag for flag in entry.flags if flag != "fuzzy"]
            span = entry.flag_line or slice(entry.before_keywords, entry.before_keywords)
            if not flags:
                span = slice(span.start, span.stop + (2 if self.text.startswith("\r\n", span.stop) else 1))
            line = f"#, {', '.join(flags)}" + ("" if entry.flag_line else self.newline)
            changes.append((span, [line] if flags else []))
        return changes

    def _spell(self, name: str, text: str) -> str:
        lines = re.findall(r"[^\n]*\n|[^\n]+", text)
        quoted = [f'"{line.translate(_SPELLINGS)}"' for line in (lines if len(lines) == 1 else ["", *lines])]
        return f"{name} {self.newline.join(quoted)}"

    def _header_fields(self) -> dict[str, str]:
        lines = self._header.forms[0].split("\n") if self._header else ()
        return {name.strip(): value.strip() for name, colon, value in (line.partition(":") for line in lines) if colon}

    def _new_header(self, language: Language, plurals: Plurals) -> list[tuple[slice, Sequence[Part]]]:
        old = self._header_fields()
        is_same = find_language(old.get("Language", "")) == language
        fields = {"MIME-Version": "1.0", "Content-Transfer-Encoding": "8bit"} if not old else dict(old)
        fields["Content-Type"] = "text/plain; charset=UTF-8"
        fields["Language"] = old["Language"] if is_same else _LOCALES.get(language.code, language.base)
        if not is_same or not re.search(rf"nplurals *= *{plurals.count}\b", old.get("Plural-Forms", "")):
            fields["Plural-Forms"] = plurals.header
        text = "".join(f"{name}: {value}\n" for name, value in fields.items())
        if self._header:
            return [] if fields == old else self._fill(self._header, [text], fuzzy=False)
        return [(slice(0, 0), [f'msgid ""{self.newline}{self._spell("msgstr", text)}{self.newline * 2}'])]


def _unescape(text: str) -> str:
    def plain(found: re.Match[str]) -> str:
        return chr(int(found[1], 8)) if found[1][0] in "01234567" else _ESCAPES.get(found[1], found[1])

    return re.sub(r"\\([0-7]{1,3}|.)", plain, text)


def _with_edges(source: str, text: str) -> str:
    """msgfmt wants a translation to start and end with a line break where its source does."""
    if not source.strip("\n"):
        return source
    before, after = "\n" if source.startswith("\n") else "", "\n" if source.endswith("\n") else ""
    return before + text.removeprefix("\n").removesuffix("\n") + after


def _numbered(source: str, text: str) -> str:
    """printf fills its places in order, so where a translation has moved them they get their numbers."""
    before, after = ([found for found in _CONVERSION.findall(message) if found != "%%"] for message in (source, text))
    if before == after or sorted(before) != sorted(after):
        return text
    numbers: dict[str, list[int]] = {}
    for number, conversion in reversed(list(enumerate(before, 1))):
        numbers.setdefault(conversion, []).append(number)
    return _CONVERSION.sub(
        lambda found: "%%" if found[0] == "%%" else f"%{numbers[found[0]].pop()}${found[0][1:]}", text
    )


def _plural_forms(entry: _Entry, translated: Sequence[str], plurals: Plurals) -> tuple[list[str], bool]:
    """Every form, and whether any is only a copy of another. Forms that a person has filled in are kept."""
    one, many = translated
    forms = [many] * plurals.count
    # "One coupon" cannot stand for 21 as well.
    shows_number = bool(_VARIABLE.search(one)) or not _VARIABLE.search(many)
    if plurals.count > 1 and (plurals.is_only_for_one or shows_number):
        forms[plurals.singular] = one
    copied = plurals.count > 2 or (plurals.count == 2 and forms[plurals.singular] is not one)
    if "fuzzy" not in entry.flags and len(entry.forms) == plurals.count:
        forms = [existing or form for existing, form in zip(entry.forms, forms, strict=True)]
    return forms, copied
