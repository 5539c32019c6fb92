"""The outcome of matching a table of pairs."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from inference.core.message import Message, sentences
from inference.jobs.addresses.outcomes.outcome import DECIDED, Outcome, score_cell
from inference.matching.comparing.scores import DOUBTFUL, verdict_of
from inference.matching.grouping.edges import Edge

_TO_CHECK = Message("To check.", "待检查。")


class Pairs(Outcome):
    columns = ("score", "verdict", "reason")

    def _decide(self, edges: Iterable[Edge]) -> None:
        self._edges = list(edges)
        self.doubtful = [edge for edge in self._edges if self._is_doubtful(edge)]

    def _is_doubtful(self, edge: Edge) -> bool:
        return edge.decision is None and DOUBTFUL <= edge.score < self._matcher.threshold

    def _verdict(self, edge: Edge) -> str:
        if edge.decision is None:
            return verdict_of(edge.score, self._matcher.threshold)
        return "exact" if edge.decision else "different"

    def _matched(self) -> int:
        return sum(self._verdict(edge) == "exact" for edge in self._edges)

    def values(self, say: Callable[[str], str]) -> Iterator[Sequence[str]]:
        for edge, (_, texts) in zip(self._edges, self._rows.reasons(), strict=True):
            opening = _TO_CHECK if self._is_doubtful(edge) else DECIDED[edge.decision]
            reason = Message(*texts)
            yield score_cell(edge.score), self._verdict(edge), say(sentences(opening, reason) if opening else reason)
