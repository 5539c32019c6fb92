"""When each cue of a subtitle file is shown."""

import re

from inference.formats.spliced import SplicedText


class Subtitles(SplicedText):
    def __init__(self, data: bytes, encoding: str = "") -> None:
        super().__init__(data, encoding)
        # By place, the start and the end as they are written.
        self.timings: dict[str, tuple[str, str]] = {}


def seconds_of(time: str) -> float:
    """Hours may be left out, and some tools put a colon before the fraction."""
    numbers = re.findall(r"\d+", time)
    has_fraction = len(numbers) == 4 or bool(re.search("[,.，]", time)) or len(numbers[-1]) > 2
    fraction = float(f"0.{numbers.pop()}") if has_fraction else 0
    return round(sum(int(number) * 60**at for at, number in enumerate(reversed(numbers))) + fraction, 6)
