"""What a PDF's own fonts say: which letter each code draws, how wide it is, and how it looks."""

import contextlib
import re
import statistics
import unicodedata
from collections.abc import Iterator
from typing import Any, NamedTuple

import pikepdf
from pdfminer.pdffont import PDFFont, PDFType3Font, PDFUnicodeNotDefined
from pdfminer.pdfinterp import PDFResourceManager
from pdfminer.pdftypes import PDFStream
from pdfminer.psparser import LIT

UNKNOWN = "\ufffd"
_BOLD = re.compile(r"bold|black|heavy|demi|-medi(?!um)|(?:cm|sf|ec)(?:ss)?bx|-b[di]?$|[a-z]T[BZ]$", re.IGNORECASE)
_ITALIC = re.compile(r"ital|obli|-it$|boldit|(?:cm|sf|ec)(?:bx)?(?:ti|sl)\d", re.IGNORECASE)
_SERIF = re.compile(
    r"times|roman|nimbusrom|georgia|garamond|cambria|palatino|pagella|palladio|minion|century|melior|bookman|charter"
    r"|baskerville|caslon|libertine|termes|(?<!sans)(?<!sans-)serif|^(?:cm|sf|ec)(?:r|rm|bx|ti|sl|csc)\d",
    re.IGNORECASE,
)
_MONOSPACED = re.compile(
    r"courier|mono(?!type)|consol|menlo|monaco|code|nimbusmon|^(?:cm|sf|ec|t1x|tx)(?:sl|i|v)?tt", re.IGNORECASE
)
_MATHEMATICAL = re.compile(
    r"math|^cm(?:mi|sy|ex|bsy)|^ms[abx]m|^(?:r?tx|px)(?:mi|sy|ex)|^eu[fsr]m|mt-?extra|rsfs|^symbol|^adv(?:p4c4e|mt)",
    re.IGNORECASE,
)
# Nothing in them bears on reading, and they may be large or lead in a circle.
_UNREAD = ("/CharProcs", "/Resources", "/FontFile3", "/CIDToGIDMap", "/CIDSet", "/Metadata")


class Letter(NamedTuple):
    code: bytes
    text: str
    # In sizes of type.
    width: float


def _for_pdfminer(value: Any, unread: tuple[str, ...], depth: int = 0) -> Any:
    if depth > 8:
        return None
    if isinstance(value, pikepdf.Stream):
        known = {name: value[f"/{name}"] for name in ("Length1", "CMapName") if f"/{name}" in value}
        return PDFStream(
            {name: _for_pdfminer(own, unread, depth + 1) for name, own in known.items()}, value.read_bytes()
        )
    if isinstance(value, pikepdf.Dictionary):
        return {name[1:]: _for_pdfminer(own, unread, depth + 1) for name, own in value.items() if name not in unread}
    if isinstance(value, pikepdf.Array):
        return [_for_pdfminer(own, unread, depth + 1) for own in value]
    if isinstance(value, pikepdf.Name):
        return LIT(_name_of(value))
    if isinstance(value, pikepdf.String):
        return bytes(value)
    return value if isinstance(value, int | None) else float(value)


def _name_of(name: Any) -> str:
    """Chinese fonts are often named in GBK, which is no text to pikepdf."""
    return str(name.unparse()[1:].decode("ascii", "replace")) if isinstance(name, pikepdf.Name) else ""


class SourceFont:
    def __init__(self, entry: Any) -> None:
        self.entry, self._letters = entry, dict[bytes, Letter | None]()
        self._font: PDFFont | None = None
        # A font that cannot be read leaves its text unknown, and the page to OCR.
        with contextlib.suppress(Exception):
            unread = (*_UNREAD, "/FontFile2") if "/ToUnicode" in entry else _UNREAD
            self._font = PDFResourceManager(caching=False).get_font(None, _for_pdfminer(entry, unread))
        name = _name_of(entry.get("/BaseFont")).rpartition("+")[2]
        descriptor, flags = (self._font.descriptor, self._font.flags) if self._font else ({}, 0)
        is_heavy = descriptor.get("FontWeight") in range(600, 1000, 100)
        self.is_bold = bool(_BOLD.search(name) or flags & 1 << 18 or is_heavy)
        self.is_italic = bool(_ITALIC.search(name) or (self._font and self._font.italic_angle))
        self.is_serif, self.is_monospaced = bool(_SERIF.search(name)), bool(_MONOSPACED.search(name))
        self.is_mathematical = bool(_MATHEMATICAL.search(name))
        # Only the numbers of its glyphs say what they are, and a font of signs may number them as letters.
        self.may_mislead = (
            "/ToUnicode" not in entry
            and entry.get("/Subtype") == "/Type1"
            and "+" in _name_of(entry.get("/BaseFont"))
            and not (self.is_bold or self.is_italic or self.is_serif or self.is_monospaced)
        )
        self.is_vertical = bool(self._font and self._font.is_vertical())
        self._is_multibyte = entry.get("/Subtype") == "/Type0"
        self._is_identity = _name_of(entry.get("/Encoding")).startswith("Identity") or not self._font
        self.em = self._em()

    def _em(self) -> float:
        """A font of bitmaps may be drawn in any unit, which only its widths give away."""
        if not isinstance(self._font, PDFType3Font):
            return 1
        usual = statistics.median([width for width in self._font.widths.values() if width] or [0]) * self._font.hscale
        return 1 if not usual or 0.25 < abs(usual) < 1.1 else 2 * abs(usual)

    def letters(self, string: bytes) -> Iterator[Letter]:
        start, least = 0, 2 if self._is_multibyte and self._is_identity else 1
        while start < len(string):
            for end in range(start + least, start + 5):
                if (code := string[start:end]) not in self._letters:
                    self._letters[code] = self._letter(code)
                if letter := self._letters[code]:
                    break
            else:
                letter = Letter(string[start : start + 2], UNKNOWN, 1)
            yield letter
            start += len(letter.code)

    def _letter(self, code: bytes) -> Letter | None:
        if not self._font:
            return Letter(code, UNKNOWN, 0.5)
        if (number := next(iter(self._font.decode(code)), None)) is None:
            return None
        try:
            text = self._font.to_unichr(number)
        except PDFUnicodeNotDefined:
            text = UNKNOWN
        # Ligatures, and the radicals that some fonts give for ordinary Chinese characters.
        if "\ufb00" <= text <= "\ufb06" or "\u2f00" <= text <= "\u2fd5" or "\ufb50" <= text <= "\ufefc":
            text = unicodedata.normalize("NFKC", text)
        is_known = text.isspace() or (text and all(unicodedata.category(one) not in ("Cc", "Co", "Cs") for one in text))
        return Letter(code, text if is_known else UNKNOWN, self._font.char_width(number))
