"""Building the decoder engine from a checkpoint, and comparing it with the model's plain forward pass."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import torch
from torch import nn

from inference.engines import devices
from inference.engines.agreement import require_agreement
from inference.engines.checkpoint import Checkpoint
from inference.engines.codec import Codec
from inference.engines.decoder.attention import Chunk
from inference.engines.decoder.engine import DecoderEngine
from inference.engines.decoder.int8 import quantise
from inference.engines.decoder.runner import Runner
from inference.engines.protocol import Decoding, Prompt
from inference.engines.weights import load_weights

_ARCHITECTURES = ("hunyuan_v1_dense", "llama", "mistral", "qwen2", "qwen3")
_MAX_CPU_CACHE = 2 * 2**30
_PROBED_POSITIONS = 8


def covers(checkpoint: Checkpoint) -> bool:
    """Whether every layer is full causal attention, with RoPE frequencies that do not depend on the batch."""
    config = checkpoint.config
    rope = config.get("rope_parameters") or config.get("rope_scaling") or {}
    rope_varies = rope.get("rope_type", rope.get("type")) in ("dynamic", "longrope") and not rope.get("alpha")
    slides = config.get("sliding_window") and config.get("use_sliding_window", True)
    return config.get("model_type") in _ARCHITECTURES and not rope_varies and not slides


def load(
    checkpoint: Checkpoint, codec: Codec, precision: str, device: torch.device, cache_mb: int, probes: Sequence[Prompt]
) -> DecoderEngine:
    dtype = devices.DTYPES[precision]
    # For int8 the weights stay as they are stored, so that no fp32 copy of the whole model ever exists.
    model = load_weights(checkpoint, "auto" if precision == "int8" else dtype, device)
    prompts = [codec.encode(prompt, Decoding(1)).tokens for prompt in probes]
    expected = [_plain_logits(model, tokens, dtype) for tokens in prompts]
    if precision == "int8":
        quantise(model)
    free = devices.free_bytes(device)
    usual = min(free // 4, _MAX_CPU_CACHE) if device.type == "cpu" else free // 2
    runner = Runner(model, dtype, cache_mb * 2**20 or usual)
    if prompts:
        require_agreement(torch.cat(expected), _tuned_logits(runner, prompts), precision)
    return DecoderEngine(runner, codec, precision)


@torch.inference_mode()
def _plain_logits(model: Any, tokens: list[int], dtype: torch.dtype) -> torch.Tensor:
    """The model's own forward pass in `dtype`, widening the weights a slice at a time."""

    def widened(linear: nn.Linear, inputs: torch.Tensor) -> torch.Tensor:
        outputs = torch.cat([inputs @ rows.to(dtype).T for rows in linear.weight.split(4096)], -1)
        return outputs if linear.bias is None else outputs + linear.bias

    narrow = [module for module in model.modules() if isinstance(module, nn.Linear) and module.weight.dtype != dtype]
    for linear in narrow:
        linear.__dict__["forward"] = partial(widened, linear)
    embedded = model.get_input_embeddings()(torch.tensor([tokens], device=model.device)).to(dtype)
    logits: torch.Tensor = model(inputs_embeds=embedded, use_cache=False, logits_to_keep=_PROBED_POSITIONS).logits[0]
    for linear in narrow:
        del linear.__dict__["forward"]
    return logits


def _tuned_logits(runner: Runner, prompts: Sequence[list[int]]) -> torch.Tensor:
    """The same positions as `_plain_logits`, by one batched prefill and then a token at a time."""
    slots = [runner.cache.take(len(tokens)) for tokens in prompts]
    steps = []
    for step in range(_PROBED_POSITIONS):
        chunks = []
        for tokens, own in zip(prompts, slots, strict=True):
            end = len(tokens) - _PROBED_POSITIONS + step + 1
            chunks.append(Chunk(tokens[end - 1 if step else 0 : end], own[:end]))
        steps.append(runner.run(chunks))
    for own in reversed(slots):
        runner.cache.give_back(own)
    return torch.stack(steps, 1).flatten(0, 1)
