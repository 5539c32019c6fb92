"""A runner of the model's own transformers modules, in any float format and on any device."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import torch
from transformers import AttentionInterface

from inference.engines.decoder.attention import Chunk, Groups, Reader, Step, cached_attention
from inference.engines.decoder.kv_cache import KVCache
from inference.engines.decoder.runner import Runner
from inference.engines.decoder.shared import reader_of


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
        return KVCache(slots, self.layers, *self._slot(model), dtype)


class ModuleRunner(Runner):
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
        embedding = model.get_input_embeddings()
        # ZeRO swaps the parameters' storage as it runs, which inference mode forbids.
        self._mode: Any = torch.no_grad if hasattr(embedding.weight, "ds_id") else torch.inference_mode

    def _run(self, chunks: Sequence[Chunk], scored: list[int]) -> torch.Tensor:
        tokens = [token for chunk in chunks for token in chunk.tokens]
        positions = [at for chunk in chunks for at in range(len(chunk.slots) - len(chunk.tokens), len(chunk.slots))]
        written = torch.tensor([slot for chunk in chunks for slot in chunk.slots[-len(chunk.tokens) :]])
        plans = {
            device: (written.to(device), reader_of(chunks, keys, self._heads, self._reader))
            for device, keys in self._layer_on.items()
        }
        inputs = torch.tensor([tokens, positions], device=self.device)
        return self._forward(inputs[0], inputs[1], Step(self.cache, plans), torch.tensor(scored)).float()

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

    @property
    def frequencies(self) -> torch.Tensor:
        frequencies: torch.Tensor = self.model.model.rotary_emb.inv_freq
        return frequencies

    @property
    def key_gains(self) -> torch.Tensor | None:
        attentions = [layer.self_attn for layer in self.model.model.layers]
        if not hasattr(attentions[0], "key_layernorm"):
            return None
        return torch.stack([attention.key_layernorm.weight.detach().float() for attention in attentions])

    def embed(self, tokens: list[int]) -> torch.Tensor:
        hidden: torch.Tensor = self.model.get_input_embeddings()(torch.tensor(tokens, device=self.device))
        return hidden

    def through(
        self, layer: int, hidden: torch.Tensor, positions: torch.Tensor, written: torch.Tensor, reader: Reader
    ) -> torch.Tensor:
        model, step = self.model.model, Step(self.cache, {written.device: (written, reader)})
        turns = model.rotary_emb(hidden[None], position_ids=positions[None])
        output: torch.Tensor = model.layers[layer](hidden[None], position_embeddings=turns, duiyi_step=step)
        return output[0]
