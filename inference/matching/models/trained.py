"""A model from `duiyi train`: boosted trees over the features, stored as JSON and run without any other library."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from inference.core.errors import InputError
from inference.matching.comparing import door, place
from inference.matching.comparing.evidence import Evidence
from inference.matching.comparing.scores import VERDICTS, Chances, verdict_of
from inference.matching.models.features import NOT_APPLICABLE, Rarity, features

FORMAT, VERSION = "duiyi-matcher", 1
MAX_DEPTH = 7
# The trees correct the rules, which start this far ahead. So a few labels change little.
_HEAD_START = 1.5
Floats = NDArray[np.float64]


def matrix(rows: Sequence[Mapping[str, float]], names: Sequence[str]) -> Floats:
    return np.array([[row.get(name, NOT_APPLICABLE) for name in names] for row in rows], float).reshape(-1, len(names))


def head_start(pairs: Sequence[Evidence], level: str) -> Floats:
    judge = door.judge if level == "door" else place.judge
    return _HEAD_START * np.eye(3)[[VERDICTS.index(verdict_of(judge(evidence).score)) for evidence in pairs]]


def softmax(logits: Floats) -> Floats:
    raised = np.exp(logits - logits.max(1, keepdims=True))
    return raised / raised.sum(1, keepdims=True)


class TrainedModel:
    """Boosted trees that score a pair.

    A tree is a list of nodes, the root first: [feature, threshold, next if at most that, next if over], or [value].

    Trees add to the three verdicts in turn. `weights` then scale the probabilities, so that a rare verdict is given.
    """

    def __init__(self, stored: Mapping[str, Any]) -> None:
        self.level: str = stored["level"]
        self._names = [str(name) for name in stored["features"]]
        self._rarity = Rarity(stored["rarity"]["counts"], stored["rarity"]["total"])
        self._weights = np.array(stored["weights"], float).reshape(3)
        nodes: list[tuple[float, ...]] = []
        roots = []
        for tree in stored["trees"]:
            roots.append(start := len(nodes))
            for at, node in enumerate(tree, start):
                # A leaf leads to itself.
                nodes.append(
                    (0, 0, at, at, *node) if len(node) == 1 else (*node[:2], start + node[2], start + node[3], 0)
                )
        table = np.array(nodes, float).reshape(-1, 5)
        self._roots = np.array(roots, np.int32).reshape(-1, 3).ravel()
        self._feature, self._next = table[:, 0].astype(np.int32), table[:, 2:4].astype(np.int32).ravel()
        self._threshold, self._value = table[:, 1].copy(), table[:, 4].copy()
        is_sound = np.isfinite(table).all() and (table[:, (0, 2, 3)] >= 0).all() and (table[:, 2:4] < len(table)).all()
        if not (is_sound and (table[:, 0] < len(self._names)).all() and 0 < self._weights.sum() < np.inf):
            raise ValueError("a tree is not sound")

    def chances(self, pairs: Sequence[Evidence], scores: Sequence[float]) -> list[Chances | None]:
        found: list[Chances | None] = []
        for start in range(0, len(pairs), 64):
            some = pairs[start : start + 64]
            values = matrix([features(evidence, self._rarity) for evidence in some], self._names)
            weighted = softmax(head_start(some, self.level) + self._sum_of_trees(values)) * self._weights
            found += [Chances(*row) for row in (weighted / weighted.sum(1, keepdims=True)).tolist()]
        return found

    def _sum_of_trees(self, values: Floats) -> Floats:
        nodes = np.tile(self._roots, (len(values), 1))
        for _ in range(MAX_DEPTH):
            is_over = np.take_along_axis(values, self._feature[nodes], 1) > self._threshold[nodes]
            nodes = self._next[2 * nodes + is_over]
        return self._value[nodes].reshape(len(values), len(self._roots) // 3, 3).sum(1)


def load_trained(path: Path, data: bytes) -> TrainedModel:
    try:
        stored = json.loads(data)
        if stored["format"] != FORMAT:
            raise ValueError("it is of another format")
        if stored["version"] > VERSION:
            raise InputError(
                f"{path} was written by a newer Duiyi (format {stored['version']}). Upgrade Duiyi to use it."
            )
        return TrainedModel(stored)
    except InputError:
        raise
    except (ValueError, KeyError, TypeError, IndexError, AttributeError, ArithmeticError, RecursionError) as error:
        raise InputError(f"{path} is not a model from duiyi train, or is damaged.") from error
