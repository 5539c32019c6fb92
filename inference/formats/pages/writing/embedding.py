"""The fonts of a translated PDF, each with only the glyphs that it uses."""

import hashlib
import struct
from itertools import islice

import pikepdf
import uharfbuzz as harfbuzz
from pikepdf import Name

from inference.formats.pages.writing.typefaces import Shaped, Typeface


class EmbeddedFont:
    def __init__(self, pdf: pikepdf.Pdf, typeface: Typeface) -> None:
        self._pdf, self._typeface, self.entry = pdf, typeface, pdf.make_indirect(pikepdf.Dictionary())
        # One glyph may stand for several texts, and has a code for each.
        self._codes: dict[tuple[int, str], tuple[int, float]] = {}

    def code_of(self, glyph: Shaped) -> tuple[int, float]:
        """Its code, and how far a viewer moves on after it."""
        if (key := glyph[:2]) not in self._codes:
            self._codes[key] = len(self._codes) + 1, round(self._typeface.width_of(glyph.number), 3)
        return self._codes[key]

    def finish(self) -> None:
        pdf, numbers = self._pdf, [number for number, _ in self._codes]
        tag = "".join(chr(65 + byte % 26) for byte in hashlib.sha256(repr(numbers).encode()).digest()[:6])
        name, program = Name(f"/{tag}+{self._typeface.name}"), self._subset(numbers)
        descriptor = pikepdf.Dictionary(
            Type=Name.FontDescriptor, FontName=name, Flags=4, FontBBox=[-600, -400, 2000, 1100], ItalicAngle=0,
            Ascent=800, Descent=-200, CapHeight=700, StemV=80, FontFile2=pdf.make_stream(program, Length1=len(program)),
        )  # fmt: skip
        glyphs = pikepdf.Dictionary(
            Type=Name.Font,
            Subtype=Name.CIDFontType2,
            BaseFont=name,
            CIDSystemInfo=pikepdf.Dictionary(Registry="Adobe", Ordering="Identity", Supplement=0),
            FontDescriptor=pdf.make_indirect(descriptor),
            W=[1, [round(1000 * width) for _, width in self._codes.values()]],
            CIDToGIDMap=pdf.make_stream(struct.pack(f">{len(numbers) + 1}H", 0, *numbers)),
        )
        self.entry.Type, self.entry.Subtype, self.entry.BaseFont = Name.Font, Name.Type0, name
        self.entry.Encoding, self.entry.DescendantFonts = Name("/Identity-H"), [pdf.make_indirect(glyphs)]
        self.entry.ToUnicode = pdf.make_stream(self._to_unicode())

    def _subset(self, numbers: list[int]) -> bytes:
        wanted, face = harfbuzz.SubsetInput(), self._typeface.face
        wanted.glyph_set.update(numbers)
        wanted.flags = harfbuzz.SubsetFlags.RETAIN_GIDS | harfbuzz.SubsetFlags.NO_LAYOUT_CLOSURE
        wanted.drop_table_tag_set.update(
            int.from_bytes(tag) for tag in (b"GSUB", b"GPOS", b"GDEF", b"BASE", b"STAT", b"vmtx", b"vhea")
        )
        for axis, value in self._typeface.axes.items():
            wanted.pin_axis_location(face, axis, value)
        return bytes(harfbuzz.subset(face, wanted).blob.data)

    def _to_unicode(self) -> bytes:
        entries = (f"<{code:04X}> <{text.encode('utf-16-be').hex()}>" for (_, text), (code, _) in self._codes.items())
        lines = [
            "/CIDInit /ProcSet findresource begin 12 dict begin begincmap",
            "/CIDSystemInfo << /Registry (Adobe) /Ordering (UCS) /Supplement 0 >> def",
            "/CMapName /Adobe-Identity-UCS def /CMapType 2 def",
            "1 begincodespacerange <0000> <FFFF> endcodespacerange",
        ]
        while some := list(islice(entries, 100)):
            lines += [f"{len(some)} beginbfchar", *some, "endbfchar"]
        return "\n".join([*lines, "endcmap CMapName currentdict /CMap defineresource pop end end"]).encode()
