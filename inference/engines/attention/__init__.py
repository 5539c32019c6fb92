"""Approximate ways to attend to a long background. Each is off unless it is asked for by name."""

from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple

from inference.core.errors import InputError
from inference.core.message import Message
from inference.core.settings import Settings

if TYPE_CHECKING:
    from inference.engines.attention.method import Method
    from inference.engines.decoder.blocks import Blocks
    from inference.engines.decoder.runner import Runner

# The module and class of each, its ratio, and the steps for which one choice is used.
_METHODS = {
    "dense": ("method", "Method", 1.0, 1),
    "esa": ("esa", "BlockMeans", 0.3, 5),
    "gsa": ("gsa", "Prefetching", 0.3, 8),
    "hash": ("hashing", "HashCodes", 0.3, 1),
    "blend": ("blend", "Blend", 0.1, 1),
}


class Tuning(NamedTuple):
    """All that shapes a method's output."""

    name: str
    ratio: float
    stride: int
    block: int
    local: int
    min_blocks: int
    min_tokens: int

    @classmethod
    def of(cls, settings: Settings) -> "Tuning":
        name = settings.attention if settings.approximate else "dense"
        if name not in _METHODS:
            raise InputError(f"attention must be one of {', '.join(_METHODS)}, not '{name}'.")
        ratio, stride = settings.attention_ratio or _METHODS[name][2], settings.attention_stride or _METHODS[name][3]
        sizes = settings.attention_block, settings.attention_local, settings.attention_min_blocks
        return cls(name, ratio, stride, *sizes, settings.attention_min_tokens)

    @property
    def key(self) -> str:
        """For the keys of caches."""
        return "" if self.name == "dense" else repr(tuple(self))


def unused_method(settings: Settings) -> list[str]:
    """The warning for an engine that has no such methods."""
    name = Tuning.of(settings).name
    warning = Message(
        f"--attention {name} does not act: it needs Duiyi's own decoder engine, with the whole model on one device.",
        f"--attention {name} 未生效：它需要对译自己的解码器引擎，且整个模型在同一个设备上。",
    )
    return [] if name == "dense" else [warning]


def make_method(settings: Settings, runner: "Runner", blocks: "Blocks") -> "Method":
    tuning = Tuning.of(settings)
    module, name = _METHODS[tuning.name][:2]
    method: Method = getattr(import_module(f"{__name__}.{module}"), name)(tuning, runner, blocks)
    method.is_profiled = settings.attention_profile
    return method
