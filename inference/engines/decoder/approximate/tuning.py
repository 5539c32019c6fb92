"""Which method of attention the settings ask for, and with what figures. It does not load torch."""

from typing import NamedTuple

from inference.core.errors import InputError
from inference.core.message import Message
from inference.core.settings import Settings

# For each method, the share of blocks that it takes, and the steps for which one choice is used.
_METHODS = {"dense": (1.0, 1), "esa": (0.3, 5), "gsa": (0.3, 8), "hash": (0.3, 1), "blend": (0.1, 1)}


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
        usual_ratio, usual_stride = _METHODS[name]
        ratio, stride = settings.attention_ratio or usual_ratio, settings.attention_stride or usual_stride
        sizes = settings.attention_block, settings.attention_local, settings.attention_min_blocks
        return cls(name, ratio, stride, *sizes, settings.attention_min_tokens)

    @property
    def key(self) -> str:
        """Its part of a cache's keys. Those are stored, so the order is spelled out here."""
        values = self.name, self.ratio, self.stride, self.block, self.local, self.min_blocks, self.min_tokens
        return "" if self.name == "dense" else repr(values)


def unused_method(settings: Settings) -> list[str]:
    """The warning for an engine that has no such methods."""
    name = Tuning.of(settings).name
    warning = Message(
        f"--attention {name} does not act: it needs Duiyi's own decoder engine, with the whole model on one device.",
        f"--attention {name} 未生效：它需要对译自己的解码器引擎，且整个模型在同一个设备上。",
    )
    return [] if name == "dense" else [warning]
