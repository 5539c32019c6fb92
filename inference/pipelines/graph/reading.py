"""From the text of a graph file to a graph, with every problem that can be found before a row is read."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from itertools import pairwise
from typing import Any

from inference.core.errors import DuiyiError, InputError
from inference.core.message import Message, sentences
from inference.pipelines.graph.catalogue import Catalogue, describe
from inference.pipelines.graph.checks import Columns, column_problems, shape_problems
from inference.pipelines.graph.model import Edge, Graph, Step
from inference.pipelines.graph.options import COMMON, SWITCHES, Option, check_id, options_of
from inference.pipelines.graph.permits import MAX_ISOLATED, Permits
from inference.pipelines.graph.problems import GraphError, Problem, suggesting
from inference.pipelines.graph.source import Tree, Where, read_tree

VERSION = 1
MAX_NODES, MAX_EDGES, MAX_TIMES, MAX_COLUMNS = 64, 256, 20, 256
_TOP = ("$schema", "version", "name", "description", "nodes", "edges", "result")
_EDGE = {name: Option(name) for name in ("from", "to", "when")} | {"times": Option("times", "integer")}
_MAX_NAME = 100


def read_graph(text: str, catalogue: Catalogue, permits: Permits, columns: Columns | None = None) -> Graph:
    """The graph in a file's text.

    Without the `columns` of an input, any column is taken to be there. Raises `GraphError`.
    """
    tree = read_tree(text)
    graph = _Reader(tree, catalogue, permits).graph()
    if problems := shape_problems(graph, tree) or column_problems(graph, tree, columns):
        raise GraphError(problems)
    return graph


def sound_steps(tree: Tree, catalogue: Catalogue, permits: Permits) -> dict[str, Step]:
    """The nodes that have no problem of their own."""
    reader = _Reader(tree, catalogue, permits)
    with suppress(GraphError):
        reader.graph()
    return reader.steps


class _Reader:
    def __init__(self, tree: Tree, catalogue: Catalogue, permits: Permits) -> None:
        self._tree, self._catalogue, self._permits = tree, catalogue, permits
        self._problems: list[Problem] = []
        # With None for those that have a problem, so that an edge to one is not a second problem.
        self._steps: dict[str, Step | None] = {}

    @contextmanager
    def _at(self, *where: str | int, node: str = "") -> Iterator[None]:
        """Note an error of the block as a problem at a place in the file.

        An error in here is noted, and reading goes on after it. A plug-in's check may raise anything.
        """
        try:
            yield
        except Exception as error:
            cause = error.message if isinstance(error, DuiyiError) else isinstance(error, ValueError) and str(error)
            self._problems.append(Problem(self._tree.line(*where), cause or describe(error), node))

    def _require_sound(self) -> None:
        if self._problems:
            raise GraphError(self._problems)

    @property
    def steps(self) -> dict[str, Step]:
        return {name: step for name, step in self._steps.items() if step}

    def graph(self) -> Graph:
        data, texts = self._tree.data, {}
        with self._at("version"):
            _require_version(data)
        self._require_sound()
        self._refuse_unknown(data, _TOP, ())
        for name in ("name", "description", "result"):
            with self._at(name):
                texts[name] = Option(name).parse(data.get(name, ""))
        for index, entry in enumerate(self._listed("nodes", MAX_NODES)):
            with self._at("nodes", index):
                self._add(entry, index)
        with self._at("nodes"):
            if not data.get("nodes"):
                raise InputError("There are no nodes yet. Add one under 'nodes'.", "还没有节点，请添加一个。")
        edges = []
        for index, entry in enumerate(self._listed("edges", MAX_EDGES)):
            with self._at("edges", index):
                edges.append(self._edge(entry, index))
        steps = self.steps
        self._check_together(steps)
        self._require_sound()
        if "edges" not in data:
            chain = pairwise(Graph("", steps, ()).main)
            edges = [Edge(*two, line=self._tree.line("nodes", steps[two[1]].index)) for two in chain]
        return Graph(
            texts["name"][:_MAX_NAME], steps, list({edge[:4]: edge for edge in edges}.values()), texts["result"]
        )

    def _listed(self, name: str, limit: int) -> list[Any]:
        with self._at(name):
            if isinstance(entries := self._tree.data.get(name, []), list) and len(entries) <= limit:
                return entries
            raise InputError(
                f"'{name}' is a list of up to {limit} entries, each starting with a dash.",
                f"“{name}”应是不超过 {limit} 项的列表，每项以短横线开头。",
            )
        return []

    def _refuse_unknown(self, entry: Mapping[str, Any], known: tuple[str, ...], where: Where, node: str = "") -> None:
        for name in [name for name in entry if name not in known][:_MAX_NAME]:
            with self._at(*where, name, node=node):
                problem = Message(f"There is no option '{name[:40]}' here.", f"这里没有“{name[:40]}”这个选项。")
                raise InputError(suggesting(problem, name, known))

    def _add(self, entry: Any, index: int) -> None:
        if not isinstance(entry, dict) or not all(isinstance(entry.get(name), str) for name in ("id", "type")):
            raise InputError(
                "A node needs an id and a type, as in {id: tidy, type: clean}.",
                "节点需要 id 和 type，如 {id: tidy, type: clean}。",
            )
        if (name := check_id(entry["id"])) in self._steps:
            raise InputError(f"Two nodes are called '{name}'. Rename one.", f"有两个节点都叫“{name}”，请改名。")
        self._steps[name] = None
        with self._at("nodes", index, "type", node=name):
            self._steps[name] = self._step(name, entry, index)

    def _step(self, name: str, entry: Mapping[str, Any], index: int) -> Step | None:
        kinds, wanted, where, count = self._catalogue.kinds(), entry["type"], ("nodes", index), len(self._problems)
        if wanted not in kinds:
            problem = Message(f"There is no type of node '{wanted[:40]}'.", f"没有“{wanted[:40]}”这种节点。")
            raise InputError(sentences(suggesting(problem, wanted, kinds), *self._catalogue.faults()))
        node_class = kinds[wanted].node_class
        specs = options_of(node_class)
        self._refuse_unknown(entry, ("id", "type", *(spec.name for spec in specs.values()), *COMMON), where, name)
        is_misspelt = len(self._problems) > count
        values: dict[str, Any] = {}
        for field, spec in {**specs, **COMMON}.items():
            with self._at(*where, spec.name, node=name):
                if (value := self._value(spec, entry.get(spec.name, ""))) is not None:
                    values[field] = value
                elif spec.is_required and not is_misspelt:
                    missing = Message(f"'{name}' needs the option '{spec.name}'.", f"“{name}”缺少选项“{spec.name}”。")
                    raise InputError(sentences(missing, spec.help))
        if len(self._problems) > count:
            return None
        common = {field: values.pop(field) for field in COMMON if field in values}
        node = node_class(**values)
        reads, writes = list(dict.fromkeys(node.reads())), list(dict.fromkeys(node.writes()))
        if not all(column.isprintable() and 0 < len(column.strip()) <= _MAX_NAME for column in writes):
            raise InputError(
                f"A column's name is one line of up to {_MAX_NAME} characters.",
                f"列名应为不超过 {_MAX_NAME} 字的一行。",
            )
        return Step(name, kinds[wanted], values, node, reads, writes, index, **common)

    def _value(self, spec: Option, given: Any) -> Any:
        if given == "" or (value := spec.parse(given)) == []:
            return None
        if spec.kind == "path":
            return self._permits.path(value)
        permit = {"model": self._permits.model, "endpoint": self._permits.endpoint}.get(spec.name)
        if permit:
            permit(value)
        return value

    def _require_node(self, name: str) -> None:
        if name not in self._steps:
            problem = Message(f"There is no node '{name[:40]}'.", f"没有名为“{name[:40]}”的节点。")
            raise InputError(suggesting(problem, name, self._steps))

    def _edge(self, entry: Any, index: int) -> Edge:
        if isinstance(entry, dict):
            self._refuse_unknown(entry, tuple(_EDGE), ("edges", index))
        if not isinstance(entry, dict) or not {"from", "to"} <= entry.keys():
            raise InputError("An edge is written {from: ID, to: ID}.", "连线应写成 {from: 节点, to: 节点}。")
        values = {name: spec.parse(entry[name]) for name, spec in _EDGE.items() if name in entry}
        for end in ("from", "to"):
            with self._at("edges", index, end):
                self._require_node(values[end])
        if not 0 < values.get("times", 1) <= MAX_TIMES:
            raise InputError(f"'times' is from 1 to {MAX_TIMES}.", f"“times”应在 1 到 {MAX_TIMES} 之间。")
        when, source = values.get("when", ""), self._steps.get(values["from"])
        if source and when not in source.node.branches and when.lower() in SWITCHES:
            when = "yes" if SWITCHES[when.lower()] else "no"
        return Edge(values["from"], values["to"], when, values.get("times", 0), self._tree.line("edges", index))

    def _check_together(self, steps: Mapping[str, Step]) -> None:
        isolated, columns = 0, set()
        for name, step in steps.items():
            isolated += step.isolate
            columns |= {*step.reads, *step.writes}
            with self._at("nodes", step.index, "fallback", node=name):
                self._require_node(step.fallback or name)
            with self._at("nodes", step.index, "isolate", node=name):
                if step.isolate and isolated > MAX_ISOLATED and not self._permits.folder:
                    raise InputError(
                        f"An uploaded pipeline may isolate {MAX_ISOLATED} nodes.",
                        f"上传的流程最多只能隔离 {MAX_ISOLATED} 个节点。",
                    )
        with self._at("nodes"):
            if len(columns) > MAX_COLUMNS:
                raise InputError(f"A pipeline may use {MAX_COLUMNS} columns.", f"流程最多使用 {MAX_COLUMNS} 列。")


def _require_version(data: Any) -> None:
    version = data.get("version") if isinstance(data, dict) else None
    if isinstance(version, str) and version.isascii() and version.isdecimal() and float(version) > VERSION:
        raise InputError(
            f"This pipeline is of version {version[:9]}, for a newer Duiyi. Upgrade Duiyi to run it.",
            f"这个流程的版本是 {version[:9]}，请先升级对译。",
        )
    if version != str(VERSION):
        raise InputError(
            f"A pipeline starts with the line 'version: {VERSION}', and then lists its 'nodes'.",
            f"流程文件应以“version: {VERSION}”开头，然后列出“nodes”。",
        )
