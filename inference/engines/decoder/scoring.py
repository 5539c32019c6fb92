"""From logits to each row's next token or best candidates. These functions overwrite their input."""

from collections.abc import Sequence
from itertools import chain

import numpy as np
import torch

from inference.engines.decoder.search import Beam, Candidates, Search

Rows = Sequence[tuple[Search, Beam]]


def _apply_rules(scores: torch.Tensor, rows: Rows, stop_ids: list[int]) -> None:
    """The repetition penalty, which counts the prompt as `generate` does, and the minimum length."""
    penalties = np.array([search.request.decoding.repetition_penalty for search, _ in rows], dtype=np.float32)
    if (penalties != 1).any():
        counts = [len(beam.tokens) for _, beam in rows]
        seen = np.fromiter(chain.from_iterable(beam.tokens for _, beam in rows), np.int64, sum(counts))
        row, token, penalty = (
            torch.from_numpy(array).to(scores.device)
            for array in (np.arange(len(rows)).repeat(counts), seen, penalties.repeat(counts))
        )
        before = scores[row, token]
        scores[row, token] = torch.where(before < 0, before * penalty, before / penalty)
    if early := [[at] for at, (search, _) in enumerate(rows) if search.generated < search.request.decoding.min_tokens]:
        scores[torch.tensor(early), torch.tensor(stop_ids)] = -torch.inf


@torch.inference_mode()
def best_tokens(logits: torch.Tensor, rows: Rows, stop_ids: list[int]) -> list[int]:
    _apply_rules(logits, rows, stop_ids)
    # On the CPU, numpy's argmax is vectorised and torch's is not.
    return list((logits.numpy().argmax(-1) if logits.device.type == "cpu" else logits.argmax(-1)).tolist())


@torch.inference_mode()
def best_candidates(logits: torch.Tensor, rows: Rows, stop_ids: list[int]) -> list[Candidates]:
    scores = logits.log_softmax(-1)
    _apply_rules(scores, rows, stop_ids)
    best, tokens = scores.topk(min(max(search.candidates_needed for search, _ in rows), scores.shape[1]))
    best += torch.tensor([[beam.score] for _, beam in rows], device=best.device)
    return [list(zip(*row, strict=True)) for row in zip(best.tolist(), tokens.tolist(), strict=True)]
