"""From the tokens of a pair of texts to one risk. A scorer's file holds two heads, and how to weigh what they find."""

import json
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
import regex
from safetensors import safe_open

from inference.core.errors import ModelError
from inference.translation.checks.meaning.encoders import ENCODERS, THRESHOLD
from inference.translation.checks.meaning.head import Weights, doubts, unit
from inference.translation.checks.meaning.sides import Array, Side, stacked
from inference.translation.text.measure import weight
from inference.translation.text.splitting import MAX_PIECE

FORMAT_VERSION = 1
_LONELIEST = 3
# In Latin letters. Machine translations go wrong more often past it.
_LONG_LETTERS = 180
# Below this, a right translation has few words that could look doubtful by chance, so less doubt is enough.
_SHORT_LETTERS = 100
# Past so many words, right texts repeat themselves too.
_LONG = 100
# Only in scripts with spaces: the syllables of the others repeat in any text.
_WORD = regex.compile(r"[\w--[\u0e00-\U0010ffff]]+", regex.V1)


class Findings(NamedTuple):
    # The heads' doubt about the whole, and then the signs of `plain_signs`.
    signs: Array
    source_tokens: Array
    translation_tokens: Array


def plain_signs(source: Side, translation: Side, text: str) -> list[float]:
    """What the heads overlook: each side's loneliest tokens, a translation that goes round, and a long or short one."""
    similarity = unit(source.vectors) @ unit(translation.vectors).T
    gaps = [-np.sort(best)[:_LONELIEST].mean() for best in (similarity.max(1), similarity.max(0))]
    word_pairs = [pair for pair in pairwise(_WORD.findall(text.lower())[:_LONG]) if "".join(pair).isalpha()]
    length = weight(text)
    return [
        *gaps,
        np.log1p(len(word_pairs) - len(set(word_pairs))),
        np.log(np.clip(length, _LONG_LETTERS, MAX_PIECE) / _LONG_LETTERS),
        np.clip((_SHORT_LETTERS - length) / (_SHORT_LETTERS / 2), 0, 1),
    ]


def findings(heads: Sequence[Weights], pairs: Sequence[tuple[Side, Side]], texts: Sequence[str]) -> list[Findings]:
    """For pairs of about one length, with the texts of their translations."""
    sources, translations = (stacked(column) for column in zip(*pairs, strict=True))
    of_heads = [doubts(head, sources, translations, np) for head in heads]
    whole, of_sources, of_translations = (np.mean(column, 0) for column in zip(*of_heads, strict=True))
    return [
        Findings(
            np.array([whole[row], *plain_signs(source, translation, texts[row])]),
            of_sources[row, : len(source.ids)],
            of_translations[row, : len(translation.ids)],
        )
        for row, (source, translation) in enumerate(pairs)
    ]


@dataclass(frozen=True)
class Scorer:
    # A digest of its file.
    version: str
    heads: Sequence[Weights]
    # A weight for each sign, and a bias. Where this logit passes 0, the translation is flagged. It leans on the heads,
    # which bear with a free translation.
    doubt: Sequence[float]
    # The same for the logit of an error, which puts the rows in order on each side of that line.
    error: Sequence[float]
    # The languages that the encoder knows, each with how much more doubt its right translations get than most do.
    allowances: dict[str, float]

    def risk(self, signs: Array, source_language: str, language: str) -> float:
        signs = np.array(
            [signs[0] - sum(self.allowances.get(code, 0) for code in (source_language, language)), *signs[1:], 1]
        )
        chance = float(1 / (1 + np.exp(-np.dot(self.error, signs))))
        return THRESHOLD + (1 - THRESHOLD) * chance if np.dot(self.doubt, signs) > 0 else THRESHOLD * chance


def scorer_path(encoder: str) -> Path:
    return Path(__file__).with_name(ENCODERS[encoder].scorer_file)


@cache
def scorer_for(encoder: str) -> Scorer:
    with safe_open(scorer_path(encoder), "np") as file:
        described = json.loads(file.metadata()["duiyi"])
        tensors = {name: file.get_tensor(name).astype(np.float32) for name in file.keys()}  # noqa: SIM118 - no dict
    if described["version"] != FORMAT_VERSION:
        raise ModelError(f"{scorer_path(encoder)} is in format {described['version']}, which this release cannot read.")
    heads = [{name[2:]: tensor for name, tensor in tensors.items() if name[0] == number} for number in "01"]
    version = f"{zlib.crc32(scorer_path(encoder).read_bytes()):08x}"
    return Scorer(version, heads, described["doubt"], described["error"], described["allowances"])
