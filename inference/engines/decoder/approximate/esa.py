"""`esa`: a block is scored by its mean key, and the choice is made again every few steps."""

import torch

from inference.engines.decoder.approximate.sparse import Grid, Sparse


class BlockMeans(Sparse):
    def scores(self, grid: Grid, layer: int, query: torch.Tensor) -> torch.Tensor:
        return (self.means(grid, layer)[0].float() @ query.mean(1)[..., None])[..., 0]
