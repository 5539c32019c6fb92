"""Numbers in cells and in a node's options, which are both text."""

import math


def number_in(text: str) -> float | None:
    try:
        return number if math.isfinite(number := float(text)) else None
    except ValueError:
        return None
