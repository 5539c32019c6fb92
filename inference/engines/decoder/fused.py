"""The decoder engine for a GPU. Greedy requests write several tokens for each time that the host waits for it."""

from collections.abc import Sequence
from itertools import chain

import numpy as np
import torch

from inference.core.settings import Settings
from inference.engines.codec import Codec
from inference.engines.decoder.attention import Chunk
from inference.engines.decoder.engine import DecoderEngine, overflow
from inference.engines.decoder.graphs import GraphRunner
from inference.engines.decoder.search import Search
from inference.engines.decoder.spill import Spill
from inference.engines.devices import naming_out_of_memory
from inference.engines.protocol import FUSED, Ended, Request

# Longer bursts waste more on rows that have ended, and keep new work waiting.
_BURST = 8
_OVERFLOWED = -1


class _Chooser:
    """The rules of `scoring`, kept on the device so that choosing a token needs nothing from the host."""

    def __init__(self, searches: Sequence[Search], stop_ids: list[int], vocabulary: int, device: torch.device) -> None:
        decodings = [search.request.decoding for search in searches]
        self._seen = None
        if any(decoding.repetition_penalty != 1 for decoding in decodings):
            self._penalty = torch.tensor([[decoding.repetition_penalty] for decoding in decodings], device=device)
            texts = [search.beams[0].tokens for search in searches]
            places = np.fromiter(chain.from_iterable(texts), np.int64)
            places += (np.arange(len(texts)) * vocabulary).repeat([len(tokens) for tokens in texts])
            self._seen = torch.zeros(len(texts), vocabulary, dtype=torch.bool, device=device)
            self._seen.view(-1).index_fill_(0, torch.from_numpy(places).to(device), True)
        early = [decoding.min_tokens - search.generated for decoding, search in zip(decodings, searches, strict=True)]
        self._early = torch.tensor(early, device=device)[:, None] if max(early) > 0 else None
        self._stop_ids = torch.tensor(stop_ids, device=device)

    def choose(self, logits: torch.Tensor, step: int) -> torch.Tensor:
        if self._early is not None:
            stops = logits.index_select(1, self._stop_ids).masked_fill_(self._early > step, -torch.inf)
            logits.index_copy_(1, self._stop_ids, stops)
        if self._seen is None:
            return logits.argmax(-1)
        penalised = torch.where(logits < 0, logits * self._penalty, logits / self._penalty)
        tokens = torch.where(self._seen, penalised, logits).argmax(-1)
        self._seen.scatter_(1, tokens[:, None], True)
        return tokens


class FusedEngine(DecoderEngine):
    name = FUSED

    def __init__(
        self,
        runner: GraphRunner,
        codec: Codec,
        precision: str,
        settings: Settings | None = None,
        spill: Spill | None = None,
    ) -> None:
        super().__init__(runner, codec, precision, settings, spill)
        self._graphs = runner

    def step(self, requests: Sequence[Request]) -> Ended:
        """New prompts and beams take an ordinary step, and then the greedy requests a burst."""
        greedy = [request for request in requests if request.decoding.beams == 1]
        beams = sum(request.decoding.beams for request in requests) - len(greedy)
        contexts = [Chunk([], self._running[request].search.beams[0].tokens) for request in greedy]
        # Beams stand still during a burst, so there is none while they are the greater part.
        # A graph reads each row's context by itself, and a background is to be read once for all.
        has_background = any(request.background for request in requests)
        if has_background or len(greedy) < beams or not self._graphs.holds(contexts, _BURST + 1):
            return super().step(requests)
        has_new = any(not self._running[request].search.generated for request in greedy)
        ended = super().step(requests) if beams or has_new else []
        if greedy := [request for request in greedy if request in self._running]:
            with naming_out_of_memory():
                ended += self._burst(greedy)
        return ended

    def _burst(self, requests: Sequence[Request]) -> Ended:
        searches = [self._running[request].search for request in requests]
        counts = [min(_BURST, search.request.decoding.max_tokens - search.generated) for search in searches]
        steps, chunks = max(counts), []
        for request, search, count in zip(requests, searches, counts, strict=True):
            self._take_slots(self._running[request], beam := search.beams[0], count)
            chunks.append(Chunk(beam.tokens[-1:], beam.slots + [self._graphs.scratch] * (steps - count)))
        self._graphs.begin(chunks, steps - 1)
        chooser = _Chooser(searches, self.codec.stop_ids, self._graphs.vocabulary, self._graphs.device)
        ended: Ended = []
        for search, tokens in zip(searches, self._write(chooser, steps).tolist(), strict=True):
            for token in tokens:
                output = [] if token == _OVERFLOWED else search.advance_greedily(token)
                if output is not None:
                    ended.append(self._end(search.request, self.codec.decode(output) if output else overflow()))
                    break
        return ended

    def _write(self, chooser: _Chooser, steps: int) -> torch.Tensor:
        """[rows, steps]. Nothing in here waits for the device."""
        written = []
        for step in range(steps):
            logits = self._graphs.replay()
            is_sound = logits.sum(-1).isfinite() if self.precision == "fp16" else None
            tokens = chooser.choose(logits, step)
            self._graphs.follow(tokens)
            written.append(tokens if is_sound is None else tokens.masked_fill(~is_sound, _OVERFLOWED))
        return torch.stack(written, 1)
