"""Where a row goes next. Each edge is settled for each row, as taken or not, so a join knows when to stop waiting."""

from collections.abc import Callable, Sequence

from inference.core.message import Message
from inference.pipelines.graph.model import Graph, Loop
from inference.pipelines.node import RowFlag
from inference.pipelines.running.items import Item

_NO_LAPS: tuple[int, frozenset[object]] = 0, frozenset()


class Flow:
    def __init__(self, graph: Graph, phase: Sequence[str], hand_to: Callable[[str, Item], None]) -> None:
        self._graph, self._hand_to = graph, hand_to
        # How many edges each node of this pass waits for.
        self._waits = {name: len(graph.into[name]) for name in phase}

    def start(self, item: Item) -> None:
        """A node with no edge into it gets every row."""
        arrivals = item.arrivals
        ready = [name for name, count in self._waits.items() if arrivals.get(name, _NO_LAPS)[0] == count]
        for name, is_taken in [(name, arrivals.pop(name, (0, True))[1]) for name in ready]:
            self._enter(name, item, is_taken)

    def _enter(self, name: str, item: Item, is_taken: bool) -> None:
        if is_taken and not item.is_dropped:
            self._hand_to(name, item)
        else:
            self.leave(name, item, None)

    def _arrive(self, name: str, item: Item, is_taken: bool) -> None:
        count, was_taken = item.arrivals.pop(name, (0, False))
        if count + 1 == self._waits.get(name):
            self._enter(name, item, is_taken or was_taken)
        else:
            item.arrivals[name] = count + 1, is_taken or was_taken

    def leave(self, name: str, item: Item, branch: str | None) -> None:
        """Send a row on from a node by the edges of a branch, or with None by no edge."""
        edges, loop = self._graph.out_of[name], self._graph.loop_of.get(name)
        if loop:
            # Edges out of a loop are settled once, at its end.
            item.laps = item.laps or {}
            laps, exits = item.laps.get(loop.back.target, _NO_LAPS)
            exits |= {edge for edge in edges if edge.target not in loop.body and edge.when == branch}
            item.laps[loop.back.target] = laps, exits
            if name == loop.back.source:
                return self._end_lap(loop, item, laps, exits, goes_back=loop.back.when == branch)
            edges = [edge for edge in edges if edge.target in loop.body]
        for edge in edges:
            self._arrive(edge.target, item, edge.when == branch)
        return None

    def _end_lap(self, loop: Loop, item: Item, laps: int, exits: frozenset[object], *, goes_back: bool) -> None:
        back = loop.back
        if goes_back and laps < back.times:
            item.laps = (item.laps or {}) | {back.target: (laps + 1, exits)}
            return self._enter(back.target, item, True)
        is_stuck = goes_back and not exits
        has_condition = any(self._graph.steps[name].node.branches for name in loop.body)
        if is_stuck and has_condition and not item.flags:
            reason = Message(
                f"It still had to go back after {laps} returns to '{back.target}'.",
                f"已返回“{back.target}”{laps} 次，仍未满足条件。",
            )
            item.flags = (RowFlag(back.source, "", "loop_limit", reason),)
        for edge in loop.exits:
            self._arrive(edge.target, item, is_stuck or edge in exits)
        return None
