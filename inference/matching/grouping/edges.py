"""Scoring the pairs that an index has found."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from inference.matching.comparing.evidence import Evidence
from inference.matching.comparing.scores import DOUBTFUL
from inference.matching.matcher import Matcher, Scored
from inference.matching.parsing.address import Address

_BATCH = 500


class Edge(NamedTuple):
    """Two addresses, by their numbers."""

    a: int
    b: int
    score: float
    # True or False once a person has said whether they are the same.
    decision: bool | None = None


def is_worth_comparing(a: Address, b: Address) -> bool:
    return a.is_latin == b.is_latin and (a.stated is b.stated or a.stated.conflict(b.stated) is None)


def batches(numbers: range) -> Iterator[range]:
    return (numbers[start : start + _BATCH] for start in range(0, len(numbers), _BATCH))


def likely_pairs(
    addresses: Sequence[Address], numbers: range, pairs: NDArray[np.int64], matcher: Matcher
) -> Iterator[tuple[int, int, Evidence, Scored]]:
    """The candidate `pairs` that start with one of `numbers` and may be the same."""
    start, end = (bisect_left(pairs[:, 0], number) for number in (numbers.start, numbers.stop))
    compared = [
        (one, other, Evidence(addresses[one], addresses[other]))
        for one, other in pairs[start:end].tolist()
        if is_worth_comparing(addresses[one], addresses[other])
    ]
    scores = matcher.scores([evidence for *_, evidence in compared], both_ways=True)
    return ((*pair, scored) for pair, scored in zip(compared, scores, strict=True) if scored.score >= DOUBTFUL)
