"""Attention for sequences that start with the same long context, which is read once for all of them."""

from collections.abc import Callable, Sequence
from itertools import groupby

import torch

from inference.engines.decoder.attention import Chunk, GatheredGroup, Joined, Reader, similar_lengths
from inference.engines.decoder.partial import Partial, attend_all


class SharedReader:
    def __init__(self, chunks: Sequence[Chunk], keys: torch.Tensor) -> None:
        assert chunks[0].shared
        self._shared = shared = chunks[0].shared
        unshared = [Chunk(chunk.tokens, chunk.slots[shared.length :]) for chunk in chunks]
        groups = list(similar_lengths(unshared))
        self._own, self._sizes = [GatheredGroup(group, keys) for group in groups], list(map(_tokens, groups))
        runs = [(viewer, _tokens(list(run))) for viewer, run in groupby(chunks, lambda chunk: chunk.viewer)]
        self._viewers, self._viewed = zip(*runs, strict=True)

    def attend(self, query: torch.Tensor, keys: torch.Tensor, values: torch.Tensor, scale: float) -> torch.Tensor:
        parts = zip(self._own, query.split(self._sizes), strict=True)
        from_shared = _joined([group.attend_part(part, keys, values, scale) for group, part in parts])
        shared = self._shared
        return from_shared.merged(
            _joined(
                [
                    viewer.attend(part, keys, values, scale)
                    if viewer
                    else attend_all(part, shared.read(keys), shared.read(values), scale)
                    for viewer, part in zip(self._viewers, query.split(self._viewed), strict=True)
                ]
            )
        )


def _tokens(chunks: Sequence[Chunk]) -> int:
    return sum(len(chunk.tokens) for chunk in chunks)


def _joined(parts: Sequence[Partial]) -> Partial:
    return parts[0] if len(parts) == 1 else Partial(*map(torch.cat, zip(*parts, strict=True)))


def reader_of(
    chunks: Sequence[Chunk],
    keys: torch.Tensor,
    heads: int,
    usual: Callable[[Sequence[Chunk], torch.Tensor, int], Reader],
) -> Reader:
    """The reader for a step's `chunks`, which are in their order."""
    if not chunks[-1].shared:
        return usual(chunks, keys, heads)
    groups = [list(group) for _, group in groupby(chunks, lambda chunk: chunk.shared)]
    readers = [SharedReader(group, keys) if group[0].shared else usual(group, keys, heads) for group in groups]
    return Joined(readers, list(map(_tokens, groups)))
