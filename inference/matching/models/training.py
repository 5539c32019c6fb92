"""Fitting a model to labelled pairs."""

import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from inference.core.errors import DuiyiError, InputError
from inference.matching.comparing.evidence import Evidence
from inference.matching.comparing.scores import VERDICTS
from inference.matching.models.features import NOT_APPLICABLE, Rarity, bigrams, features
from inference.matching.models.trained import FORMAT, MAX_DEPTH, VERSION, Floats, head_start, matrix, softmax

MIN_PAIRS = 10
_FOLDS = 3
# Rarer pairs of characters are left out, so that a model holds nobody's address.
_MIN_COUNT = 8
# 0 would keep the shares that the labels have, and 1 would take the verdicts as equally common.
_BALANCE = 0.4
_PARAMETERS = {
    **{"objective": "multiclass", "num_class": 3, "learning_rate": 0.03, "num_leaves": 31, "max_depth": MAX_DEPTH},
    **{
        "feature_fraction": 0.3,
        "feature_fraction_bynode": 0.5,
        "lambda_l2": 10,
        "path_smooth": 20,
        "max_bin": 63,
        "seed": 0,
        "deterministic": True,
    },
    **{"force_col_wise": True, "feature_pre_filter": False, "verbose": -1},
}
Labels = NDArray[np.int64]


class _Example(NamedTuple):
    evidence: Evidence
    verdict: str
    # The labelled pair that it comes from.
    source: int
    weight: float


class Fitted(NamedTuple):
    stored: dict[str, Any]
    # Macro-F1: of the model on pairs that it was not shown, and of the rules.
    quality: float
    quality_of_rules: float


def macro_f1(truth: Labels, answers: Labels) -> float:
    scores = [
        2 * np.sum((truth == label) & (answers == label)) / (np.sum(truth == label) + np.sum(answers == label))
        for label in set(truth)
    ]
    return float(np.mean(scores))


def fit(pairs: Sequence[Evidence], verdicts: Sequence[str], level: str, threads: int = 0) -> Fitted:
    if len(pairs) < MIN_PAIRS or len(set(verdicts)) < 2:
        raise InputError(
            f"Training needs at least {MIN_PAIRS} pairs of addresses, with at least two different labels. "
            f"There are {len(pairs)}, labelled: {', '.join(sorted(set(verdicts))) or 'nothing'}."
        )
    try:
        import lightgbm
    except OSError as error:
        raise DuiyiError(
            f"Training needs the OpenMP library: install libgomp1, or libomp on macOS ({error})."
        ) from error

    texts = {address.rest for evidence in pairs for address in (evidence.a, evidence.b)}
    counts = Counter(pair for text in texts for pair in bigrams(text))
    rarity = Rarity({pair: count for pair, count in sorted(counts.items()) if count >= _MIN_COUNT}, len(texts))
    examples = [
        *(_Example(evidence, verdicts[at], at, 1) for at, evidence in enumerate(pairs)),
        *_derived(pairs, verdicts),
    ]
    compared, given = [example.evidence for example in examples], slice(len(pairs))
    names, values = _features(compared, rarity)
    # The trees are told which examples are derived, and so can learn how those differ from real ones.
    names.append("is_derived")
    values = np.column_stack((values, np.where(np.arange(len(examples)) < len(pairs), NOT_APPLICABLE, 1)))
    truth, start = np.array([VERDICTS.index(example.verdict) for example in examples]), head_start(compared, level)
    parameters = {**_PARAMETERS, "num_threads": threads, "min_data_in_leaf": min(20, max(len(pairs) // 15, 2))}
    importance = [example.weight for example in examples]
    data = lightgbm.Dataset(values, truth, weight=importance, init_score=start, params=parameters, free_raw_data=False)

    fold = _folds(pairs)
    of_examples = fold[[example.source for example in examples]]
    folds = [(np.flatnonzero(of_examples != held_out), np.flatnonzero(fold == held_out)) for held_out in range(_FOLDS)]
    stopping: Any = [lightgbm.early_stopping(50, verbose=False, min_delta=2e-4)]
    trials: Any = lightgbm.cv(parameters, data, 1000, folds, callbacks=stopping, return_cvbooster=True)["cvbooster"]
    rounds, truth, start = max(trials.best_iteration, 1), truth[given], start[given]
    unseen, weights = start.copy(), _weights(truth)
    for booster, (_, held) in zip(trials.boosters, folds, strict=True):
        unseen[held] += booster.predict(values[held], num_iteration=rounds, raw_score=True)
    quality = macro_f1(truth, (softmax(unseen) * weights).argmax(1))

    # With all the pairs, it takes more trees to reach the same point.
    trees = lightgbm.train(parameters, data, rounds * _FOLDS // (_FOLDS - 1)).dump_model()["tree_info"]
    stored = {
        **{"format": FORMAT, "version": VERSION, "level": level, "pairs": len(pairs), "weights": weights.tolist()},
        **{"features": names, "rarity": {"total": rarity.total, "counts": rarity.counts}},
        "trees": [_nodes(tree["tree_structure"], []) for tree in trees],
    }
    return Fitted(stored, quality, macro_f1(truth, np.where(np.isin(start.argmax(1), truth), start.argmax(1), 0)))


def _features(pairs: Sequence[Evidence], rarity: Rarity) -> tuple[list[str], Floats]:
    """The names and values of all features. They are made in chunks, because a dict takes ten times the memory."""
    names: dict[str, None] = {}
    chunks = []
    for start in range(0, len(pairs), 2000):
        rows = [features(evidence, rarity) for evidence in pairs[start : start + 2000]]
        names.update((name, None) for row in rows for name in row)
        chunks.append(matrix(rows, list(names)))
    padded = [
        np.pad(chunk, ((0, 0), (0, len(names) - chunk.shape[1])), constant_values=NOT_APPLICABLE) for chunk in chunks
    ]
    return list(names), np.concatenate(padded)


def _folds(pairs: Sequence[Evidence]) -> Labels:
    """The pairs of one first address stay together, or the model would be tried on what it has nearly seen."""
    firsts = sorted({evidence.a.text for evidence in pairs}, key=lambda text: (zlib.crc32(ascii(text).encode()), text))
    places = {text: place for place, text in enumerate(firsts)}
    order = [places[evidence.a.text] for evidence in pairs] if len(firsts) >= 4 * _FOLDS else range(len(pairs))
    return np.array(order) % _FOLDS


def _derived(pairs: Sequence[Evidence], verdicts: Sequence[str]) -> Iterator[_Example]:
    """What the labels imply: each pair the other way round, and each with its first address replaced by an equal."""
    equals = {
        evidence.a.text: evidence.b for evidence, verdict in zip(pairs, verdicts, strict=True) if verdict == "exact"
    }
    for at, (evidence, verdict) in enumerate(zip(pairs, verdicts, strict=True)):
        yield _Example(Evidence(evidence.b, evidence.a), verdict, at, 0.3)
        equal = equals.get(evidence.a.text)
        if equal and equal.text != evidence.b.text and equal.is_latin == evidence.b.is_latin:
            yield _Example(Evidence(equal, evidence.b), verdict, at, 0.5)


def _weights(truth: Labels) -> Floats:
    """The weight of each verdict.

    A rare verdict would seldom be the likeliest, so it is raised. One that no label has is never given.
    """
    counts = np.bincount(truth, minlength=3)
    return np.where(counts, (counts.max() / np.maximum(counts, 1)) ** _BALANCE, 0).round(3)


def _nodes(node: dict[str, Any], nodes: list[list[float]]) -> list[list[float]]:
    nodes.append(entry := [])
    if "leaf_value" in node:
        entry.append(round(node["leaf_value"], 6))
        return nodes
    entry += [node["split_feature"], node["threshold"]]
    for child in ("left_child", "right_child"):
        entry.append(len(nodes))
        _nodes(node[child], nodes)
    return nodes
