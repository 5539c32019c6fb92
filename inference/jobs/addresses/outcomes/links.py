"""The outcome of linking a table to a reference."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence

from inference.core.message import Message, sentences
from inference.formats.tables.table import Figure
from inference.jobs.addresses.outcomes.outcome import DECIDED, Outcome, score_cell
from inference.matching.comparing.scores import verdict_of
from inference.matching.grouping.edges import Edge
from inference.matching.grouping.linking import Link, Linker
from inference.matching.parsing.parse import FAULTS

_NO_LINK = Message("No row of the reference has this address.", "参照表中没有这个地址。")


class Links(Outcome):
    """The cells that the reference brings along come after these columns."""

    columns = ("reference_row", "score", "verdict", "reason")

    def _decide(self, edges: Iterable[Edge]) -> None:
        candidates = defaultdict(list)
        for edge in edges:
            candidates[edge.a].append(edge)
        linker = Linker(self._matcher, self._address, lambda number: self._rows.address(number).cells)
        self._links: dict[int, Link] = {}
        overruled: list[Edge] = []
        for address, scored in candidates.items():
            found = sorted(scored, key=lambda edge: -edge.score)
            if len(accepted := [edge for edge in found if edge.decision]) > 1:
                overruled += accepted
                found = [edge._replace(decision=None) if edge.decision else edge for edge in found]
            self._links[address] = linker.link(found)
        self.overruled = overruled
        self.doubtful = [edge for link in self._links.values() for edge in link.doubtful]
        self.choices = [link.doubtful for link in self._links.values() if len(link.doubtful) > 1]

    def _matched(self) -> int:
        return sum(self._links[address].is_linked for address in self._row_addresses if address in self._links)

    def values(self, say: Callable[[str], str]) -> Iterator[Sequence[str]]:
        first = self._rows.state()["first_reference"]
        references = [address._replace(text="") for address in self._rows.addresses(first)]
        blanks = [""] * len(references[0].cells)
        reasons = self._reasons((link.best for link in self._links.values() if link.best), say)
        for address in self._row_addresses:
            best, is_linked, doubtful = self._links.get(address, Link(None))
            if not best:
                yield "", score_cell(0), "different", say(_NO_LINK if address >= 0 else FAULTS[address]), *blanks
            elif is_linked:
                reference = references[best.b - first]
                row = Figure(reference.place) if reference.place.isdecimal() else reference.place
                verdict = "exact" if best.decision else verdict_of(best.score, self._matcher.threshold)
                reason = sentences(DECIDED[best.decision], reasons[best.a, best.b])
                yield row, score_cell(best.score), verdict, say(reason), *reference.cells
            else:
                rows = [references[edge.b - first].place for edge in doubtful or [best]]
                opening = (
                    Message(
                        f"To check: it may be row {' or '.join(rows)}.", f"待检查：可能是第 {' 或 '.join(rows)} 行。"
                    )
                    if doubtful
                    else Message(f"Not linked. The nearest is row {rows[0]}.", f"未关联，最接近的是第 {rows[0]} 行。")
                )
                yield "", score_cell(best.score), "partial", say(sentences(opening, reasons[best.a, best.b])), *blanks
