"""Greedy and beam search for one request, with the same rules as transformers' `generate`. No tensors here."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from inference.engines.protocol import Request

# A row's best next tokens, best first, each with the score of the sequence that it would make.
Candidates = Sequence[tuple[float, int]]


@dataclass(slots=True)
class Beam:
    # The prompt and what follows it. Tokens past the last slot are not in the cache yet.
    tokens: list[int]
    slots: list[int]
    score: float = 0.0


class Search:
    def __init__(self, request: Request, stop_ids: Collection[int]) -> None:
        self.request = request
        self.beams = [Beam(list(request.tokens), [])]
        self._stop_ids = stop_ids
        self._finished: list[tuple[float, list[int]]] = []

    @property
    def generated(self) -> int:
        return len(self.beams[0].tokens) - len(self.request.tokens)

    @property
    def candidates_needed(self) -> int:
        """Enough that the beams can be filled even if every stop token ranks first."""
        return max(2, 1 + len(self._stop_ids)) * self.request.decoding.beams

    def advance_greedily(self, token: int) -> list[int] | None:
        """Take a token, and return the output if that ends it."""
        tokens = self.beams[0].tokens
        tokens.append(token)
        ended = token in self._stop_ids or self.generated >= self.request.decoding.max_tokens
        return tokens[len(self.request.tokens) :] if ended else None

    def advance_beams(self, rows: Sequence[Candidates]) -> list[int] | None:
        """Take one row of candidates for each beam, and return the output if the search has ended."""
        width, length = self.request.decoding.beams, self.generated + 1
        at_limit = length >= self.request.decoding.max_tokens
        ranked = [(score, token, beam) for beam, row in zip(self.beams, rows, strict=True) for score, token in row]
        ranked.sort(key=lambda candidate: -candidate[0])
        running: list[Beam] = []
        for rank, (score, token, beam) in enumerate(ranked):
            if len(running) == width:
                break
            if not at_limit and token not in self._stop_ids:
                running.append(Beam([*beam.tokens, token], list(beam.slots), score))
            elif rank < width:
                self._finished.append((score / length, [*beam.tokens[len(self.request.tokens) :], token]))
        self._finished = sorted(self._finished, key=lambda finished: -finished[0])[:width]
        if running and (len(self._finished) < width or running[0].score / length > self._finished[-1][0]):
            self.beams = running
            return None
        return self._finished[0][1]
