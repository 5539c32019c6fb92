"""The head: from the tokens of a source and its translation to the doubt about each token, and about the whole.

`xp` is numpy. It is torch while a head is fitted, so only what both libraries spell alike is used here.
An array's axes are the pair, the token, and then the other side's token or a feature.
"""

from collections.abc import Mapping
from types import ModuleType
from typing import NamedTuple

from inference.translation.checks.meaning.sides import IS_FIGURE, IS_NEGATION, IS_VEILED_NEGATION, Array, Side

Weights = Mapping[str, Array]

# How strongly a token prefers its most similar counterpart.
_SHARPNESS = 15


class Doubts(NamedTuple):
    """All are logits."""

    whole: Array
    source_tokens: Array
    translation_tokens: Array


class _Reading(NamedTuple):
    side: Side
    # Scaled to a mean length of 1, so that every encoder's are alike.
    vectors: Array
    mean: Array


class _Alignment(NamedTuple):
    # For each token, how it is spread over the other side's.
    attention: Array
    states: Array
    # What holds for the whole pair.
    overall: Array


def doubts(weights: Weights, source: Side, translation: Side, xp: ModuleType) -> Doubts:
    first, second = _reading(source), _reading(translation)
    views = _similarities(weights, first, second)
    forward = _align(weights, first, second, views, xp, is_source=True)
    backward = _align(weights, second, first, [view.mT for view in views], xp, is_source=False)
    of_source, source_summary = _token_doubts(weights, source, forward, backward, xp)
    of_translation, summary = _token_doubts(weights, translation, backward, forward, xp)
    # One doubtful token is enough, and several add up.
    worst = xp.log(xp.exp(of_source).sum(1) + xp.exp(of_translation).sum(1))
    overall = _layer(weights, "summary", xp.concatenate([source_summary, summary], -1))
    return Doubts(worst * weights["worst"] + (overall @ weights["whole"])[:, 0], of_source, of_translation)


def unit(vectors: Array) -> Array:
    return vectors / ((vectors * vectors).sum(-1) + 1e-8)[..., None] ** 0.5


def _mean(values: Array, side: Side) -> Array:
    return side.present[:, None] @ values / side.present.sum(1)[:, None, None]


def _layer(weights: Weights, name: str, values: Array) -> Array:
    output = values @ weights[name] + weights[f"{name}_bias"]
    return output * (output > 0)


def _softmax(values: Array, axis: int, xp: ModuleType) -> Array:
    powers = xp.exp(values * _SHARPNESS)
    return powers / (powers.sum(axis, keepdims=True) + 1e-12)


def _reading(side: Side) -> _Reading:
    vectors = side.vectors / _mean((side.vectors * side.vectors).sum(-1)[..., None], side) ** 0.5
    return _Reading(side, vectors, _mean(vectors, side))


def _similarities(weights: Weights, first: _Reading, second: _Reading) -> list[Array]:
    """Three views of how alike the tokens are: as they come, apart from what both texts share, and as learnt."""
    shared = 0.4 * (first.mean + second.mean)
    learnt = [unit((side.vectors - weights["shrink"] * side.mean) @ weights["projection"]) for side in (first, second)]
    return [
        unit(first.vectors) @ unit(second.vectors).mT * 2 - 1,
        unit(first.vectors - shared) @ unit(second.vectors - shared).mT,
        learnt[0] @ learnt[1].mT,
    ]


def _align(
    weights: Weights, own: _Reading, other: _Reading, views: list[Array], xp: ModuleType, *, is_source: bool
) -> _Alignment:
    here, there = own.side.present, other.side.present
    features = []
    for view in views:
        similarity = view + (here[:, :, None] * there[:, None] - 1) * 4
        best, attention, claims = xp.amax(similarity, 2), _softmax(similarity, 2, xp), _softmax(similarity, 1, xp)
        behind_rivals = similarity - xp.amax(similarity, 1)[:, None] + (there[:, None] - 1) * 9
        mutual, claimed = (attention * claims).sum(2), claims.sum(2).clip(0, 2)
        features += [
            best * 2,
            mutual,
            claimed,
            xp.amax(behind_rivals, 2) * 3,
            (best - _mean(best[..., None], own.side)[..., 0]) * 3,
        ]
    # From here on, `attention` is that of the learnt view.
    place = (attention @ (there.cumsum(1) / there.sum(1)[:, None])[..., None])[..., 0]
    detour = xp.minimum(abs(place - xp.roll(place, 1, 1)), abs(place - xp.roll(place, -1, 1)))
    particular, surplus = own.vectors - own.mean, own.mean - other.mean
    is_copied = ((own.side.ids[:, :, None] == other.side.ids[:, None]) * there[:, None]).sum(2).clip(0, 1)
    features += [
        detour
        * 3
        * xp.roll(here, 1, 1)
        * xp.roll(here, -1, 1)
        * (here.cumsum(1) > 1)
        * (here.cumsum(1) < here.sum(1)[:, None]),
        (unit(particular) * unit(surplus)).sum(-1) * 3,
        (particular * surplus).sum(-1) * 10,
        (particular * particular).sum(-1) * 2,
        is_copied,
    ]
    length = xp.log(here.sum(1))
    overall = xp.stack(
        [
            ((unit(own.mean) * unit(other.mean)).sum(-1)[:, 0] - 0.85) * 6,
            length - 3,
            (length - xp.log(there.sum(1))) * 2,
            xp.full_like(length, is_source),
            *(
                xp.amax(side.traits[..., kind], 1)
                for side in (own.side, other.side)
                for kind in (IS_NEGATION, IS_VEILED_NEGATION)
            ),
        ],
        -1,
    )
    everything = [
        xp.stack(features, -1),
        own.side.traits,
        attention @ other.side.traits,
        here[..., None] * overall[:, None],
    ]
    return _Alignment(attention, _layer(weights, "token", xp.concatenate(everything, -1)) * here[..., None], overall)


def _token_doubts(
    weights: Weights, side: Side, own: _Alignment, other: _Alignment, xp: ModuleType
) -> tuple[Array, Array]:
    """Each token's doubt, given its neighbours, its counterparts, its clause and its text; and a summary of them."""
    states, edge = own.states, xp.zeros_like(own.states[:, :1])
    in_clause = (side.clauses[:, :, None] == side.clauses[:, None]) * side.present[:, None]
    surroundings = [
        states,
        xp.concatenate([edge, states[:, :-1]], 1),
        xp.concatenate([states[:, 1:], edge], 1),
        own.attention @ other.states,
        in_clause @ states / in_clause.sum(2)[..., None].clip(1),
        side.present[..., None] * _mean(states, side),
    ]
    judged = _layer(weights, "context", xp.concatenate(surroundings, -1))
    logits = ((judged @ weights["doubt"])[..., 0] - 3).clip(-20, 20) + (side.present - 1) * 40
    # Figures are for the rules, which know that 7.2亿 is 720 million.
    logits = logits - 15 * side.traits[..., IS_FIGURE]
    return logits, xp.concatenate([_mean(judged, side)[:, 0], own.overall], -1)
