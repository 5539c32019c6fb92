"""The values of a file of strings: which are text for people, and what is sent to the model for each."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

from inference.core.languages import Language
from inference.core.message import Message
from inference.core.segment import Key, KeyPath, Note, Segment
from inference.formats.document import Edition, has_letters, is_short
from inference.formats.outline import Entry, Outline
from inference.formats.spliced import Part, SplicedText
from inference.formats.strings.icu import IcuMessage, Malformed, is_icu
from inference.formats.strings.plurals import LOST_NUMBER
from inference.formats.strings.wording import Phrase, Wording, is_time_pattern

MARKED = Message("This is marked as not to be translated.", "此处已标明不翻译。")
_DO_NOT_TRANSLATE = re.compile(
    r"(?:do not|don't|not to be|no) ?(?:translate|locali[sz]e)d?\W*$|\bDNT\b|bc-ignore!|不要?翻译", re.I
)
_DATA_KEY = re.compile(r"[@$].*|_?id|uuid|guid|sku|slug|locale|href|src|.*_id|.*[a-z]Id", re.S)
# These name a label in one file and a setting in another.
_SETTING_KEY = re.compile(r"type|kind|role|key|icon|lang|language|format|mode|class|code|currency|country", re.I)
# A path, a file name, a colour, a dotted key, snake_case, camelCase, or a reference to another string.
_DATA = re.compile(
    r"[.~]{0,2}/\S*|[\w\-]+(?:/[\w\-]+)*(?:\.\w{2,})+|#[0-9A-Fa-f]{3,8}|\w+_\w+|[a-z]{2,}(?:[A-Z][a-z0-9]+)+|@[:.]\S+"
    r"|data:\S+|\d{4}-\d\d-\d\dT\S+|true|false|null|:\w+",
    re.ASCII,
)
_SURROGATE = re.compile("[\ud800-\udfff]")
IS_DATA = Message("This looks like an id, a path or a setting.", "这看起来是编号、路径或设置项。")
_BROKEN = Message("This holds half of a character.", "其中含有不完整的字符。")
_MAX_CONTEXT = 300


@dataclass(frozen=True, slots=True)
class Value:
    span: slice
    segments: Sequence[Segment]
    wording: Wording
    # What the wording writes, as the file spells it.
    spell: Callable[[Any], str]


def name_of(path: KeyPath) -> str:
    return "".join(f"[{step}]" if isinstance(step, int) else f".{step[:60]}" for step in path).removeprefix(".")


def is_marked(comment: str) -> bool:
    return bool(_DO_NOT_TRANSLATE.search(comment))


def segments_of(
    wording: Wording, place: str, path: KeyPath, comment: str = "", form_path: Callable[[str], KeyPath] | None = None
) -> list[Segment]:
    """A comment is always shown to the model. A key is only for a short text, since context takes time."""
    segments = []
    for label, text, context, form in wording.sentences:
        key = f"Key: {name_of(path)}" if path and is_short(text) and not form and path[-1] != text else ""
        hint = "\n".join(filter(None, (" ".join(comment.split())[:_MAX_CONTEXT], key, context)))
        own, name = (form_path(form) if form_path else (*path, form)) if form else path, f"{form} {label}".strip()
        segments.append(Segment(f"{place} ({name})" if name else place, text, context=hint, key=(own, label)))
    return segments


def read_value(
    text: str,
    place: str,
    path: KeyPath,
    span: slice,
    spell: Callable[[str], str],
    *,
    is_text: bool = False,
    comment: str = "",
    targets: Sequence[Language] = (),
) -> Value | Note | None:
    """A note for text that stays, and None where there are no words. One that `is_text` is never taken for data."""
    if not has_letters(text):
        return None
    place = _SURROGATE.sub("?", place)
    if _SURROGATE.search(text):
        return Note(place, _SURROGATE.sub("?", text[:200]), _BROKEN)
    if is_marked(comment):
        return Note(place, text[:200], MARKED)
    if is_time_pattern(text) or (not is_text and _is_data(text, path)):
        return Note(place, text[:200], IS_DATA)
    try:
        wording: Wording = IcuMessage(text, targets) if is_icu(text) else Phrase(text)
    except Malformed as error:
        return Note(place, text[:200], Message(f"This ICU message is not valid: {error}.", "这条 ICU 消息格式有误。"))
    path = tuple(_SURROGATE.sub("?", step) if isinstance(step, str) else step for step in path)
    return Value(span, segments_of(wording, place, path, _SURROGATE.sub("?", comment)), wording, spell)


def _is_data(text: str, path: KeyPath) -> bool:
    keys = [step for step in path if isinstance(step, str)]
    # Under a key like @title, Flutter keeps notes for translators.
    if any(key.startswith("@") and key != "@graph" for key in keys):
        return True
    is_token = text.isascii() and " " not in text
    if (
        keys
        and is_token
        and len(keys[-1]) < 100
        and (_DATA_KEY.fullmatch(keys[-1]) or _SETTING_KEY.fullmatch(keys[-1]))
    ):
        return not text.istitle() or not text.isalpha()
    return is_token and len(text) < 10_000 and bool(_DATA.fullmatch(text))


def spelled(values: Iterable[Value], translations: Iterable[str], edition: Edition) -> Iterator[tuple[slice, str]]:
    """Each value that has changed, as the file is to have it."""
    unread, position = iter(translations), 0
    for value in values:
        texts = list(islice(unread, len(value.segments)))
        if texts != [segment.text for segment in value.segments]:
            written = value.wording.write(texts, edition.language)
            edition.remarks.update({position + at: LOST_NUMBER for at in written.lost})
            yield value.span, value.spell(written.value)
        position += len(texts)


def texts_by_key(segments: Iterable[Segment], outline: Outline) -> dict[Key, str]:
    """Without the plural forms that the file lacks, which are segments all the same."""
    parents = {path[:-1] for path in outline.entries}
    keyed = ((segment.key, segment.text) for segment in segments if segment.key)
    return {key: text for key, text in keyed if outline.leaf_of(key[0]) not in parents}


class ValuesFile(SplicedText):
    """A file of keys and values. It is read when its targets are known, since they say which plural forms it needs."""

    def __init__(self, data: bytes, encoding: str = "", targets: Sequence[Language] = ()) -> None:
        super().__init__(data, encoding)
        self.targets = targets
        self.values: list[Value] = []
        self.entries: dict[KeyPath, Entry] = {}

    def keep(self, found: Value | Note | None) -> None:
        if isinstance(found, Value):
            self.values.append(found)
        elif found:
            self.skipped.append(found)

    @property
    def segments(self) -> list[Segment]:
        return [segment for value in self.values for segment in value.segments]

    def changes(self, translations: Iterable[str], edition: Edition) -> list[tuple[slice, Sequence[Part]]]:
        return [(span, [text]) for span, text in spelled(self.values, translations, edition)]

    def outline(self) -> Outline:
        return Outline(self.text, self.entries)

    def translations(self, language: Language) -> Mapping[Key, str]:
        return texts_by_key(self.segments, self.outline())
