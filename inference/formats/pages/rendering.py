"""A PDF's page as a picture."""

import threading
from contextlib import closing

import pypdfium2
from PIL import Image

from inference.formats.pages.layout import Box

# pdfium may be used by only one thread at a time.
_lock = threading.Lock()


def rendered(pdf: bytes, number: int, longest: int, *, is_transparent: bool = False) -> Image.Image:
    with _lock, closing(pypdfium2.PdfDocument(pdf)) as document, closing(document[number]) as page:
        ground = (0, 0, 0, 0) if is_transparent else (255, 255, 255, 255)
        with closing(page.render(longest / max(page.get_size()), fill_color=ground)) as bitmap:
            picture: Image.Image = bitmap.to_pil().copy()
    return picture


def shares_of_page(pdf: bytes, number: int, outlines: list[list[tuple[float, float]]]) -> list[Box]:
    """Where some points lie on the page as it is shown, from 0 to 1."""
    with _lock, closing(pypdfium2.PdfDocument(pdf)) as document, closing(document[number]) as page:
        to_dots = pypdfium2.PdfPosConv(page, (0, 0, 10_000, 10_000, 0)).to_bitmap
        boxes = [Box.around([to_dots(x, y) for x, y in points]) for points in outlines]
    return [Box(*(edge / 10_000 for edge in box)) for box in boxes]
