"""One side of a pair of texts, as the head sees it: a row of numbers for each token."""

import math
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from inference.core.languages import Language
from inference.translation.checks.facts.negations import lexicon_of, negations

if TYPE_CHECKING:
    from inference.engines.encoders.encoder import Tokens

# Of numpy here, and of torch while a head is fitted.
Array = Any

# The columns of a side's traits.
RARITY, IS_SIGN, IS_FIGURE, IS_CAPITALISED, GOES_ON, IS_NEGATION, IS_VEILED_NEGATION, IS_DENSE, LENGTH = range(
    TRAITS := 9
)
# From Thai on, scripts have no spaces between their words, or have syllables for letters.
_FIRST_DENSE_LETTER = "\u0e00"
_CLAUSE_END = re.compile(r"[，。；！？：]|[,.;!?:](?!\S)")


class Side(NamedTuple):
    """For one text, or stacked and padded for several."""

    # What the encoder makes of each token.
    vectors: Array
    # What its spelling says.
    traits: Array
    ids: Array
    # The number of its clause.
    clauses: Array
    # 1 for a token, and 0 for padding.
    present: Array


def side_of(text: str, language: Language | None, tokens: "Tokens", vectors: Array) -> Side:
    found = negations(text, lexicon_of(language))
    traits = []
    for number, (start, end) in zip(tokens.ids, tokens.spans, strict=True):
        token = text[start:end].strip()
        start_of_token, is_dense = end - len(token), token >= _FIRST_DENSE_LETTER
        kinds = [negation.is_clear for negation in found if negation.start < end and start_of_token < negation.end]
        traits.append(
            (
                math.log(number + 1) / 4 - 2,  # a vocabulary lists common tokens first
                not any(map(str.isalnum, token)),
                any(map(str.isdigit, token)),
                token[:1].isupper() and start_of_token > 0,
                text[start_of_token - 1 : start_of_token].isalpha() and token[:1].isalpha() and not is_dense,
                True in kinds,
                False in kinds,
                is_dense,
                min(len(token), 8) / 4,
            )
        )
    ends = [mark.end() for mark in _CLAUSE_END.finditer(text)]
    clauses = np.searchsorted(ends, [end - 1 for _, end in tokens.spans], side="right")
    return Side(vectors, np.array(traits, np.float32), np.array(tokens.ids), clauses, np.ones(len(traits), np.float32))


def stacked(sides: Sequence[Side]) -> Side:
    length = max(len(side.ids) for side in sides)

    def padded(rows: Sequence[Array]) -> Array:
        batch = np.zeros((len(rows), length, *rows[0].shape[1:]), np.float32)
        for number, row in enumerate(rows):
            batch[number, : len(row)] = row
        return batch

    return Side._make(map(padded, zip(*sides, strict=True)))
