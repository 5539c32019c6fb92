"""Continuous batching: in each step new requests read their prompts while running ones write a token."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import torch

from inference.engines.codec import Codec
from inference.engines.decoder.attention import Chunk
from inference.engines.decoder.prefixes import Prefix, Prefixes
from inference.engines.decoder.runner import Runner
from inference.engines.decoder.scoring import best_candidates, best_tokens
from inference.engines.decoder.search import Beam, Search
from inference.engines.devices import naming_out_of_memory
from inference.engines.protocol import Decoding, Ended, Output, Prompt, Request, RequestError, reserve_output


@dataclass(slots=True)
class _Running:
    search: Search
    prefix: Prefix | None
    # The slots of all its beams, dead ones included.
    slots: list[int] = field(default_factory=list)


def overflow() -> RequestError:
    return RequestError(
        "Half precision overflowed on this text; try --precision full.",
        "半精度计算在这段文字上溢出，请尝试 --precision full。",
    )


class DecoderEngine:
    name, lanes = "decoder", 1

    def __init__(self, runner: Runner, codec: Codec, precision: str) -> None:
        self.codec = codec
        self.precision = precision
        self.device = str(runner.device)
        self.reserved_tokens = codec.reserved_tokens
        allowance = min(runner.cache.size // 8, 4096)
        self.capacity = runner.cache.free - allowance
        self.max_rows, self.step_tokens = (192, 1024) if runner.device.type == "cpu" else (512, 8192)
        self._runner = runner
        self._prefixes = Prefixes(runner.cache, allowance)
        self._running: dict[Request, _Running] = {}

    def prepare(self, prompt: Prompt, decoding: Decoding) -> Request:
        return reserve_output(self.codec.encode(prompt, decoding), self.capacity)

    def add(self, request: Request) -> None:
        prefix = self._prefixes.acquire(tuple(request.tokens[: request.shared])) if request.shared else None
        search = Search(request, self.codec.stop_ids)
        if prefix:
            search.beams[0].slots += prefix.slots
        self._running[request] = _Running(search, prefix)

    def cancel(self, request: Request) -> None:
        if running := self._running.pop(request, None):
            self._runner.cache.give_back(running.slots)
            if running.prefix:
                self._prefixes.release(running.prefix)

    def step(self, requests: Sequence[Request]) -> Ended:
        batch = sorted((self._running[request] for request in requests), key=lambda r: r.search.request.decoding.beams)
        with naming_out_of_memory():
            outcomes = self._advance([running.search for running in batch], self._forward(batch))
        for request in outcomes:
            self.cancel(request)
        return list(outcomes.items())

    def _forward(self, batch: Sequence[_Running]) -> torch.Tensor:
        chunks = [self._next_chunk(running, beam) for running in batch for beam in running.search.beams]
        new = {running.prefix for running in batch if running.prefix and not running.prefix.computed}
        logits = self._runner.run(chunks, [Chunk(list(prefix.tokens), prefix.slots) for prefix in new])
        for prefix in new:
            prefix.computed = True
        return logits

    def _next_chunk(self, running: _Running, beam: Beam) -> Chunk:
        tokens = beam.tokens[len(beam.slots) :]
        slots = self._runner.cache.take(len(tokens))
        running.slots += slots
        beam.slots += slots
        return Chunk(tokens, beam.slots)

    def _advance(self, searches: Sequence[Search], logits: torch.Tensor) -> dict[Request, Output | RequestError]:
        """`searches` has the greedy ones first, and `logits` a row for each of their beams."""
        rows = [(search, beam) for search in searches for beam in search.beams]
        overflowed = self._overflowed(logits, [search for search, _ in rows])
        greedy = sum(search.request.decoding.beams == 1 for search in searches)
        stop_ids = self.codec.stop_ids
        tokens = iter(best_tokens(logits[:greedy], rows[:greedy], stop_ids) if greedy else ())
        candidates = iter(best_candidates(logits[greedy:], rows[greedy:], stop_ids) if rows[greedy:] else ())
        outcomes: dict[Request, Output | RequestError] = {}
        for search in searches:
            if search.request.decoding.beams == 1:
                output = search.advance_greedily(next(tokens))
            else:
                output = search.advance_beams([next(candidates) for _ in search.beams])
            if search in overflowed:
                outcomes[search.request] = overflow()
            elif output is not None:
                outcomes[search.request] = self.codec.decode(output)
        return outcomes

    def _overflowed(self, logits: torch.Tensor, owners: Sequence[Search]) -> set[Search]:
        if self.precision != "fp16":
            return set()
        return {owner for owner, finite in zip(owners, logits.sum(-1).isfinite().tolist(), strict=True) if not finite}
