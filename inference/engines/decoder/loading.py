"""Building the decoder engine from a checkpoint, and comparing it with the model's plain forward pass."""

from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any

import torch
from torch import nn

from inference.core.cores import cpu_threads
from inference.core.errors import ModelError
from inference.core.settings import Settings
from inference.engines import devices
from inference.engines.agreement import require_agreement
from inference.engines.checkpoint import Checkpoint
from inference.engines.codec import Codec
from inference.engines.decoder.attention import Chunk, Groups, Reader
from inference.engines.decoder.engine import DecoderEngine
from inference.engines.decoder.module_runner import Layout, ModuleRunner
from inference.engines.decoder.runner import Runner
from inference.engines.decoder.spill import DiskBlocks, Spill
from inference.engines.gpu_advice import triton_lacks
from inference.engines.protocol import FUSED, Build, Decoding, Prompt
from inference.engines.weights import load_weights
from inference.store.erasures import ErasureWatch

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


def cache_bytes(device: torch.device, settings: Settings, weights: int) -> int:
    """The size of the KV cache on a device that now holds so many bytes of weights.

    The rest is for working memory, and other models.
    """
    free = devices.free_bytes(device)
    if settings.device_memory_mb:
        free = min(free, max(settings.device_memory_mb * 2**20 - weights, 2**20))
    return settings.kv_cache_mb * 2**20 or (min(free // 4, _MAX_CPU_CACHE) if device.type == "cpu" else free // 2)


def load(
    checkpoint: Checkpoint,
    codec: Codec,
    build: Build,
    device: torch.device,
    settings: Settings,
    probes: Sequence[Prompt],
) -> DecoderEngine:
    if build.precision == "int8":
        runner = _int8_runner(checkpoint, codec, settings, probes)
        return DecoderEngine(runner, codec, build.precision, settings, _spill(device, settings))
    _require_tools(build)
    dtype = devices.DTYPES[build.precision]
    model = load_weights(checkpoint, dtype, device)
    check = Check(model, codec, probes, build.precision, device)
    weights = sum(parameter.nbytes for parameter in model.parameters())
    layout = Layout.on(device, model)
    kv_cache = layout.new_cache(model, dtype, cache_bytes(device, settings, weights) // layout.slot_bytes(model, dtype))
    if build.engine == FUSED:
        from inference.engines.decoder.fused import FusedEngine
        from inference.engines.decoder.graphs import GraphRunner

        graphs = GraphRunner(model, kv_cache, layout)
        check.require(graphs)
        return FusedEngine(graphs, codec, build.precision, settings, _spill(device, settings))
    runner = ModuleRunner(model, kv_cache, layout)
    check.require(runner)
    return DecoderEngine(runner, codec, build.precision, settings, _spill(device, settings))


def _int8_runner(checkpoint: Checkpoint, codec: Codec, settings: Settings, probes: Sequence[Prompt]) -> Runner:
    """Once its weights are converted and it has been checked, the transformers model is never loaded."""
    from inference.engines.decoder.int8.runner import Int8Runner
    from inference.engines.decoder.int8.weights import converted_weights

    cpu, converted = torch.device("cpu"), settings.data_folder / "converted"
    # The weights stay as they are stored, so that no fp32 copy of the whole model ever exists.
    model = cache(lambda: load_weights(checkpoint, "auto", cpu))
    check = Check(model(), codec, probes, "int8", cpu) if probes else None
    weights = converted_weights(checkpoint, converted, model)
    model.cache_clear()
    runner = Int8Runner(
        weights, cache_bytes(cpu, settings, weights.model.levels.nbytes), cpu_threads(settings), converted
    )
    if check:
        check.require(runner)
    return runner


def _require_tools(build: Build) -> None:
    """Refuse a build whose kernel cannot be compiled here.

    Triton's own error is only the command line of a compiler that failed.
    """
    if build.engine == FUSED and torch.cuda.is_available() and (lacking := triton_lacks()):
        raise ModelError(lacking)


def _spill(device: torch.device, settings: Settings) -> Spill:
    """Where blocks go when they leave the cache. On a CPU the cache is host memory itself."""
    disk = DiskBlocks(settings.data_folder / "kv", settings.kv_disk_mb * 2**20) if settings.kv_disk_mb else None
    return Spill(0 if device.type == "cpu" else settings.kv_host_mb * 2**20, disk, ErasureWatch(settings.data_folder))


def reader_for(build: Build) -> Callable[[Sequence[Chunk], torch.Tensor, int], Reader]:
    if build.engine != FUSED:
        return Groups
    _require_tools(build)
    from inference.engines.decoder.kernel import Tiles

    return Tiles.of


class Check:
    """Made from the model as transformers loads it, before anything is changed."""

    def __init__(
        self, model: Any, codec: Codec, probes: Sequence[Prompt], precision: str, device: torch.device
    ) -> None:
        self._prompts, self._precision = [codec.encode(prompt, Decoding(1)).tokens for prompt in probes], precision
        # Few CPUs are quick in half precision.
        dtype = torch.float32 if device.type == "cpu" else devices.DTYPES[precision]
        self._expected = [_plain_logits(model, tokens, dtype, device).cpu() for tokens in self._prompts]

    def require(self, runner: Runner) -> None:
        if self._prompts:
            require_agreement(torch.cat(self._expected), _tuned_logits(runner, self._prompts).cpu(), self._precision)


@torch.no_grad()
def _plain_logits(model: Any, tokens: list[int], dtype: torch.dtype, device: torch.device) -> torch.Tensor:
    """The model's own forward pass in `dtype`, widening the weights a slice at a time."""

    def widened(linear: nn.Linear, inputs: torch.Tensor) -> torch.Tensor:
        outputs = torch.cat([inputs @ rows.to(dtype).T for rows in linear.weight.split(4096)], -1)
        return outputs if linear.bias is None else outputs + linear.bias

    narrow = [module for module in model.modules() if isinstance(module, nn.Linear) and module.weight.dtype != dtype]
    for linear in narrow:
        linear.__dict__["forward"] = partial(widened, linear)
    embedded = model.get_input_embeddings()(torch.tensor([tokens], device=device)).to(dtype)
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
        for tokens, prompt_slots in zip(prompts, slots, strict=True):
            end = len(tokens) - _PROBED_POSITIONS + step + 1
            chunks.append(Chunk(tokens[end - 1 if step else 0 : end], prompt_slots[:end]))
        steps.append(runner.run(chunks))
    for prompt_slots in reversed(slots):
        runner.cache.give_back(prompt_slots)
    return torch.stack(steps, 1).flatten(0, 1)
