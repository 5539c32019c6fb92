"""Whether a graph's nodes fit together: its fallbacks, branches, cycles and loops, and then its columns."""

from collections.abc import Iterator, Sequence
from graphlib import CycleError
from itertools import combinations, pairwise
from typing import Protocol

from inference.core.message import Message
from inference.formats.tables.headers import fold
from inference.pipelines.graph.model import Graph, Step
from inference.pipelines.graph.problems import Problem, suggesting
from inference.pipelines.graph.source import Tree


class Columns(Protocol):
    """The columns of an input."""

    @property
    def names(self) -> Sequence[str]: ...

    def has(self, name: str) -> bool: ...


class NamedColumns:
    """The columns of a table that is not at hand."""

    def __init__(self, names: Sequence[str]) -> None:
        self.names, self._folded = names, set(map(fold, names))

    def has(self, name: str) -> bool:
        return fold(name) in self._folded


def shape_problems(graph: Graph, tree: Tree) -> list[Problem]:
    """What is wrong with a graph's edges. Each check needs the ones before it to have passed."""
    return list(_fallbacks(graph, tree)) or [*_branches(graph), *_cycles(graph)] or list(_loops(graph))


def _fallbacks(graph: Graph, tree: Tree) -> Iterator[Problem]:
    taken: set[str] = set()
    joined = {end for edge in graph.edges for end in edge[:2]}
    for step in (step for step in graph.steps.values() if step.fallback):
        other, name, chain = graph.steps[step.fallback], step.fallback, [step.id]
        while (following := graph.steps[chain[-1]].fallback) and following not in chain:
            chain.append(following)
        if following or name in taken:
            problem = Message(
                f"'{name}' is a fallback already, or falls back in a circle. Add another node for this.",
                f"“{name}”已是备用节点，或备用关系成环。请另加一个节点。",
            )
        elif name in joined:
            problem = Message(
                f"'{name}' is a fallback, so it uses the edges of '{step.id}'. Remove its own.",
                f"“{name}”是备用节点，沿用“{step.id}”的连线，请删去它自己的连线。",
            )
        elif other.outline != step.outline:
            columns = ", ".join(step.writes) or "(none)"
            problem = Message(
                f"'{name}' cannot stand in for '{step.id}'. Choose a like node that writes its columns: {columns}.",
                f"“{name}”不能代替“{step.id}”。请选用同类节点，并写入相同的列：{columns}。",
            )
        else:
            taken.add(name)
            continue
        yield Problem(tree.line("nodes", step.index, "fallback"), problem, step.id)


def _branches(graph: Graph) -> Iterator[Problem]:
    for source, _, when, _, line in graph.edges:
        branches = graph.steps[source].node.branches
        if branches and when not in branches:
            problem = Message(
                f"An edge from '{source}' says which rows take it, under 'when'.",
                f"从“{source}”出发的连线要用“when”说明走哪个分支。",
            )
            yield Problem(line, suggesting(problem, when, branches), source)
        elif when and not branches:
            problem = Message(
                f"'{source}' has no branches. Remove 'when', or put a route node after it.",
                f"“{source}”没有分支。请删去“when”，或在它后面加一个分流节点。",
            )
            yield Problem(line, problem, source)


def _cycles(graph: Graph) -> Iterator[Problem]:
    try:
        graph.order  # noqa: B018 - it raises
    except CycleError as error:
        names = error.args[1]
        links = set(pairwise(names))
        closing = [edge for edge in graph.edges if edge[:2] in links and not edge.times][-1]
        problem = Message(
            f"There is a cycle: {' → '.join(names)}. Remove an edge, or give the one that leads back a bound, "
            "such as 'times: 2'.",
            f"出现了循环：{' → '.join(names)}。请删去一条连线，或给返回的连线设置次数上限，如“times: 2”。",
        )
        yield Problem(closing.line, problem, closing.source)


def _loops(graph: Graph) -> Iterator[Problem]:
    taken: set[str] = set()
    for back, body, _ in graph.loops:
        entered = [name for name in body - {back.target} for edge in graph.into[name] if edge.source not in body]
        if not body:
            problem = Message(
                f"'times' is for an edge that leads back, and '{back.target}' does not come before '{back.source}'. "
                "Remove it.",
                f"“times”只用于返回的连线，而“{back.target}”不在“{back.source}”之前。请删去它。",
            )
        elif shared := sorted(taken & body):
            problem = Message(
                f"'{shared[0]}' is in two loops. Put one loop after the other.",
                f"“{shared[0]}”同时在两个循环中，请让两个循环前后排列。",
            )
        elif entered:
            problem = Message(
                f"An edge enters this loop at '{min(entered)}'. Lead it to '{back.target}', where the loop starts.",
                f"有连线从“{min(entered)}”进入循环，请把它连到循环的起点“{back.target}”。",
            )
        elif whole := sorted(filter(graph.is_whole, body)):
            problem = Message(
                f"'{whole[0]}' needs all rows at once, so move it out of the loop.",
                f"“{whole[0]}”需要整张表，请把它移出循环。",
            )
        else:
            taken |= body
            continue
        yield Problem(back.line, problem, back.source)


def column_problems(graph: Graph, tree: Tree, columns: Columns | None) -> list[Problem]:
    return [*_missing(graph, tree, columns), *_clashes(graph, tree)]


def _missing(graph: Graph, tree: Tree, columns: Columns | None) -> Iterator[Problem]:
    for name in graph.order:
        ready = [
            column for earlier in graph.order if earlier in graph.before[name] for column in graph.steps[earlier].writes
        ]
        for step, column in ((reader, read) for reader in graph.with_fallbacks(name) for read in reader.reads):
            if column in ready or (columns and columns.has(column)):
                continue
            writers = [writer for writer in graph.order if column in graph.steps[writer].writes and writer != name]
            if writers and (columns or not any(name in graph.before[writer] for writer in writers)):
                problem = Message(
                    f"'{column}' is written by '{writers[0]}', which does not come before '{name}'. Add an edge.",
                    f"“{column}”由“{writers[0]}”写入，但它不在“{name}”之前。请添加连线。",
                )
                if columns or column not in graph.reads(writers[0]):
                    yield Problem(_line_naming(tree, step, column), problem, step.id)
            elif columns:
                problem = Message(f"There is no column '{column[:40]}'.", f"没有名为“{column[:40]}”的列。")
                hint = suggesting(problem, column, [*columns.names, *ready])
                yield Problem(_line_naming(tree, step, column), hint, step.id)
    if graph.result and graph.result not in graph.written:
        problem = Message(f"No node writes '{graph.result[:40]}'.", f"没有节点写入“{graph.result[:40]}”。")
        yield Problem(tree.line("result"), suggesting(problem, graph.result, graph.written))


def _line_naming(tree: Tree, step: Step, column: str) -> int:
    entry = tree.data["nodes"][step.index].items()
    keys = [
        key
        for key, value in entry
        if key not in ("id", "type") and column in ([value] if isinstance(value, str) else value)
    ]
    return tree.line("nodes", step.index, *keys[:1])


def _clashes(graph: Graph, tree: Tree) -> Iterator[Problem]:
    """The columns that nodes side by side both use.

    Nodes side by side share a row, so the result would depend on which is quicker.
    """
    conditions: dict[str, set[tuple[str, str]]] = {}
    for name in graph.order:
        ways = []
        for edge in graph.into[name]:
            if (loop := graph.loop_of.get(edge.source)) and name not in loop.body:
                ways.append(conditions[loop.back.target])  # at its bound, a loop takes every way out
            else:
                ways.append(conditions[edge.source] | ({(edge.source, edge.when)} if edge.when else set()))
        conditions[name] = set.intersection(*ways) if ways else set()
    for one, other in combinations(graph.order, 2):
        both = conditions[one] | conditions[other]
        if one in graph.before[other] or other in graph.before[one] or len(dict(both)) < len(both):
            continue
        for writer, user in ((other, one), (one, other)):
            used = {*graph.reads(user), *graph.steps[user].writes}
            if shared := [column for column in graph.steps[writer].writes if column in used]:
                problem = Message(
                    f"'{writer}' writes '{shared[0]}' while '{user}' uses it. Put one after the other, or give "
                    f"'{writer}' another output.",
                    f"“{writer}”写入“{shared[0]}”时，“{user}”也在使用它。请让两者前后相连，或给“{writer}”换一个输出列。",
                )
                yield Problem(tree.line("nodes", graph.steps[writer].index), problem, writer)
                break
