"""The hooks that the decoder engine calls. This class is dense attention, and the other methods extend it."""

import itertools
import logging
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import torch

from inference.engines.decoder.approximate.tuning import Tuning
from inference.engines.decoder.attention import Shared
from inference.engines.decoder.blocks import Block, Blocks
from inference.engines.decoder.partial import Partial, attend_all
from inference.engines.decoder.runner import Runner
from inference.engines.protocol import REASONS, Request, Trace

_PICTURE_COLUMNS = 128
_numbers = itertools.count(1)


class View(NamedTuple):
    """What is read in place of the whole background: [key heads, tokens, width], and a bias for each score."""

    keys: torch.Tensor
    values: torch.Tensor
    bias: torch.Tensor


@dataclass(eq=False)
class State:
    """One request, as a method sees it."""

    method: "Method"
    request: Request
    blocks: Sequence[Block]
    background: Shared | None
    # The background's tokens, by where their keys and values came from.
    found: Counter[str]
    number: int = field(default_factory=_numbers.__next__)
    # Why the method does not act. See `REASONS`.
    reason: str = ""
    # Whether it chooses what to read while this request is decoded.
    is_sparse: bool = False
    steps: int = 0
    # Blocks chosen and in all; of those chosen, how many had been loaded ahead and how many were wanted.
    counts: Counter[str] = field(default_factory=Counter)
    seconds: dict[str, float] = field(default_factory=dict)
    # The method's own, by layer.
    layers: dict[int, Any] = field(default_factory=dict)
    # For each layer, how much of each block is in its latest choice, from 0 to 1.
    picture: Sequence[torch.Tensor] = ()

    def attend(self, query: torch.Tensor, keys: torch.Tensor, values: torch.Tensor, scale: float) -> Partial:
        method = self.method
        layer = method.layer_of[keys.data_ptr()]
        view = method.attention_begins(self, layer, query * scale)
        with method.timing(self, "attending"):
            part = attend_all(query, view.keys, view.values, scale, view.bias)
        method.attention_finished(self, layer)
        return part


class Method:
    is_profiled = False

    def __init__(self, tuning: Tuning, runner: Runner, blocks: Blocks) -> None:
        self.tuning, self.runner, self.blocks = tuning, runner, blocks
        self.logger = logging.getLogger(f"inference.attention.{tuning.name}")
        self.layer_of = {keys.data_ptr(): layer for layer, keys in enumerate(runner.cache.keys)}
        self._told: set[str] = set()

    def request_begins(self, state: State) -> None:
        """Hook: a request has been admitted. Its blocks have slots, and some may be computed already."""
        if self.tuning.name != "dense" and state.request.background < self.tuning.min_tokens:
            state.reason = "short" if state.request.background else "no_background"

    def plan(self, states: Sequence[State]) -> None:
        """Hook: called before each step, with the requests that are in it. It may fill their blocks."""

    def attention_begins(self, state: State, layer: int, query: torch.Tensor) -> View:
        """Hook: the view that a sparse request has of one layer. `query` is [beams, heads, width], and scaled."""
        raise NotImplementedError

    def attention_finished(self, state: State, layer: int) -> None:
        """The place to start work for a later step."""

    def request_finished(self, state: State) -> None:
        """Hook: a request has ended, or has been cancelled."""

    @contextmanager
    def timing(self, state: State, part: str) -> Iterator[None]:
        """Add the time of the block to a part of the state's seconds.

        On a GPU this is only the time to queue the work, unless it is profiled.
        """
        self._wait()
        started = time.perf_counter()
        yield
        self._wait()
        state.seconds[part] = state.seconds.get(part, 0) + time.perf_counter() - started

    def _wait(self) -> None:
        if self.is_profiled and self.runner.device.type == "cuda":
            torch.cuda.synchronize(self.runner.device)

    def trace(self, state: State) -> Trace:
        """The trace of a request that has finished. It is logged too."""
        counts, level = state.counts, logging.INFO if self.is_profiled else logging.DEBUG
        if state.reason:
            level = level if state.reason in self._told else logging.INFO
            self._told.add(state.reason)
            self.logger.log(level, "%s did not act on a text: %s", self.tuning.name, REASONS[state.reason])
        elif self.logger.isEnabledFor(level):
            times = "".join(f", {seconds * 1000:.1f} ms {part}" for part, seconds in state.seconds.items())
            facts = self.tuning.name, dict(state.found), counts["chosen"], counts["total"], state.steps, times
            self.logger.log(level, "%s: background %s, %d of %d blocks chosen in %d steps%s", *facts)
        figures = (counts[name] for name in ("chosen", "total", "prefetched", "wanted"))
        picture = tuple(map(_drawn, state.picture))
        return Trace(
            self.tuning.name, state.reason, dict(state.found), state.seconds.get("choosing", 0), picture, *figures
        )


def _drawn(shares: torch.Tensor) -> bytes:
    columns = torch.nn.functional.adaptive_avg_pool1d(shares.float()[None], min(len(shares), _PICTURE_COLUMNS))
    return bytes((columns[0] * 255).round().int().tolist())
