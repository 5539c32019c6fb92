"""Writes the table of letters' widths by which translations are fitted into slides and cells.

Give it the folder that holds Liberation, Carlito and DejaVu, such as /usr/share/fonts. The first two have the widths of
Arial, Times New Roman and Calibri.
"""

import sys
from pathlib import Path

from fontTools.ttLib import TTFont

from inference.formats.ooxml import measuring

FILES = {
    "arial": ("LiberationSans-Regular", "LiberationSans-Bold"),
    "times": ("LiberationSerif-Regular", "LiberationSerif-Bold"),
    "calibri": ("Carlito-Regular", "Carlito-Bold"),
    "wide": ("DejaVuSans", "DejaVuSans-Bold"),
}


def main():
    lines = ["# Thousandths of an em, for the characters of measuring.MEASURED. Made by benchmarks.font_widths."]
    for name, files in FILES.items():
        for weight, file in zip(("regular", "bold"), files, strict=True):
            font = TTFont(next(Path(sys.argv[1]).rglob(f"{file}.ttf")))
            glyphs = (font.getBestCmap().get(ord(character), "n") for character in measuring.MEASURED)
            widths = (round(1000 * font["hmtx"][glyph][0] / font["head"].unitsPerEm) for glyph in glyphs)
            lines.append(f"{name}\t{weight}\t{' '.join(map(str, widths))}")
    Path(measuring.__file__).with_name("widths.tsv").write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main()
