"""gettext catalogues. Empty and fuzzy entries are filled in; every other line stays as it was written."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice

from inference.core.languages import Language, find_language
from inference.core.message import Message
from inference.core.segment import Key, KeyPath, Note, Segment
from inference.formats.document import Edition, malformed
from inference.formats.encoding import trust_header
from inference.formats.outline import Entry, Outline
from inference.formats.spliced import Part, SplicedText, lines_of
from inference.formats.strings.plurals import LOST_NUMBER, GettextRule, PluralForms, gettext_forms, gettext_rule
from inference.formats.strings.printf import numbered
from inference.formats.strings.values import segments_of
from inference.formats.strings.wording import Phrase, Wording, Written

_LINE = re.compile(r'\s*(msgctxt|msgid_plural|msgid|msgstr(?:\[\d{1,2}\])?)?\s*"((?:[^"\\]++|\\.)*+)"\s*')
_CHARSET = re.compile(rb'Content-Type:[^"]{0,80}charset=([\w\-]+)', re.I)
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "a": "\a", "b": "\b", "f": "\f", "v": "\v", '"': '"', "\\": "\\"}
_SPELLINGS = str.maketrans({character: f"\\{letter}" for letter, character in _ESCAPES.items()})
_ACCELERATOR = re.compile(r"(?<![A-Z])&(?=[A-Za-z](?![A-Za-z]*[;=]))")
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
    # Those for translators, and where the first line of any kind starts.
    comments: list[str] = field(default_factory=list)
    top: int | None = None

    @property
    def path(self) -> KeyPath:
        return (f"{self.fields.get('msgctxt', '')}\x04{self.fields['msgid']}",)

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
    def __init__(self, data: bytes, encoding: str = "", targets: Sequence[Language] = ()) -> None:
        self._targets = targets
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
            entry.top = start if entry.top is None else entry.top
            if line.startswith(("#.", "# ")):
                entry.comments.append(line[2:])
            elif line.startswith("#~"):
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

    def _wording_of(self, entry: _Entry) -> Wording:
        if len(entry.sources) == 1:
            return _wording(entry.sources[0])
        return PluralForms(dict(zip(("one", "other"), entry.sources, strict=True)), self._targets, gettext_forms)

    @property
    def segments(self) -> list[Segment]:
        segments: list[Segment] = []
        for entry in (entry for entry in self._entries if not entry.is_finished):
            comment = ". ".join(filter(None, (entry.fields.get("msgctxt"), " ".join(entry.comments))))
            found = segments_of(self._wording_of(entry), self.place_at(entry.start), (), comment)
            # Its msgid is its key, and that says nothing which its text does not.
            segments += (one._replace(key=((*entry.path, *one.key[0]), one.key[1])) for one in found if one.key)
        return segments

    def changes(self, translations: Iterable[str], edition: Edition) -> list[tuple[slice, Sequence[Part]]]:
        plurals, unread, position = gettext_rule(edition.language), iter(translations), 0
        changes = self._new_header(edition.language, plurals)
        for entry in self._entries:
            is_plural = len(entry.sources) > 1
            if entry.is_finished:
                if is_plural and len(entry.forms) != plurals.size:
                    forms = (entry.forms + entry.forms[-1:] * plurals.size)[: plurals.size]
                    changes += self._fill(entry, forms, fuzzy=True)
                continue
            wording = self._wording_of(entry)
            own = range(position, position := position + len(wording.sentences))
            written = wording.write(list(islice(unread, len(own))), edition.language)
            edition.remarks.update({own[at]: LOST_NUMBER for at in written.lost})
            forms = [
                _with_edges(entry.sources[-1], text)
                for text in (written.value.values() if is_plural else [written.value])
            ]
            if any(flag in ("c-format", "php-format", "objc-format") for flag in entry.flags):
                forms = [numbered(entry.sources[-1], text) for text in forms]
            # Forms that a person has filled in are kept.
            if is_plural and "fuzzy" not in entry.flags and len(entry.forms) == plurals.size:
                forms = [existing or form for existing, form in zip(entry.forms, forms, strict=True)]
            has_copies = is_plural and plurals.size > 2 and not self._targets
            changes += self._fill(
                entry, forms, fuzzy=has_copies or any(at in edition.doubtful or at in edition.remarks for at in own)
            )
        return changes

    def outline(self) -> Outline:
        """An entry has no value of its own here, since a fuzzy one is no translation."""
        entries = [*filter(None, [self._header]), *self._entries]
        spans = {
            entry.path: Entry(entry.top or 0, entry.strings.stop, entry.strings.stop)
            for entry in entries
            if entry.strings
        }
        return Outline(self.text, spans, gap=2)

    def translations(self, language: Language) -> Mapping[Key, str]:
        return {
            ((*entry.path, *[str(index)] * (len(entry.sources) > 1)), ""): text
            for entry in self._entries
            if entry.is_finished
            for index, text in enumerate(entry.forms)
        }

    def encode(self, text: str) -> bytes:
        """A file that is added to keeps its header, which may name another encoding."""
        return super().encode(
            re.sub(r"(Content-Type:[^\"]{0,80}charset=)[\w-]+", r"\1UTF-8", text, count=1)
            if not re.search("charset=utf-8", text[:20_000], re.I)
            else text
        )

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

    def _new_header(self, language: Language, plurals: GettextRule) -> list[tuple[slice, Sequence[Part]]]:
        old = self._header_fields()
        is_same = find_language(old.get("Language", "")) == language
        fields = {"MIME-Version": "1.0", "Content-Transfer-Encoding": "8bit"} if not old else dict(old)
        fields["Content-Type"] = "text/plain; charset=UTF-8"
        fields["Language"] = old["Language"] if is_same else _LOCALES.get(language.code, language.base)
        if not is_same or not re.search(rf"nplurals *= *{plurals.size}\b", old.get("Plural-Forms", "")):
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


class _Menu:
    """A label such as "&Save". The letter after the & is its key, and the model would not keep that."""

    def __init__(self, text: str, found: re.Match[str]) -> None:
        self._letter, self._phrase = text[found.end()], Phrase(text[: found.start()] + text[found.end() :])
        self.sentences = self._phrase.sentences

    def write(self, translations: Sequence[str], language: Language) -> Written:
        text = self._phrase.write(translations, language).value
        letters = (
            found
            for found in re.finditer(r"%\S+|\{[^{}]*\}|<[^<>]*>|&\w+;|(\w)", text)
            if found[1] and found[1] < "\u0530"
        )
        places = sorted(letters, key=lambda found: found[1].lower() != self._letter.lower())
        if places:
            return Written(f"{text[: places[0].start()]}&{text[places[0].start() :]}")
        return Written(re.sub(r"(?=[.…:：]*\Z)", f"(&{self._letter.upper()})", text, count=1))


def _wording(text: str) -> Wording:
    found = _ACCELERATOR.search(text) if text.count("&") == 1 and len(text) < 60 else None
    return _Menu(text, found) if found and not re.search(r"\b\w&\w\b", text) else Phrase(text)
