"""Layers spread over devices by accelerate, with as many batches in flight as there are stages."""

import contextlib
import threading
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import torch
from accelerate import init_empty_weights
from transformers import AutoConfig

from inference.core.message import Message
from inference.core.privacy import make_private_folder
from inference.core.settings import Settings
from inference.engines import devices
from inference.engines.checkpoint import Checkpoint
from inference.engines.codec import Codec
from inference.engines.decoder.engine import DecoderEngine
from inference.engines.decoder.loading import Check, cache_bytes, reader_for
from inference.engines.decoder.module_runner import Layout, ModuleRunner
from inference.engines.devices import Device
from inference.engines.parallel.host import Loaded
from inference.engines.plain import PlainEngine
from inference.engines.protocol import Build, Ended, Prompt, Request
from inference.engines.weights import load_weights, model_class

# The rest of a device is for the KV cache and working memory.
_WEIGHT_SHARE = 0.85


def _blocks(module: Any, whole: Sequence[str], name: str = "") -> Iterator[tuple[str, Any]]:
    if type(module).__name__ in whole or not list(module.children()) or list(module.parameters(recurse=False)):
        yield name, module
    else:
        for child, inner in module.named_children():
            yield from _blocks(inner, whole, f"{name}.{child}".lstrip("."))


def spread(model: Any, dtype: torch.dtype, rooms: Sequence[int]) -> dict[str, int]:
    """Place a model's blocks: for each, an index into `rooms`, or one past the end.

    The last room is only for what spills.
    """
    blocks = list(_blocks(model, list(model._no_split_modules or ())))
    layers = [name for name, block in blocks if type(block).__name__ in (model._no_split_modules or ())]
    free, stages, stage = list(rooms), len(rooms) - 1, 0
    sizes = {
        name: sum(parameter.numel() for parameter in block.parameters()) * dtype.itemsize for name, block in blocks
    }
    owners: dict[int, int] = {}
    placed: dict[str, int] = {}
    for index, (name, block) in enumerate(blocks):
        # A tied output layer stays with the embedding.
        if tied := [owners[id(parameter)] for parameter in block.parameters() if id(parameter) in owners]:
            placed[name] = tied[0]
            continue
        # Equal numbers of layers keep the stages equally busy, but filling one beats spilling.
        later = sum(sizes[layer] for layer in layers if layer not in placed) + (
            sizes[blocks[0][0]] if index == 0 else 0
        )
        is_due = name in layers and layers.index(name) * stages >= (stage + 1) * len(layers)
        if is_due and later + max(sizes.values()) * (stages - stage - 2) <= sum(free[stage + 1 : stages]):
            stage += 1
        while stage < len(free) and sizes[name] > free[stage]:
            stage += 1
        if stage < len(free):
            free[stage] -= sizes[name]
        placed[name] = stage
        owners |= dict.fromkeys(map(id, block.parameters()), stage)
    return placed


class Turns:
    """Locks that keep one batch in each stage at a time.

    Without this they fall into step, and wait for the same device.
    """

    def __init__(self, model: Any, firsts: Sequence[Any]) -> None:
        self._held = threading.local()
        for layer in firsts:
            layer.register_forward_pre_hook(partial(self._enter, threading.Lock()))
        model.register_forward_hook(self._leave, always_call=True)

    def _enter(self, lock: threading.Lock, *_: object) -> None:
        self._leave()
        lock.acquire()
        self._held.lock = lock

    def _leave(self, *_: object) -> None:
        if lock := vars(self._held).pop("lock", None):
            lock.release()


class _Stream(DecoderEngine):
    """One of the batches in flight. On the devices' shared streams, each copy between them would stall the others."""

    streams: Sequence[torch.cuda.Stream] = ()

    def step(self, requests: Sequence[Request]) -> Ended:
        with contextlib.ExitStack() as current:
            for stream in self.streams:
                current.enter_context(torch.cuda.stream(stream))
            return super().step(requests)


def load_stages(
    checkpoint: Checkpoint,
    codec: Codec,
    build: Build,
    found: Sequence[Device],
    settings: Settings,
    probes: Sequence[Prompt],
) -> Loaded:
    dtype, on_cpu = devices.DTYPES.get(build.precision, torch.bfloat16), found[0].kind == "cpu"
    with init_empty_weights():
        empty = model_class(checkpoint).from_config(AutoConfig.from_pretrained(checkpoint.folder))
    empty.tie_weights()
    host = 0 if on_cpu else devices.free_bytes(torch.device("cpu"))
    placed = spread(empty, dtype, [int(room * _WEIGHT_SHARE) for room in (*(device.free for device in found), host)])
    places = [*(device.name for device in found), "cpu", "disk"]
    if len(places) - 1 in placed.values():
        make_private_folder(settings.data_folder / "offload")
    model = load_weights(
        checkpoint,
        devices.DTYPES.get(build.precision, "auto"),
        None,
        device_map={name: places[stage] for name, stage in placed.items()},
        offload_folder=settings.data_folder / "offload" / checkpoint.revision,
    )
    held: Counter[int] = Counter()
    for name, parameter in empty.named_parameters():
        held[placed[next(block for block in placed if name.startswith(f"{block}.") or not block)]] += parameter.numel()
    spilled = sum(count for stage, count in held.items() if stage >= len(found)) / held.total()
    warnings = [_spill_warning(spilled, to_disk=len(found) + 1 in held)] if spilled else []
    share, first = max(held[stage] for stage in range(len(found))) / held.total(), torch.device(found[0].name)
    if build.engine == "plain":
        return Loaded([PlainEngine(model, codec, build.precision, first)], share, warnings)

    # A spilled layer is brought to the first device when its turn comes.
    stages = [placed[f"model.layers.{index}"] for index in range(model.config.num_hidden_layers)]
    stages = [stage if stage < len(found) else 0 for stage in stages]
    layout = Layout(first, [torch.device(found[stage].name) for stage in stages])
    check = Check(model, codec, probes, build.precision, first)
    # Two batches would each move a spilled layer away from under the other.
    batches = 1 if spilled else len(set(stages))
    slots = min(
        cache_bytes(torch.device(found[stage].name), settings, held[stage] * dtype.itemsize) * len(stages) // count
        for stage, count in Counter(stages).items()
    ) // (layout.slot_bytes(model, dtype) * batches)
    runners = [
        ModuleRunner(model, layout.new_cache(model, dtype, slots), layout, reader_for(build)) for _ in range(batches)
    ]
    check.require(runners[0])
    engines = [_Stream(runner, codec, build.precision) for runner in runners]
    for engine in engines:
        engine.name = build.engine
        engine.streams = [torch.cuda.Stream(device.name) for device in found if device.kind == "cuda"]
    if batches > 1:
        Turns(model, [model.model.layers[stages.index(stage)] for stage in sorted(set(stages))])
    return Loaded(engines, share, warnings)


def _spill_warning(share: float, *, to_disk: bool) -> Message:
    return Message(
        f"{share:.0%} of the model does not fit the devices and is read from {'disk' if to_disk else 'host memory'} "
        "for every token, which is very slow. Use more devices or a smaller model.",
        f"模型有 {share:.0%} 放不进设备，每生成一个词元都要从{'磁盘' if to_disk else '内存'}读取，速度很慢。"
        "请增加设备或改用较小的模型。",
    )
