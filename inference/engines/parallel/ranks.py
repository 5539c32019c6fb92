"""One rank of a model that DeepSpeed shards: by tensor (deepspeed) or by parameter (zero3).

Every rank is sent the same steps and decodes without sampling, so their collectives always line up.
"""

import contextlib
import logging
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import torch

from inference.core.settings import Settings
from inference.engines import devices
from inference.engines.agreement import require_agreement
from inference.engines.checkpoint import Checkpoint
from inference.engines.codec import Codec
from inference.engines.decoder.engine import DecoderEngine
from inference.engines.decoder.loading import Check, cache_bytes, reader_for
from inference.engines.decoder.module_runner import Layout, ModuleRunner
from inference.engines.parallel.host import Loaded
from inference.engines.placement import zero3_config
from inference.engines.plain import PlainEngine
from inference.engines.protocol import Build, Decoding, Prompt
from inference.engines.weights import load_weights


class Rank(NamedTuple):
    number: int
    of: int
    # A new file, at which they meet. It needs no port.
    meeting: Path


def _join(rank: Rank, device: torch.device) -> Any:
    os.environ.update(RANK=str(rank.number), WORLD_SIZE=str(rank.of), LOCAL_RANK=str(device.index or 0))
    os.environ.update(MASTER_ADDR="127.0.0.1", MASTER_PORT="0", DS_ACCELERATOR=device.type)
    for name in ("GLOO_SOCKET_IFNAME", "NCCL_SOCKET_IFNAME"):
        os.environ.setdefault(name, "lo")
    import deepspeed

    logging.getLogger("DeepSpeed").setLevel(logging.ERROR)
    # Otherwise a CPU compiles for minutes, and then needs the variables of DeepSpeed's own launcher.
    deepspeed.ops.__compatible_ops__["deepspeed_shm_comm"] = False
    deepspeed.init_distributed(
        "nccl" if device.type == "cuda" else "gloo",
        auto_mpi_discovery=False,
        init_method=rank.meeting.as_uri(),
        rank=rank.number,
        world_size=rank.of,
        verbose=False,
    )
    return deepspeed


def hide_yuan(model: Any) -> None:
    """DeepSpeed takes any model that prints "Yuan" for Yuan 2, and splits its heads in that model's order.

    For HunYuan that gives wrong logits, and no error.
    """
    for module in model.modules():
        if "Yuan" in (name := type(module).__name__):
            module._get_name = name.replace("Yuan", "yuan").__str__


def _split(deepspeed: Any, model: Any, dtype: torch.dtype, ranks: int) -> Any:
    hide_yuan(model)
    return deepspeed.init_inference(model, tensor_parallel={"tp_size": ranks}, dtype=dtype).module


@torch.no_grad()
def _logits(model: Any, tokens: list[int], device: torch.device) -> torch.Tensor:
    inputs = torch.tensor([tokens], device=device)
    outputs = {"decoder_input_ids": inputs} if model.config.is_encoder_decoder else {}
    logits: torch.Tensor = model(input_ids=inputs, use_cache=False, **outputs).logits[0]
    return logits.cpu()


def load_rank(
    checkpoint: Checkpoint,
    codec: Codec,
    build: Build,
    device: torch.device,
    settings: Settings,
    probes: Sequence[Prompt],
    rank: Rank,
) -> Loaded:
    deepspeed, dtype, cpu = _join(rank, device), devices.DTYPES[build.precision], torch.device("cpu")
    # The whole model is the measure of the sharded one. Its weights are a mapped file, which the ranks share.
    whole = load_weights(checkpoint, torch.float32 if build.engine == "plain" and probes else dtype, cpu)
    total = whole.num_parameters()
    prompts = [codec.encode(prompt, Decoding(1)).tokens for prompt in probes]
    expected = [_logits(whole, tokens, cpu) for tokens in prompts] if build.engine == "plain" else []
    check = Check(whole, codec, () if build.engine == "plain" else probes, build.precision, cpu)
    if settings.parallel == "zero3":
        from transformers.integrations import HfDeepSpeedConfig

        del whole
        config = zero3_config(settings) | {name: {"enabled": build.precision == name} for name in ("bf16", "fp16")}
        # transformers shards the weights as it reads them, for as long as this object lives.
        sharding = HfDeepSpeedConfig(config)
        model = load_weights(checkpoint, dtype, None)
        with _keeping_frequencies(model):
            model.duiyi_sharding = [sharding, deepspeed.initialize(model=model, config=config)[0].eval()]
    else:
        with _keeping_frequencies(whole):
            model = _split(deepspeed, whole, dtype, rank.of)
    held = sum(getattr(parameter, "ds_tensor", parameter).numel() for parameter in model.parameters())
    if build.engine == "plain":
        if expected:
            found = [_logits(model, tokens, device) for tokens in prompts]
            require_agreement(torch.cat(expected), torch.cat(found), build.precision)
        return Loaded([PlainEngine(model, codec, build.precision, device)], held / total)
    layout = Layout.on(device, model, 1 if settings.parallel == "zero3" else rank.of)
    slots = torch.tensor(
        cache_bytes(device, settings, held * dtype.itemsize) // layout.slot_bytes(model, dtype), device=device
    )
    # With caches of one size, the ranks make the same choices.
    torch.distributed.all_reduce(slots, torch.distributed.ReduceOp.MIN)
    runner = ModuleRunner(model, layout.new_cache(model, dtype, int(slots)), layout, reader_for(build))
    check.require(runner)
    engine = DecoderEngine(runner, codec, build.precision)
    engine.name = build.engine
    return Loaded([engine], held / total)


@contextlib.contextmanager
def _keeping_frequencies(model: Any) -> Iterator[None]:
    """DeepSpeed's cast to half precision also rounds those of RoPE."""
    kept = [(module, module.inv_freq.clone()) for module in model.modules() if hasattr(module, "inv_freq")]
    yield
    for module, frequencies in kept:
        module.inv_freq = frequencies.to(module.inv_freq.device)
