"""What the model is shown beside each segment: a reference, and the segments before it or the whole document."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import lru_cache

from inference.core.catalogue import Family
from inference.core.errors import InputError, TooLarge
from inference.core.settings import Settings
from inference.core.tags import without_tags
from inference.formats import read_document
from inference.jobs.paths import Stamped, contained, naming
from inference.jobs.uploads import Upload
from inference.translation.text.windows import Entry, chunks_of, estimated_tokens, windows

DOCUMENT = "document"
# Of a model's context, what a background leaves for the instruction, the terms, the text and its translation.
_KEPT_FREE = 2048


def text_of_file(upload: Upload, settings: Settings) -> str:
    """The text of a file of any format that can be translated."""
    with naming(upload.path.name), contained():
        data = upload.read(settings)
        lines, size = [], 0
        for segment in read_document(upload.path.name, data).select(()).segments:
            lines.append(without_tags(segment.text).strip())
            _require_room(size := size + estimated_tokens(lines[-1]) - 1, settings)
        if not any(lines):
            raise InputError("It has no text to use as a background.", "其中没有可用作背景的文字。")
    return "\n".join(lines)


@lru_cache(4)
def _file_text(file: Stamped, settings: Settings) -> str:
    return text_of_file(Upload(file.path), settings)


def reference_text(settings: Settings) -> str:
    """A text that is given takes the place of the file."""
    text = settings.background_text
    if settings.background and not text:
        text = _file_text(Stamped.of(settings.background), settings)
    _require_room(estimated_tokens(text) - 1, settings)
    return text


def _room_for_reference(settings: Settings) -> int:
    return settings.context_tokens // (2 if settings.context == DOCUMENT else 1)


def within_context(settings: Settings, family: Family, reference: str) -> Settings:
    """The settings with no more room for a background than the model reads."""
    if not family.context_tokens or settings.context_tokens <= family.context_tokens - _KEPT_FREE:
        return settings
    settings = replace(settings, context_tokens=family.context_tokens - _KEPT_FREE)
    if estimated_tokens(reference) - 1 > (room := _room_for_reference(settings)):
        raise TooLarge(
            f"This model reads {family.context_tokens:,} tokens, which leaves about {room:,} for the background. "
            "Shorten it, or name a --model with a longer context.",
            f"该模型最多读取 {family.context_tokens:,} 个词元，背景资料只能占约 {room:,} 个。"
            "请缩短，或用 --model 指定上下文更长的模型。",
        )
    return settings


def _require_room(tokens: int, settings: Settings) -> None:
    if tokens > (room := _room_for_reference(settings)):
        raise TooLarge(
            f"The background is over its room of about {room:,} tokens. Shorten it, or raise --context-tokens.",
            f"背景资料超过了约 {room:,} 个词元的上限。请缩短，或调大 --context-tokens。",
        )


def in_context(
    entries: Iterable[Entry], text_of: Callable[[Entry], str], settings: Settings, reference: str
) -> Iterator[tuple[Entry, str, tuple[str, ...]]]:
    """Each entry of one document, with the text that is its own context and the chunks that it shares with others."""
    shared = chunks_of(reference)
    if isinstance(settings.context, int):
        before: deque[str] = deque(maxlen=settings.context)
        for entry in entries:
            yield entry, "\n".join(before), shared
            if settings.context and (text := text_of(entry)).strip():
                before.append(text)
        return
    last: tuple[str, ...] = ()
    chunks = shared
    for entry, window in windows(entries, text_of, settings.context_tokens - estimated_tokens(reference)):
        if window is not last:
            last, chunks = window, shared + window
        yield entry, "", chunks
