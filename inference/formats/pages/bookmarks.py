"""A PDF's bookmarks."""

from collections.abc import Iterator
from typing import Any

import pikepdf


def bookmarks_of(pdf: pikepdf.Pdf) -> Iterator[Any]:
    """Each in its order, and once, though they may lead in a circle."""
    waiting, seen = [pdf.Root.get("/Outlines")], set()
    while waiting:
        if isinstance(item := waiting.pop(), pikepdf.Dictionary) and item.objgen not in seen:
            seen.add(item.objgen)
            waiting += item.get("/Next"), item.get("/First")
            if isinstance(item.get("/Title"), pikepdf.String):
                yield item
