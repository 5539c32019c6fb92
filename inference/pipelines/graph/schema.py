"""The JSON Schema of a graph file, for editors and other programs."""

from collections.abc import Iterable
from typing import Any

from inference.pipelines.graph.options import BATCH_PATTERN, COMMON, DEVICE_PATTERN, ID_PATTERN, Option, options_of
from inference.pipelines.graph.reading import MAX_EDGES, MAX_NODES, MAX_TIMES, VERSION
from inference.pipelines.node import Node

# Other readers of YAML take `no` and `007` for what they look like.
_TEXT = {"type": ["string", "number", "boolean"]}
_TYPES: dict[str, dict[str, Any]] = {
    "text": _TEXT,
    "path": {"type": "string"},
    "texts": {"anyOf": [_TEXT, {"type": "array", "items": _TEXT}]},
    "integer": {"type": "integer"},
    "number": {"type": "number"},
    "switch": {"type": "boolean"},
}
_ID = {**_TEXT, "pattern": f"^{ID_PATTERN}$"}
_PATTERNS = {"batch": BATCH_PATTERN, "device": DEVICE_PATTERN}


def _option(spec: Option) -> dict[str, Any]:
    schema = dict(_TYPES[spec.kind])
    if spec.choices:
        one = {"enum": list(spec.choices)}
        schema = one if spec.kind == "text" else {"anyOf": [one, {"type": "array", "items": one}]}
    if spec.name in _PATTERNS:
        schema["pattern"] = f"^({_PATTERNS[spec.name]})$"
    if isinstance(spec.default, str | float | int) and spec.default != "":
        schema["default"] = spec.default
    return schema | {"description": str(spec.help)}


def _of_type(node: type[Node]) -> dict[str, Any]:
    specs = options_of(node).values()
    rules = {
        "description": str(node.summary),
        "properties": {spec.name: _option(spec) for spec in specs},
        "required": [spec.name for spec in specs if spec.is_required],
    }
    return {"if": {"properties": {"type": {"const": node.type}}}, "then": rules}


def graph_schema(nodes: Iterable[type[Node]]) -> dict[str, Any]:
    nodes = list(nodes)
    common = {"id": _ID, "type": {"enum": [node.type for node in nodes]}}
    node = {
        "type": "object",
        "required": ["id", "type"],
        "properties": common | {name: _option(spec) for name, spec in COMMON.items()},
        "allOf": list(map(_of_type, nodes)),
        "unevaluatedProperties": False,
    }
    edge = {
        "type": "object",
        "required": ["from", "to"],
        "properties": {
            "from": _ID,
            "to": _ID,
            "when": {**_TEXT, "description": "The branch that takes it: from a route, yes or no."},
            "times": {
                "type": "integer",
                "minimum": 1,
                "maximum": MAX_TIMES,
                "description": "For an edge that leads back: how often a row may take it.",
            },
        },
        "additionalProperties": False,
    }
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "A Duiyi pipeline",
        "type": "object",
        "required": ["version", "nodes"],
        "properties": {
            "$schema": {"type": "string"},
            "version": {"const": VERSION},
            "name": _TEXT,
            "description": _TEXT,
            "nodes": {"type": "array", "minItems": 1, "maxItems": MAX_NODES, "items": node},
            "edges": {
                "type": "array",
                "maxItems": MAX_EDGES,
                "items": edge,
                "description": "If this is left out, the nodes follow one another.",
            },
            "result": {**_TEXT, "description": "For a document: the column that takes the place of its text."},
        },
        "additionalProperties": False,
    }
