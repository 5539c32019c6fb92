"""One forward pass of the model's own modules over many sequences, with no padding."""

from collections.abc import Sequence
from itertools import accumulate
from typing import Any

import torch
from transformers import AttentionInterface

from inference.engines.decoder.attention import Chunk, Step, cached_attention
from inference.engines.decoder.kv_cache import KVCache


class Runner:
    def __init__(self, model: Any, dtype: torch.dtype, cache_bytes: int) -> None:
        AttentionInterface.register("duiyi", cached_attention)
        model.set_attn_implementation("duiyi")
        self._model = model
        self.device: torch.device = model.device
        config = model.config
        self._heads: int = config.num_attention_heads
        shape = (config.num_hidden_layers, config.num_key_value_heads, model.model.layers[0].self_attn.head_dim)
        slot_bytes = 2 * shape[0] * shape[1] * shape[2] * dtype.itemsize
        self.cache = KVCache(min(cache_bytes // slot_bytes, 2**19), *shape, dtype, self.device)
        self._dtype = dtype

    @torch.inference_mode()
    def run(self, chunks: Sequence[Chunk], unscored: Sequence[Chunk] = ()) -> torch.Tensor:
        """Fill the cache for all chunks, and return the logits after each of `chunks`: [chunks, vocabulary]."""
        laid_out = sorted((*chunks, *unscored), key=lambda chunk: chunk.order)
        ends = dict(zip(map(id, laid_out), accumulate(len(chunk.tokens) for chunk in laid_out), strict=True))
        tokens = [token for chunk in laid_out for token in chunk.tokens]
        # Hunyuan's output depends on absolute position, so each sequence counts from its own first token.
        positions = [at for chunk in laid_out for at in range(len(chunk.slots) - len(chunk.tokens), len(chunk.slots))]
        embedded = self._model.get_input_embeddings()(torch.tensor([tokens], device=self.device))
        hidden = self._model.model(
            inputs_embeds=embedded.to(self._dtype),
            position_ids=torch.tensor([positions], device=self.device),
            use_cache=False,
            duiyi_step=Step(laid_out, self.cache, self._heads),
        ).last_hidden_state
        logits: torch.Tensor = self._model.lm_head(hidden[0, [ends[id(chunk)] - 1 for chunk in chunks]])
        return logits.float()
