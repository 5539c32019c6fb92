"""Bytes to text, for files as editors and spreadsheets save them."""

import codecs
import re
from collections.abc import Callable, Iterable, Iterator

import chardet

from inference.core.errors import InputError
from inference.core.message import Message

# What editors and spreadsheets write. Among all that chardet knows, a short file may look most like a mainframe's.
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be"),
    *("gb18030", "big5", "cp932", "euc-jp", "iso2022_jp_2", "cp949", "cp874"),
    *(f"cp{page}" for page in range(1250, 1258)),
    *("iso8859-1", "iso8859-2", "koi8-r", "koi8-u", "cp866"),
)
# What a header means by these names, as browsers read it.
_SUPERSETS = {"gb2312": "gb18030", "gbk": "gb18030", "big5": "cp950", "iso8859-1": "cp1252", "shift_jis": "cp932"}
_MARKS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)
# How zips, old Office files and PDFs start.
_DOCUMENTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"%PDF-")
# A second guess with this share of the first one's confidence is about as likely to be the right one.
_CLOSE_CALL = 0.8
# With more bytes than this that are not ASCII, the first guess is nearly always right, even when the second is close.
_FEW_BYTES = 24
_SAMPLE = 50_000
_ASCII_STRETCH = re.compile(rb"[ -~\t\r\n]{21,}")
_OTHER_SCRIPT = re.compile(rb"[\x80-\xff]{4}")


def _guesses(sample: bytes) -> list[chardet.DetectionDict]:
    """The likeliest first."""
    return chardet.detect_all(sample, ignore_threshold=True, include_encodings=_ENCODINGS, prefer_superset=True)


def _sample(parts: Iterable[bytes]) -> bytes:
    """The start of a file without its long stretches of ASCII, which would drown the few bytes that tell."""
    sample = b""
    for part in parts:
        sample = _ASCII_STRETCH.sub(_shortened, sample + part)
        if len(sample) > _SAMPLE:
            break
    return sample


def _shortened(stretch: re.Match[bytes]) -> bytes:
    """The words around a lone accent say which language it is. Beside a word in another script, they only mislead."""
    is_beside = any(_OTHER_SCRIPT.match(stretch.string, at) for at in (stretch.start() - 4, stretch.end()))
    ends = 10 if is_beside else 150
    return stretch[0] if len(stretch[0]) <= 2 * ends else stretch[0][:ends] + stretch[0][-ends:]


def _in_parts(data: bytes) -> Iterator[bytes]:
    return (data[start : start + _SAMPLE * 10] for start in range(0, len(data), _SAMPLE * 10))


def _encoding_of(sample: bytes, named: str) -> str:
    """The encoding in which to read a file.

    A named encoding is for all the files of a job, so one with a byte-order mark still speaks for itself.
    """
    if named and not sample.startswith(_MARKS):
        return named
    return "utf-8" if _is_damaged_utf8(sample) else _guesses(sample)[0]["encoding"] or "utf-8"


def decode(data: bytes, encoding: str = "") -> str:
    if data.startswith(_DOCUMENTS):
        raise _not_text()
    name = _encoding_of(_sample(_in_parts(data)), encoding)
    try:
        text = data.decode(name)
    except LookupError as error:
        raise InputError(f"Unknown encoding '{name}'. Try utf-8, gb18030, big5 or cp1252.") from error
    except UnicodeError as error:
        if b"\0" in data and not name.lower().startswith(("utf-16", "utf-32")):
            raise _not_text() from error
        line = data[: getattr(error, "start", 0)].count(b"\n") + 1
        raise InputError(
            f"Line {line} is not valid {name}. Save the file as UTF-8, or name its encoding with --encoding.",
            f"第 {line} 行不是有效的 {name} 编码。请另存为 UTF-8，或用 --encoding 指定编码。",
        ) from error
    if text.count("\0", 0, _SAMPLE) > 2:
        raise _not_text()
    return text


def _is_damaged_utf8(data: bytes) -> bool:
    """Whether a file is UTF-8 but for a few bytes.

    One bad byte would otherwise have the whole file read, and garbled, as some other encoding.
    """
    text = data.decode("utf-8", "replace")
    damaged = text.count("\ufffd")
    sound = len(text) - len(text.encode("ascii", "ignore")) - damaged
    return damaged > 0 and sound > 3 * damaged + 3 and not data.startswith(_MARKS)


def doubt_about(data: bytes) -> str:
    """What to tell the file's owner if its encoding was a close call, and otherwise nothing."""
    sample = _sample(_in_parts(data))
    if not 0 < sum(byte > 127 for byte in sample) < _FEW_BYTES:
        return ""
    best, *others = _guesses(sample)
    chosen = best["encoding"] or "utf-8"
    for other in others:
        rival = other["encoding"] or chosen
        is_close = other["confidence"] > _CLOSE_CALL * best["confidence"]
        if is_close and sample.decode(rival, "replace") != sample.decode(chosen, "replace"):
            return Message(
                f"It was read as {chosen}, but may be {rival}. If letters look wrong, save it as UTF-8, "
                "or name its encoding with --encoding.",
                f"已按 {chosen} 读取，但也可能是 {rival}。如有乱码，请另存为 UTF-8 或用 --encoding 指定编码。",
            )
    return ""


def encoding_in_parts(parts: Callable[[], Iterable[bytes]], encoding: str = "") -> str:
    """The encoding of a file that is too long to hold.

    Empty where only `decode` can tell it, or can say what is wrong.
    """
    name = _encoding_of(_sample(parts()), encoding)
    try:
        b"a".decode(name, "ignore")  # it refuses codecs that do not give text
        is_text = not any("\0" in text for text in codecs.iterdecode(parts(), name))
    except (LookupError, UnicodeError):
        return ""
    return name if is_text else ""


def trust_header(data: bytes, declared: str) -> str:
    """The encoding that a file states, or "" where it is wrong: editors convert a file and leave its header."""
    try:
        name = codecs.lookup(declared).name
        name = _SUPERSETS.get(name, name)
        is_right = not name.startswith("utf") and not _decodes(data, "utf-8") and _decodes(data, name)
    except (LookupError, ValueError):
        return ""
    return name if is_right else ""


def _decodes(data: bytes, name: str) -> bool:
    try:
        data.decode(name)
    except UnicodeDecodeError:
        return False
    return True


def _not_text() -> InputError:
    return InputError(
        "This is not a text file. If it is a workbook or a document, give it its own extension, such as .xlsx.",
        "这不是文本文件。如果它是工作簿或文档，请改用相应的扩展名，如 .xlsx。",
    )
