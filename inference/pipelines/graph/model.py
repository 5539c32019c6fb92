"""A graph that has been read, and what follows from its edges."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from graphlib import TopologicalSorter
from typing import Any, NamedTuple

from inference.pipelines.graph.catalogue import Kind
from inference.pipelines.node import Node


@dataclass(frozen=True, eq=False)
class Step:
    id: str
    kind: Kind
    # By field, as the node's class takes them.
    options: Mapping[str, Any]
    # Made from those, and never loaded.
    node: Node
    reads: Sequence[str]
    writes: Sequence[str]
    # Its place in the file's list.
    index: int
    model: str = ""
    endpoint: str = ""
    device: str = ""
    batch: str = ""
    isolate: bool = False
    fallback: str = ""

    @property
    def outline(self) -> object:
        return outline_of(self.node)


def outline_of(node: Node) -> object:
    """What another node must share with it, to take its place."""
    return set(node.writes()), node.branches, node.needs_all_rows


class Edge(NamedTuple):
    source: str
    target: str
    # The branch of the source that takes it.
    when: str = ""
    # For an edge that leads back: how often a row may take it.
    times: int = 0
    line: int = 0


class Loop(NamedTuple):
    back: Edge
    body: frozenset[str]
    exits: Sequence[Edge]


@dataclass(frozen=True)
class Graph:
    name: str
    steps: Mapping[str, Step]
    edges: Sequence[Edge]
    # The column that takes the place of a document's text.
    result: str = ""

    @cached_property
    def main(self) -> list[str]:
        """The nodes that are nobody's fallback, as the file lists them."""
        standing_by = {step.fallback for step in self.steps.values()}
        return [name for name in self.steps if name not in standing_by]

    @cached_property
    def into(self) -> dict[str, list[Edge]]:
        """The edges into each node. Like `out_of`, it leaves out those that lead back."""
        return {name: [edge for edge in self.edges if edge.target == name and not edge.times] for name in self.main}

    @cached_property
    def out_of(self) -> dict[str, list[Edge]]:
        return {name: [edge for edge in self.edges if edge.source == name and not edge.times] for name in self.main}

    @cached_property
    def order(self) -> list[str]:
        """The nodes from first to last. It raises `CycleError` if there is no such order."""
        sources = {name: [edge.source for edge in edges] for name, edges in self.into.items()}
        depth: dict[str, int] = {}
        for name in TopologicalSorter(sources).static_order():
            depth[name] = max((depth[source] + 1 for source in sources[name]), default=0)
        return sorted(self.main, key=depth.__getitem__)

    @cached_property
    def ancestors(self) -> dict[str, set[str]]:
        found: dict[str, set[str]] = {}
        for name in self.order:
            found[name] = {ancestor for edge in self.into[name] for ancestor in (edge.source, *found[edge.source])}
        return found

    @cached_property
    def loops(self) -> list[Loop]:
        loops = []
        for back in (edge for edge in self.edges if edge.times):
            leading = self.ancestors[back.source] | {back.source}
            body = frozenset(name for name in leading if name == back.target or back.target in self.ancestors[name])
            exits = [edge for edge in self.edges if edge.source in body and edge.target not in body and not edge.times]
            loops.append(Loop(back, body, exits))
        return loops

    @cached_property
    def loop_of(self) -> dict[str, Loop]:
        return {name: loop for loop in self.loops for name in loop.body}

    @cached_property
    def before(self) -> dict[str, set[str]]:
        """The nodes that are done with a row when each first gets it. A row leaves a loop only at its end."""
        found: dict[str, set[str]] = {}
        for name in self.order:
            loops = [
                loop
                for ancestor in self.ancestors[name]
                if (loop := self.loop_of.get(ancestor)) and name not in loop.body
            ]
            found[name] = self.ancestors[name].union(*(loop.body for loop in loops))
        return found

    @cached_property
    def phases(self) -> list[list[str]]:
        """The nodes of each pass over the rows. Those that need all rows have passes of their own."""
        level: dict[str, int] = {}
        for name in self.order:
            latest, is_whole = max(map(level.__getitem__, self.ancestors[name]), default=0), self.is_whole(name)
            level[name] = latest + 1 + latest % 2 if is_whole else latest + latest % 2
        return [[name for name in self.order if level[name] == phase] for phase in sorted(set(level.values()))]

    def is_whole(self, name: str) -> bool:
        return self.steps[name].node.needs_all_rows

    def with_fallbacks(self, name: str) -> list[Step]:
        step = self.steps[name]
        return [step, *(self.with_fallbacks(step.fallback) if step.fallback else ())]

    def reads(self, name: str) -> list[str]:
        return list(dict.fromkeys(column for step in self.with_fallbacks(name) for column in step.reads))

    @cached_property
    def written(self) -> list[str]:
        return list(dict.fromkeys(column for name in self.order for column in self.steps[name].writes))

    @property
    def shown(self) -> list[str]:
        """A column whose name starts with _ is only for later nodes."""
        return [column for column in self.written if not column.startswith("_")]
