"""Names in pinyin, as places are read: Lu'an, Xiamen, Bengbu."""

import re
from functools import cache
from importlib.resources import files

from inference.matching.parsing.normalise import HAN
from inference.matching.parsing.sounds import syllable_of
from inference.matching.parsing.words import any_of

_PIECES = re.compile(f"[{HAN}]+|[0-9A-Za-z]+")


@cache
def _readings() -> dict[str, str]:
    lines = files(__package__).joinpath("readings.tsv").read_text(encoding="utf-8").splitlines()
    return {line.split("\t")[0]: line.split("\t")[1] for line in lines if not line.startswith("#")}


@cache
def _syllables() -> re.Pattern[str]:
    return re.compile(f"{any_of(word for word, reading in _readings().items() if reading.islower())}|.")


def _word(text: str) -> str:
    if not _readings().get(text, "a").islower():
        return _readings()[text]
    spoken = " ".join(_readings().get(piece) or syllable_of(piece) for piece in _syllables().findall(text))
    # A label has to be ASCII, in which the post writes ü as v.
    first, *others = spoken.replace("u\u0308", "v").split()
    # Xi'an has two syllables, and Xian one.
    return (first + "".join(f"'{syllable}" if syllable[0] in "aoe" else syllable for syllable in others)).capitalize()


def in_pinyin(name: str) -> str:
    """One word for each run of characters. Latin letters and digits stay."""
    return " ".join(piece if piece.isascii() else _word(piece) for piece in _PIECES.findall(name))
