"""Bytes to text, for files as editors and spreadsheets save them."""

import codecs
import re
from collections import deque
from collections.abc import Callable, Iterable

from inference.core.errors import InputError

# UTF-32's little-endian mark starts with UTF-16's.
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF8: "utf-8-sig",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
# For each legacy encoding, the two-byte codes of everyday characters and punctuation. Text read in the wrong
# encoding often decodes without error, but falls outside them.
_EVERYDAY = {
    "gb18030": re.compile(rb"[\xa1\xa3\xb0-\xd7][\xa1-\xfe]"),
    "cp950": re.compile(rb"[\xa1\xa4-\xc6][\x40-\xfe]"),
    "cp932": re.compile(rb"[\x81-\x83\x88-\x98][\x40-\xfc]"),
}
_SUPERSETS = {"gb2312": "gb18030", "gbk": "gb18030", "big5": "cp950", "iso8859-1": "cp1252", "shift_jis": "cp932"}
_SAMPLE = 50_000
_BINARY = re.compile(r"[\x00-\x08\x0e-\x19]")


def decode(data: bytes, encoding: str = "") -> str:
    name = _marked(data) or encoding or _guess(data)
    try:
        text = data.decode(name)
    except LookupError as error:
        raise InputError(f"Unknown encoding '{name}'. Try utf-8, gb18030, big5 or cp1252.") from error
    except UnicodeError as error:
        line = data[: getattr(error, "start", 0)].count(b"\n") + 1
        raise InputError(
            f"Line {line} is not valid {name}. Save the file as UTF-8, or name its encoding with --encoding.",
            f"第 {line} 行不是有效的 {name} 编码。请另存为 UTF-8，或用 --encoding 指定编码。",
        ) from error
    if _is_binary(text):
        raise _not_text()
    return text


def _marked(data: bytes) -> str:
    return next((name for mark, name in _MARKS.items() if data.startswith(mark)), "")


def _is_binary(text: str) -> bool:
    return len(_BINARY.findall(text, 0, _SAMPLE)) > max(2, min(len(text), _SAMPLE) // 100)


def encoding_in_parts(parts: Callable[[], Iterable[bytes]], encoding: str = "") -> str:
    """Of a file that is too long to hold. Empty where only `decode` can tell it, or can say what is wrong."""
    head = next(iter(parts()), b"")
    if not (name := _marked(head) or encoding):
        if b"\0" in head:
            return ""
        sample = b""
        for at, part in enumerate(parts()):
            if len(sample) < _SAMPLE and not part.isascii():
                sample += b"".join(line for line in part.splitlines(True)[bool(at) : -1] if not line.isascii())
        name = _guess(sample)
    try:
        head.decode(name, "ignore")  # it refuses codecs that do not give text
        texts = codecs.iterdecode(parts(), name)
        if _is_binary(next(texts, "")):
            return ""
        deque(texts, maxlen=0)
    except (LookupError, UnicodeError):
        return ""
    return name


def trust_header(data: bytes, declared: str) -> str:
    """The encoding that a file states, or "" where it is wrong: editors convert a file and leave its header."""
    try:
        name = codecs.lookup(declared).name
        name = _SUPERSETS.get(name, name)
        is_right = not name.startswith("utf") and not _decodes(data, "utf-8") and _decodes(data, name)
    except (LookupError, ValueError):
        return ""
    return name if is_right else ""


def _not_text() -> InputError:
    return InputError(
        "This is not a text file. If it is a workbook or a document, give it its own extension, such as .xlsx.",
        "这不是文本文件。如果它是工作簿或文档，请改用相应的扩展名，如 .xlsx。",
    )


def _guess(data: bytes) -> str:
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"%PDF-")):
        raise _not_text()
    head = data[:_SAMPLE]
    even, odd = head[::2].count(0), head[1::2].count(0)
    if max(even, odd) > len(head) // 40 + 4 * min(even, odd) and len(data) % 2 == 0:
        return "utf-16-be" if even > odd else "utf-16-le"
    try:
        data.decode("utf-8")
    except UnicodeDecodeError:
        return _guess_legacy(data)
    return "utf-8"


def _guess_legacy(data: bytes) -> str:
    sample = b"\n".join(line for line in data.splitlines() if not line.isascii())[:_SAMPLE]
    as_utf8 = sample.decode("utf-8", "replace")
    damaged = as_utf8.count("\ufffd")
    if sum(not character.isascii() for character in as_utf8) - damaged > 3 * damaged + 3:
        return "utf-8"  # with a damaged spot, which is better reported than read as something else
    runs = re.findall(rb"[\x80-\xff]+", sample)
    lone = sum(len(run) == 1 for run in runs) / len(runs)
    in_words = len(re.findall(rb"[A-Za-z]{2}[\x80-\xff]|[\x80-\xff][a-z]{2}|[\x80-\xff][\x00-\x3f]", sample + b" "))
    if lone >= 0.6 and in_words >= 0.7 * len(runs) and _decodes(data, "cp1252"):
        return "cp1252"  # accented letters standing alone among plain ones
    shares = {name: _everyday_share(sample, name) for name in _EVERYDAY if _decodes(data, name)}
    if shares and max(shares.values()) >= 0.6:
        return max(shares, key=shares.__getitem__)

    from charset_normalizer import from_bytes

    best = from_bytes(data).best()
    return best.encoding if best else next(iter(shares), "utf-8")


def _decodes(data: bytes, name: str) -> bool:
    try:
        data.decode(name)
    except UnicodeDecodeError:
        return False
    return True


def _everyday_share(sample: bytes, name: str) -> float:
    characters = [character for character in sample.decode(name, "ignore") if not character.isascii()]
    everyday = sum(bool(_EVERYDAY[name].fullmatch(character.encode(name, "ignore"))) for character in characters)
    return everyday / max(len(characters), 1)
