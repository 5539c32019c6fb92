"""Finding a whole clause that has no counterpart. The heads see each of its words, but underrate the sum."""

import numpy as np

from inference.translation.checks.meaning.head import unit
from inference.translation.checks.meaning.sides import IS_DENSE, IS_SIGN, LENGTH, Array, Side

# A shorter clause, in Latin letters or as a share of its text, is often rightly absorbed by its neighbours.
_FEWEST_LETTERS, _LEAST_SHARE = 12, 0.17
# It draws less than this part of its fair share of the other side's tokens,
_DRAWN = 0.4
# and its tokens are so much less like any of those than the other clauses' are.
_LESS_SIMILAR = 0.1


def tokens_of_lone_clause(own: Side, other: Side) -> Array:
    """The numbers of the tokens in the first such clause of `own`. There are none if it has no such clause."""
    words, other_words = (np.flatnonzero(side.traits[:, IS_SIGN] == 0) for side in (own, other))
    clauses = own.clauses[words]
    if len(other_words) == 0 or len(set(clauses)) < 2:
        return words[:0]
    similarity = unit(own.vectors[words]) @ unit(other.vectors[other_words]).T
    best, drawn_by = similarity.max(1), clauses[similarity.argmax(0)]
    letters = 4 * own.traits[words, LENGTH] * np.where(own.traits[words, IS_DENSE], 3.3, 1.15)
    for clause in sorted(set(clauses)):
        within = clauses == clause
        if (
            letters[within].sum() >= max(_FEWEST_LETTERS, _LEAST_SHARE * letters.sum())
            and (drawn_by == clause).mean() < _DRAWN * within.mean()
            and best[~within].mean() - best[within].mean() > _LESS_SIMILAR
        ):
            return words[within]
    return words[:0]
