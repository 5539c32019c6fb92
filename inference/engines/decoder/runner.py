"""One forward pass of the model's own modules over many sequences, with no padding."""

from collections.abc import Callable, Sequence
from itertools import accumulate
from typing import Any, NamedTuple

import torch
from transformers import AttentionInterface

from inference.engines.decoder.attention import Chunk, Groups, Reader, Step, cached_attention
from inference.engines.decoder.kv_cache import KVCache
from inference.engines.decoder.shared import reader_of

_MAX_SLOTS = 2**19


class Layout(NamedTuple):
    """Where the model runs."""

    inputs: torch.device
    layers: Sequence[torch.device]
    # How many processes divide the heads between them.
    ranks: int = 1

    @classmethod
    def on(cls, device: torch.device, model: Any, ranks: int = 1) -> "Layout":
        return cls(device, [device] * model.config.num_hidden_layers, ranks)

    def _slot(self, model: Any) -> tuple[int, int]:
        return model.config.num_key_value_heads // self.ranks, model.model.layers[0].self_attn.head_dim

    def slot_bytes(self, model: Any, dtype: torch.dtype) -> int:
        heads, width = self._slot(model)
        return 2 * len(self.layers) * heads * width * dtype.itemsize

    def new_cache(self, model: Any, dtype: torch.dtype, slots: int) -> KVCache:
        return KVCache(min(slots, _MAX_SLOTS), self.layers, *self._slot(model), dtype)


class Runner:
    def __init__(
        self,
        model: Any,
        cache: KVCache,
        layout: Layout,
        reader: Callable[[Sequence[Chunk], torch.Tensor, int], Reader] = Groups,
    ) -> None:
        AttentionInterface.register("duiyi", cached_attention)
        model.set_attn_implementation("duiyi")
        self.model, self.cache, self.device, self._reader = model, cache, layout.inputs, reader
        self._heads: int = model.config.num_attention_heads // layout.ranks
        self._layer_on = {keys.device: keys for keys in cache.keys}
        dtype, embedding = cache.keys[0].dtype, model.get_input_embeddings()
        if embedding.weight.dtype != dtype:  # int8 leaves it as it is stored
            embedding.register_forward_hook(lambda _module, _inputs, embedded: embedded.to(dtype))
        # ZeRO swaps the parameters' storage as it runs, which inference mode forbids.
        self._mode: Any = torch.no_grad if hasattr(embedding.weight, "ds_id") else torch.inference_mode

    def run(self, chunks: Sequence[Chunk], unscored: Sequence[Chunk] = ()) -> torch.Tensor:
        """Fill the cache for all chunks, and return the logits after each of `chunks`: [chunks, vocabulary]."""
        laid_out = sorted((*chunks, *unscored), key=lambda chunk: chunk.order)
        ends = dict(zip(map(id, laid_out), accumulate(len(chunk.tokens) for chunk in laid_out), strict=True))
        tokens = [token for chunk in laid_out for token in chunk.tokens]
        # Hunyuan's output depends on absolute position, so each sequence counts from its own first token.
        positions = [at for chunk in laid_out for at in range(len(chunk.slots) - len(chunk.tokens), len(chunk.slots))]
        written = torch.tensor([slot for chunk in laid_out for slot in chunk.slots[-len(chunk.tokens) :]])
        plans = {
            device: (written.to(device), reader_of(laid_out, keys, self._heads, self._reader))
            for device, keys in self._layer_on.items()
        }
        inputs = torch.tensor([tokens, positions], device=self.device)
        scored = torch.tensor([ends[id(chunk)] - 1 for chunk in chunks] or [0])
        return self._forward(inputs[0], inputs[1], Step(self.cache, plans), scored)[: len(chunks)].float()

    def _forward(
        self, tokens: torch.Tensor, positions: torch.Tensor, step: Step, scored: torch.Tensor | int = 0
    ) -> torch.Tensor:
        with self._mode():
            logits: torch.Tensor = self.model(
                input_ids=tokens[None],
                position_ids=positions[None],
                use_cache=False,
                logits_to_keep=scored,
                duiyi_step=step,
            ).logits[0]
        return logits
