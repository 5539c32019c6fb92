"""Fitting one head with torch."""

import numpy as np
import torch
from torch.nn.functional import binary_cross_entropy_with_logits, dropout, softplus

from inference.translation.checks.meaning.head import doubts
from inference.translation.checks.meaning.sides import TRAITS, Side, stacked

_PROJECTED, _HIDDEN, _SUMMARY = 96, 48, 16
# Of a token: five for each of three views, and five more. Of a pair: eight.
_FEATURES, _OVERALL = 20, 8
_BATCH_TOKENS, _EPOCHS, _RATE = 2000, 2, 4e-3
# The label of a slight error, where 1 is wrong and 0 is right.
_SLIGHT = 0.55


def batches(examples, sides, random):
    def length(example):
        return max(len(side.ids) for side in sides(example))

    made = [[]]
    for example in sorted(examples, key=lambda example: length(example) * random.uniform(0.85, 1.15)):
        if len(made[-1]) * (length(example) + 6) > _BATCH_TOKENS:
            made.append([])
        made[-1].append(example)
    return random.sample(made, len(made))


def _first_weights(some_sides):
    # The projection starts as a whitening, without the two directions that dominate every token.
    vectors = np.concatenate([side.vectors - 0.7 * side.vectors.mean(0) for side in some_sides]).astype(np.float32)
    spreads, directions = np.linalg.eigh(vectors.T @ vectors / len(vectors))
    kept = slice(-_PROJECTED - 2, -2)
    weights = {"projection": torch.tensor(directions[:, kept] * (spreads[kept].mean() / spreads[kept]) ** 0.25 * 1.5)}
    weights |= {"shrink": torch.tensor(0.7), "worst": torch.tensor(1.0)}
    layers = {
        "token": (_FEATURES + 2 * TRAITS + _OVERALL, _HIDDEN),
        "context": (6 * _HIDDEN, _HIDDEN),
        "summary": (2 * (_HIDDEN + _OVERALL), _SUMMARY),
    }
    for name, shape in (layers | {"doubt": (_HIDDEN, 1), "whole": (_SUMMARY, 1)}).items():
        weights[name] = (torch.rand(shape) * 2 - 1) / shape[0] ** 0.5
    weights |= {f"{name}_bias": torch.zeros(shape[1]) for name, shape in layers.items()}
    return {name: weight.requires_grad_() for name, weight in weights.items()}


def _loss(weights, batch, sides, damaged_tokens):
    source, translation = (
        Side._make(map(torch.from_numpy, stacked(column))) for column in zip(*map(sides, batch), strict=True)
    )
    thinned = weights | {name: dropout(weights[name], 0.08) for name in ("projection", "context")}
    found = doubts(thinned, source, translation, torch)
    labels = torch.tensor([_SLIGHT if example.is_slight else 0.995 if example.is_wrong else 0.01 for example in batch])
    loss = binary_cross_entropy_with_logits(found.whole, labels, reduction="sum")
    # Where the place of an error is known, the doubt has to lie there. That is what makes the doubtful words right.
    for which, logits in enumerate((found.source_tokens, found.translation_tokens)):
        is_damaged = torch.zeros_like(logits)
        for row, example in enumerate(batch):
            is_damaged[row, damaged_tokens(example)[which]] = 1
        missed = softplus(-torch.logsumexp(logits + (is_damaged - 1) * 50, 1))
        loss = loss + 0.5 * (missed * is_damaged.amax(1) * labels).sum()
    return loss / 50


def fit_head(examples, sides, damaged_tokens, random):
    """`sides` and `damaged_tokens` give a value for an example's source and one for its translation."""
    weights = _first_weights([sides(example)[0] for example in random.sample(examples, 3000)])
    steps = [batch for _ in range(_EPOCHS) for batch in batches(examples, sides, random)]
    optimiser = torch.optim.AdamW(weights.values(), _RATE, weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, _RATE, total_steps=len(steps), pct_start=0.1)
    for batch in steps:
        optimiser.zero_grad()
        _loss(weights, batch, sides, damaged_tokens).backward()
        torch.nn.utils.clip_grad_norm_(weights.values(), 1)
        optimiser.step()
        schedule.step()
    return {name: weight.detach().numpy() for name, weight in weights.items()}
