"""What a score means. Every matcher's scores fall into these bands."""

from dataclasses import dataclass
from typing import NamedTuple

# From here up a pair is exact, unless the user sets another threshold.
EXACT = 0.8
# From here to the threshold a pair may be exact, and a person or a model should look at it.
DOUBTFUL = 0.6
PARTIAL = 0.4
VERDICTS = ("different", "partial", "exact")


@dataclass(frozen=True, slots=True)
class Match:
    """The result of comparing two addresses.

    `verdict` is "exact", "partial" or "different", and `reason` names the parts that agree and differ.
    """

    score: float
    verdict: str
    reason: str


class Judgement(NamedTuple):
    score: float
    # A part differs, so that no third address can make these two the same.
    has_conflict: bool = False


def least_exact(threshold: float) -> float:
    """The lowest score that is exact. `DOUBTFUL` itself never is: pairs with a part that differs have it."""
    return max(threshold, DOUBTFUL + 0.001)


def verdict_of(score: float, threshold: float = EXACT) -> str:
    return VERDICTS[(score >= PARTIAL) + (score >= least_exact(threshold))]


class Chances(NamedTuple):
    """A model's probabilities, in the order of `VERDICTS`."""

    different: float
    partial: float
    exact: float

    @classmethod
    def mean(cls, *several: "Chances") -> "Chances":
        return cls(*(sum(column) / len(several) for column in zip(*several, strict=True)))


def score_of(chances: Chances) -> float:
    """A score in the band of the likeliest verdict. Where exact comes a close second, the pair is doubtful."""
    different, partial, exact = chances
    rival = max(different, partial)
    if exact >= rival:
        return EXACT + (1 - EXACT) * (exact - rival)
    # A model that knows only two verdicts has no other way to show doubt than to make the pair partial.
    closeness, least = exact / rival, 0.4 if partial else 0.7
    if closeness >= least and (partial >= different or not partial):
        return DOUBTFUL + 0.19 * (closeness - least) / (1 - least)
    if partial >= different:
        return PARTIAL + 0.19 * (closeness / least + 1 - different / partial) / 2
    return 0.39 * max(partial, exact) / different
