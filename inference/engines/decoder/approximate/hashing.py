"""`hash`: each key has a code of 128 bits, and a block is as good as its nearest code. It runs on the device."""

from functools import cache

import numpy as np
import torch

from inference.engines.decoder.approximate.sparse import Grid, Sparse

BITS = 128


@cache
def _projection(width: int, device: torch.device) -> torch.Tensor:
    """Random orthogonal directions. This generator's numbers are the same in every version of NumPy."""
    random = np.random.RandomState(0)
    turns = [np.linalg.qr(random.standard_normal((width, width)))[0] for _ in range(-(-BITS // width))]
    return torch.tensor(np.hstack(turns)[:, :BITS], dtype=torch.float32, device=device)


def codes_of(vectors: torch.Tensor) -> torch.Tensor:
    """[..., width] to two words of 64 bits."""
    signs = (vectors.float() @ _projection(vectors.shape[-1], vectors.device) > 0).unflatten(-1, (-1, 8))
    weights = 2 ** torch.arange(8, dtype=torch.uint8, device=vectors.device)
    return (signs * weights).sum(-1, dtype=torch.uint8).contiguous().view(torch.int64)


def distances(codes: torch.Tensor, others: torch.Tensor) -> torch.Tensor:
    """How many bits differ."""
    words = codes ^ others
    counts = torch.from_numpy(np.bitwise_count(words.numpy())) if words.device.type == "cpu" else count_bits(words)
    return counts[..., 0] + counts[..., 1]


def count_bits(words: torch.Tensor) -> torch.Tensor:
    """The number of set bits in each word, counted in pairs, then in fours and eights. torch has no kernel for it."""
    words = words - ((words >> 1) & 0x5555555555555555)
    words = (words & 0x3333333333333333) + ((words >> 2) & 0x3333333333333333)
    return (((words + (words >> 4)) & 0x0F0F0F0F0F0F0F0F) * 0x0101010101010101) >> 56


class HashCodes(Sparse):
    def scores(self, grid: Grid, layer: int, query: torch.Tensor) -> torch.Tensor:
        if layer not in grid.summaries:
            keys = grid.blocks_of(self.runner.cache.keys[layer]).permute(2, 0, 1, 3).float()
            # What all keys have in common changes no attention, and would decide most of their bits.
            grid.summaries[layer] = codes_of(keys - keys.mean((1, 2), keepdim=True))
        return -distances(grid.summaries[layer], codes_of(query.mean(1))[:, None, None]).amin(-1).float()
