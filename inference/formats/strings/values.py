"""The string values of JSON and YAML: which are text for people, and what is sent to the model for each."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from inference.core.message import Message
from inference.core.segment import Note, Segment
from inference.formats.document import Edition, has_letters
from inference.formats.spliced import Part, SplicedText
from inference.formats.strings.icu import IcuMessage, Malformed, is_icu

_DATA_KEY = re.compile(r"[@$].*|_?id|uuid|guid|sku|slug|locale|href|src|.*_id|.*[a-z]Id", re.S)
# These name a label in one file and a setting in another.
_SETTING_KEY = re.compile(r"type|kind|role|key|icon|lang|language|format|mode|class|code|currency|country", re.I)
# A path, a file name, a colour, a dotted key, snake_case, camelCase, or a reference to another string.
_DATA = re.compile(
    r"[.~]{0,2}/\S*|[\w\-]+(?:/[\w\-]+)*(?:\.\w{2,})+|#[0-9A-Fa-f]{3,8}|\w+_\w+|[a-z]{2,}(?:[A-Z][a-z0-9]+)+|@[:.]\S+"
    r"|data:\S+|\d{4}-\d\d-\d\dT\S+|true|false|null",
    re.ASCII,
)
_SURROGATE = re.compile("[\ud800-\udfff]")
_IS_DATA = Message("This looks like an id, a path or a setting.", "这看起来是编号、路径或设置项。")
_BROKEN = Message("This holds half of a character.", "其中含有不完整的字符。")

Path = tuple[str | int, ...]


@dataclass(frozen=True, slots=True)
class Value:
    span: slice
    segments: Sequence[Segment]
    message: IcuMessage | None
    # The value as the file spells it.
    spell: Callable[[str], str]

    def translated(self, translations: Iterator[str]) -> str | None:
        """Takes its own translations from the iterator. None where nothing changed."""
        texts = [next(translations) for _ in self.segments]
        if texts == [segment.text for segment in self.segments]:
            return None
        return self.message.write(texts) if self.message else texts[0]


def name_of(path: Path) -> str:
    return "".join(f"[{step}]" if isinstance(step, int) else f".{step[:60]}" for step in path).removeprefix(".")


def read_value(
    text: str, place: str, path: Path, span: slice, spell: Callable[[str], str], *, is_chosen: bool = False
) -> Value | Note | None:
    """A note for text that stays, and None where there are no words. A chosen column is never taken for data."""
    if not has_letters(text):
        return None
    place = _SURROGATE.sub("?", place)
    if _SURROGATE.search(text):
        return Note(place, _SURROGATE.sub("?", text[:200]), _BROKEN)
    if not is_chosen and _is_data(text, path):
        return Note(place, text[:200], _IS_DATA)
    if not is_icu(text):
        return Value(span, [Segment(place, text)], None, spell)
    try:
        message = IcuMessage(text)
    except Malformed as error:
        return Note(place, text[:200], Message(f"This ICU message is not valid: {error}.", "这条 ICU 消息格式有误。"))
    segments = [Segment(f"{place} ({branch})" if branch else place, part) for branch, part in message.parts]
    return Value(span, segments, message, spell)


def _is_data(text: str, path: Path) -> bool:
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


class ValuesFile(SplicedText):
    def __init__(self, data: bytes, encoding: str = "") -> None:
        super().__init__(data, encoding)
        self.values: list[Value] = []

    def keep(self, found: Value | Note | None) -> None:
        if isinstance(found, Value):
            self.values.append(found)
        elif found:
            self.skipped.append(found)

    @property
    def segments(self) -> list[Segment]:
        return [segment for value in self.values for segment in value.segments]

    def changes(self, translations: Iterable[str], edition: Edition) -> list[tuple[slice, Sequence[Part]]]:
        unread = iter(translations)
        return [
            (value.span, [value.spell(text)]) for value in self.values if (text := value.translated(unread)) is not None
        ]
