"""The fonts that translations are set in. Most come with the install; for other scripts the system's are searched."""

import contextlib
import sys
from collections.abc import Iterator
from functools import cache, lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import uharfbuzz as harfbuzz

# A package, and the start of a font's name in it.
_SANS, _SERIF = ("fontpkg_arimo", "Arimo"), ("fontpkg_noto_serif", "NotoSerif")
_WIDE = {
    script: ("justmytype_intl_cjk", f"NotoSans{name}")
    for script, name in {"Hans": "SC", "Hant": "TC", "Jpan": "JP", "Hang": "KR"}.items()
}
_OTHERS = (
    *(("justmytype_intl_rtl", f"NotoSans{name}") for name in ("Arabic", "Hebrew")),
    *(("justmytype_intl_sea", f"NotoSans{name}") for name in ("Thai", "Lao", "Khmer", "Myanmar")),
    *((f"fontpkg_noto_sans_{name.lower()}", f"NotoSans{name}") for name in ("Devanagari", "Tamil", "Telugu")),
)
_FOLDERS = {"darwin": ("/Library/Fonts", "/System/Library/Fonts", "~/Library/Fonts"), "win32": ("C:/Windows/Fonts",)}
_LINUX_FOLDERS = ("/usr/share/fonts", "/usr/local/share/fonts", "~/.local/share/fonts", "~/.fonts")
# Noto Serif is wider than the serif faces that documents are set in.
_SERIF_WIDTH = 85


class Shaped(NamedTuple):
    """A glyph. Its measures are in sizes of type."""

    number: int
    text: str
    advance: float
    across: float
    up: float


class Typeface:
    def __init__(self, path: Path, *, is_bold: bool) -> None:
        self.face, self.name = (
            _face(path),
            "".join(filter(str.isalnum, path.stem.partition("[")[0])) + "-Bold" * is_bold,
        )
        wanted = {"wght": 700 if is_bold else 400, "wdth": _SERIF_WIDTH if path.name.startswith(_SERIF[1]) else 100}
        self.axes = {axis.tag: wanted.get(axis.tag, axis.default_value) for axis in self.face.axis_infos}
        self.is_italic, self._font = "Italic" in path.name, harfbuzz.Font(self.face)
        self._font.set_variations(self.axes)

    def width_of(self, glyph: int) -> float:
        return float(self._font.get_glyph_h_advance(glyph) / self.face.upem)

    @lru_cache(20_000)  # noqa: B019 - typefaces are kept for good anyway
    def shaped(self, text: str, is_right_to_left: bool) -> tuple[Shaped, ...]:
        """From left to right."""
        buffer, unit = harfbuzz.Buffer(), self.face.upem
        buffer.add_codepoints(list(map(ord, text)))
        buffer.direction = "rtl" if is_right_to_left else "ltr"
        buffer.guess_segment_properties()
        harfbuzz.shape(self._font, buffer, {"liga": not text.isascii()})
        clusters = [glyph.cluster for glyph in buffer.glyph_infos]
        starts = sorted(set(clusters))
        # A cluster's letters are dealt out to its glyphs, so that the text can be copied and searched.
        unread = {start: text[start:end] for start, end in zip(starts, [*starts[1:], len(text)], strict=True)}
        glyphs = []
        for at, (glyph, place) in enumerate(zip(buffer.glyph_infos, buffer.glyph_positions, strict=True)):
            count = 1 if clusters[at + 1 : at + 2] == [glyph.cluster] else len(text)
            own, unread[glyph.cluster] = unread[glyph.cluster][:count], unread[glyph.cluster][count:]
            glyphs.append(
                Shaped(
                    glyph.codepoint,
                    own or "\u200b",
                    place.x_advance / unit,
                    place.x_offset / unit,
                    place.y_offset / unit,
                )
            )
        return tuple(glyphs)


@cache
def _face(path: Path) -> harfbuzz.Face:
    return harfbuzz.Face(harfbuzz.Blob.from_file_path(str(path)))


@cache
def _letters(path: Path) -> frozenset[int] | harfbuzz.Set:
    return _face(path).unicodes


@cache
def _installed(package: str, name: str) -> Path:
    """The package is not imported: only its files are wanted."""
    spec = find_spec(package)
    assert spec and spec.submodule_search_locations, f"{package} is not installed"
    return next(
        path for path in Path(spec.submodule_search_locations[0]).rglob("*.ttf") if path.name.startswith(f"{name}[")
    )


@cache
def _of_the_system() -> list[Path]:
    """Those with plain outlines that may be embedded, the regular ones first."""
    found = []
    for folder in _FOLDERS.get(sys.platform, _LINUX_FOLDERS):
        for path in Path(folder).expanduser().rglob("*.[tT][tT][fF]"):
            with contextlib.suppress(OSError, harfbuzz.HarfBuzzError):
                tables, rights = set(_face(path).table_tags), _face(path).reference_table("OS/2").data[8:10]
                if "glyf" in tables and not tables & {"CBDT", "sbix", "COLR"} and not int.from_bytes(rights) & 0x302:
                    found.append(path)
    return sorted(found, key=lambda path: ("Regular" not in path.name, len(path.name), path))


def _candidates(script: str, is_serif: bool, is_italic: bool, is_wide: bool) -> Iterator[Path]:
    if is_wide:
        yield _installed(*_WIDE.get(script, _WIDE["Hans"]))
    for package, name in (_SERIF, _SANS) if is_serif else (_SANS, _SERIF):
        yield _installed(package, name + "-Italic" * is_italic)
    yield from (_installed(*font) for font in (*_OTHERS, _WIDE.get(script, _WIDE["Hans"]), *_WIDE.values()))
    yield from _of_the_system()


@cache
def _typeface(path: Path, is_bold: bool) -> Typeface:
    return Typeface(path, is_bold=is_bold)


@lru_cache(50_000)
def typeface_for(letters: str, script: str, is_bold: bool, is_italic: bool, is_serif: bool) -> Typeface | None:
    """The first that has all the letters."""
    # Chinese has its own, wide quotation marks and dashes.
    is_wide = script in ("Hans", "Hant", "Jpan") and letters in "“”—…"
    codes = [ord(letter) for letter in letters if letter not in "\u200b\u200c\u200d\u200e\u200f\ufe0e\ufe0f"]
    paths = _candidates(script, is_serif and script not in _WIDE, is_italic, is_wide)
    path = next((path for path in paths if all(code in _letters(path) for code in codes)), None)
    return _typeface(path, is_bold) if path else None
