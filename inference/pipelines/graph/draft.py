"""A graph that is being edited. It may have any problem, as long as its file can be parsed."""

from collections.abc import Mapping, Sequence
from itertools import chain, count, pairwise
from typing import Any

from inference.core.errors import InputError
from inference.pipelines.graph.model import Edge
from inference.pipelines.graph.options import check_id
from inference.pipelines.graph.reading import MAX_EDGES, MAX_NODES, VERSION
from inference.pipelines.graph.source import read_tree, write_tree


def _entries(listed: Any, limit: int, *needed: str) -> list[dict[str, Any]]:
    entries = listed[:limit] if isinstance(listed, list) else []
    return [
        entry for entry in entries if isinstance(entry, dict) and all(isinstance(entry.get(key), str) for key in needed)
    ]


class Draft:
    def __init__(self, text: str) -> None:
        self.tree = read_tree(text)
        data = self.tree.data if isinstance(self.tree.data, dict) else {"version": str(VERSION)}
        self.data: dict[str, Any] = {**data, "nodes": data["nodes"] if isinstance(data.get("nodes"), list) else []}
        if not isinstance(data.get("edges"), list):
            standing_by = [entry.get("fallback") for entry in self.nodes.values()]
            chain = pairwise(name for name in self.nodes if name not in standing_by)
            self.data["edges"] = [{"from": one, "to": other} for one, other in chain]

    @property
    def text(self) -> str:
        return write_tree(self.data)

    @property
    def nodes(self) -> dict[str, dict[str, Any]]:
        return {entry["id"]: entry for entry in _entries(self.data["nodes"], MAX_NODES, "id", "type")}

    @property
    def _edges(self) -> list[dict[str, Any]]:
        return _entries(self.data["edges"], MAX_EDGES, "from", "to")

    @property
    def edges(self) -> list[Edge]:
        """The edges between nodes that exist. Each has its place in the list for a line."""
        nodes, found = self.nodes, []
        for at, entry in enumerate(self._edges):
            if entry["from"] in nodes and entry["to"] in nodes:
                times = str(entry.get("times", ""))[:3]
                when = str(entry.get("when", ""))[:40]
                found.append(Edge(entry["from"], entry["to"], when, int(times) if times.isdecimal() else 0, at))
        return found

    @property
    def fallbacks(self) -> dict[str, str]:
        nodes = self.nodes
        named = {name: entry.get("fallback") for name, entry in nodes.items()}
        return {name: other for name, other in named.items() if isinstance(other, str) and other in nodes}

    def ancestors(self, name: str) -> set[str]:
        """A fallback has those of the node that it stands in for."""
        edges, found = self.edges, set[str]()
        waiting = [name, *(owner for owner, other in self.fallbacks.items() if other == name)]
        while waiting:
            target = waiting.pop()
            waiting += (new := {edge.source for edge in edges if edge.target == target and not edge.times} - found)
            found |= new
        return found

    def _entry(self, name: str) -> dict[str, Any]:
        if name not in self.nodes:
            raise InputError("Choose a node first.", "请先选择一个节点。")
        return self.nodes[name]

    def add(self, kind: str, options: Mapping[str, Any]) -> str:
        """Add a node, and return its id."""
        if len(self.data["nodes"]) >= MAX_NODES:
            raise InputError(f"A pipeline may have {MAX_NODES} nodes.", f"一个流程最多 {MAX_NODES} 个节点。")
        names = chain([kind[:36]], (f"{kind[:36]}_{number}" for number in count(2)))
        name = next(name for name in names if name not in self.nodes)
        self.data["nodes"].append({"id": name, "type": kind, **options})
        return name

    def remove(self, name: str) -> None:
        """Remove a node. The nodes around a link in a chain are joined."""
        entry, edges = self._entry(name), self.edges
        into, out_of = ([edge for edge in edges if edge[end] == name and not edge.times] for end in (1, 0))
        self.data["nodes"].remove(entry)
        self.data["edges"] = [edge for edge in self._edges if name not in (edge["from"], edge["to"])]
        for other in self.nodes.values():
            if other.get("fallback") == name:
                del other["fallback"]
        if len(into) == len(out_of) == 1 and name not in (into[0].source, out_of[0].target):
            self.connect(into[0].source, out_of[0].target, into[0].when)

    def rename(self, name: str, new: str) -> None:
        entry = self._entry(name)
        if new != name and check_id(new) in self.nodes:
            raise InputError(f"There is a node '{new}' already.", f"已有名为“{new}”的节点。")
        entry["id"] = new
        for holder in (*self._edges, *self.nodes.values()):
            for key in ("fallback",) if "id" in holder else ("from", "to"):
                if holder.get(key) == name:
                    holder[key] = new

    def set_option(self, name: str, option: str, value: str | Sequence[str]) -> None:
        """Set an option of a node, or with no node of the graph. An empty value is left out."""
        holder = self._entry(name) if name else self.data
        if option in ("id", "type", "version", "nodes", "edges"):
            raise InputError("This cannot be set here.", "这里不能设置这一项。")
        if not value:
            holder.pop(option, None)
            return
        holder[option] = value if isinstance(value, str) else value[0] if len(value) == 1 else list(value)
        if name and option == "fallback":  # it uses this node's edges
            self.data["edges"] = [edge for edge in self._edges if value not in (edge["from"], edge["to"])]

    def connect(self, source: str, target: str, when: str = "", times: str = "") -> None:
        """An edge that leads back gets a bound."""
        self._entry(source), self._entry(target)
        leads_back = source == target or target in self.ancestors(source)
        entry = {"from": source, "to": target, "when": when, "times": times or "2" * leads_back}
        others = [
            edge for edge in self._edges if (edge["from"], edge["to"], edge.get("when", "")) != (source, target, when)
        ]
        self.data["edges"] = [*others, {key: value for key, value in entry.items() if value}]

    def disconnect(self, place: int) -> None:
        self.data["edges"] = [edge for at, edge in enumerate(self._edges) if at != place]
