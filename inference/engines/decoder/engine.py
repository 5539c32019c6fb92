"""Continuous batching: in each step new requests read their prompts while running ones write a token."""

from collections import Counter, deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import groupby
from weakref import WeakValueDictionary

import torch

from inference.core.settings import Settings
from inference.engines.codec import Codec
from inference.engines.decoder.approximate.choosing import make_method
from inference.engines.decoder.approximate.method import State
from inference.engines.decoder.approximate.tuning import Tuning
from inference.engines.decoder.attention import Chunk, Shared
from inference.engines.decoder.blocks import Block, Blocks, digest
from inference.engines.decoder.drafting import draft
from inference.engines.decoder.runner import Runner
from inference.engines.decoder.scoring import best_candidates, best_tokens
from inference.engines.decoder.search import Beam, Search
from inference.engines.decoder.spill import Spill
from inference.engines.devices import naming_out_of_memory
from inference.engines.protocol import Decoding, Ended, Output, Prompt, Request, RequestError, reserve_output

# A shorter context is read with the rest of each sequence.
_LONG = 128


@dataclass(slots=True)
class _Running:
    search: Search
    blocks: list[Block]
    # For a request with a background, or under a method.
    state: State | None
    # The slots of all its beams, dead ones included.
    slots: list[int] = field(default_factory=list)


def overflow() -> RequestError:
    return RequestError(
        "Half precision overflowed on this text; try --precision full.",
        "半精度计算在这段文字上溢出，请尝试 --precision full。",
    )


class DecoderEngine:
    name, lanes = "decoder", 1

    def __init__(
        self,
        runner: Runner,
        codec: Codec,
        precision: str,
        settings: Settings | None = None,
        spill: Spill | None = None,
    ) -> None:
        """With no `settings`, attention is dense."""
        self.codec = codec
        self.precision = precision
        self.device = str(runner.device)
        self.reserved_tokens = codec.reserved_tokens
        self.capacity = runner.cache.free
        self.max_rows, self.step_tokens = (192, 1024) if runner.device.type == "cpu" else (512, 8192)
        self._runner, settings = runner, settings or Settings()
        seed = digest((), f"{codec.revision} {precision} {Tuning.of(settings).key}".encode())
        self.blocks = Blocks(runner.cache, spill or Spill(), seed, are_shared=codec.reuses)
        self.method = make_method(settings, runner, self.blocks)
        self._backgrounds: WeakValueDictionary[Block, Shared] = WeakValueDictionary()
        # So that texts which come one at a time do not make a method's summaries again.
        self._latest_backgrounds: deque[Shared] = deque(maxlen=2)
        self._running: dict[Request, _Running] = {}

    def prepare(self, prompt: Prompt, decoding: Decoding) -> Request:
        return reserve_output(self.codec.encode(prompt, decoding), self.capacity)

    def add(self, request: Request) -> None:
        found, state = Counter[str](), None
        with naming_out_of_memory():
            blocks = self.blocks.acquire(request, found) if request.shared else []
        search = Search(request, self.codec.stop_ids)
        slots = search.beams[0].slots = [slot for block in blocks for slot in block.slots]
        if request.background or self.method.tuning.name != "dense":
            background = None
            if request.background >= _LONG:
                last = next(block for block in blocks if block.end == request.background)
                background = self._backgrounds.get(last) or self._backgrounds.setdefault(
                    last, Shared(slots[: last.end])
                )
                if background not in self._latest_backgrounds:
                    self._latest_backgrounds.append(background)
            state = State(self.method, request, blocks, background, found)
        self._running[request] = _Running(search, blocks, state)
        if state:
            self.method.request_begins(state)

    def cancel(self, request: Request) -> None:
        if running := self._running.pop(request, None):
            if running.state:
                self.method.request_finished(running.state)
            self._runner.cache.give_back(running.slots)
            self.blocks.release(running.blocks)

    def _end(self, request: Request, outcome: Output | RequestError) -> tuple[Request, Output | RequestError]:
        state = self._running[request].state
        self.cancel(request)
        if state and isinstance(outcome, Output):
            outcome = outcome._replace(trace=self.method.trace(state))
        return request, outcome

    def step(self, requests: Sequence[Request]) -> Ended:
        batch = sorted((self._running[request] for request in requests), key=lambda r: r.search.request.decoding.beams)
        with naming_out_of_memory():
            if any(drafts := self._drafts(batch)):
                outcomes = self._verify(batch, drafts)
            else:
                ready, logits = self._forward(batch)
                outcomes = self._advance([running.search for running in ready], logits) if ready else {}
        return [self._end(*ended) for ended in outcomes.items()]

    def _drafts(self, batch: Sequence[_Running]) -> list[list[int]]:
        """Guesses at each one's next tokens, if the step has room for them at little cost."""
        most = self._runner.free_tokens // max(len(batch), 1) - 1
        if most < 1 or any(
            one.state or not one.search.generated or one.search.request.decoding.beams > 1 for one in batch
        ):
            return []
        return [draft(running.search, most) for running in batch]

    def _verify(self, batch: Sequence[_Running], drafts: Sequence[list[int]]) -> dict[Request, Output | RequestError]:
        """One step that keeps as much of each draft as the model would have written, and a token more."""
        chunks, outcomes = [], dict[Request, Output | RequestError]()
        for running, guesses in zip(batch, drafts, strict=True):
            beam = running.search.beams[0]
            self._take_slots(running, beam, 1 + len(guesses))
            chunks.append(Chunk([beam.tokens[-1], *guesses], beam.slots, scored=1 + len(guesses)))
        logits = self._runner.run(chunks).split([chunk.scored for chunk in chunks])
        for running, guesses, rows in zip(batch, drafts, logits, strict=True):
            search, beam = running.search, running.search.beams[0]
            for guess, row in zip((*guesses, None), rows, strict=True):
                outcomes |= self._advance([search], row[None])
                if search.request in outcomes or beam.tokens[-1] != guess:
                    break
            if unused := len(beam.slots) + 1 - len(beam.tokens):
                self._runner.cache.give_back(beam.slots[-unused:])
                del beam.slots[-unused:], running.slots[-unused:]
        return outcomes

    def _forward(self, batch: Sequence[_Running]) -> tuple[list[_Running], torch.Tensor]:
        """Run one step, and return the requests whose blocks are all there by its end, with their beams' logits."""
        self.method.plan([running.state for running in batch if running.state])
        ready, filling = [], list[Chunk]()
        filled: set[Block] = set()
        for running in batch:
            if running.slots or self._fill(running, filled, filling):
                ready.append(running)
        logits = self._runner.run(
            [self._next_chunk(running, beam) for running in ready for beam in running.search.beams], filling
        )
        for block in filled:
            block.computed = True
        return ready, logits

    def _fill(self, running: _Running, filled: set[Block], chunks: list[Chunk]) -> bool:
        """A long background takes several steps, so that no step is long. Says whether this one completes it."""
        beam = running.search.beams[0]
        for is_there, run in groupby(running.blocks, lambda block: block.computed or block in filled):
            if is_there:
                continue
            blocks, room = list(run), self.step_tokens - sum(len(chunk.tokens) for chunk in chunks)
            start = blocks[0].start
            # An instruction never waits.
            taken = [block for block in blocks if block.start - start < room or not running.search.request.background]
            if taken:
                end, shared = taken[-1].end, Shared(beam.slots[:start]) if start >= _LONG else None
                chunks.append(Chunk(beam.tokens[start:end], beam.slots[:end], shared))
                filled.update(taken)
            if len(taken) < len(blocks):
                return False
        return True

    def _take_slots(self, running: _Running, beam: Beam, count: int) -> None:
        slots = self._runner.cache.take(count)
        running.slots += slots
        beam.slots += slots

    def _next_chunk(self, running: _Running, beam: Beam) -> Chunk:
        tokens, state = beam.tokens[len(beam.slots) :], running.state
        self._take_slots(running, beam, len(tokens))
        if not state:
            return Chunk(tokens, beam.slots)
        return Chunk(
            tokens, beam.slots, state.background, state if state.is_sparse and running.search.generated else None
        )

    def _advance(self, searches: Sequence[Search], logits: torch.Tensor) -> dict[Request, Output | RequestError]:
        """Give each search its next tokens, and return those that have ended.

        `searches` has the greedy ones first, and `logits` a row for each of their beams.
        """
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
