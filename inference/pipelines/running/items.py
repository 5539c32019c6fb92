"""A row on its way through a graph, and the JSON in which it waits between passes."""

import base64
import json
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from inference.core.message import Message, chinese
from inference.pipelines.node import Attachment, RowFlag


@dataclass(slots=True, eq=False)
class Item:
    number: int
    place: str
    values: dict[str, Any]
    # Replaced and never changed, since nodes' threads read it.
    flags: tuple[RowFlag, ...] = ()
    is_dropped: bool = False
    # For each node that waits: how many of its edges are settled, and whether the row took any.
    arrivals: dict[str, tuple[int, bool]] = field(default_factory=dict)

    # The rest lasts for one pass. How many nodes hold it, and each node that it has passed with how that went.
    holders: int = 0
    passed: list[tuple[str, str]] = field(default_factory=list)
    # By a loop's first node: how often it has gone back, and the edges out of the loop that it will take.
    laps: dict[str, tuple[int, frozenset[object]]] | None = None

    def to_json(self) -> str:
        state: dict[str, Any] = {"values": {name: _encoded(value) for name, value in self.values.items()}}
        if self.flags:
            state["flags"] = [(*flag, chinese(flag.reason)) for flag in self.flags]
        if self.is_dropped:
            state["dropped"] = True
        if self.arrivals:
            state["arrivals"] = self.arrivals
        return _JSON.encode(state)

    @classmethod
    def of(cls, number: int, place: str, stored: str) -> "Item":
        state = json.loads(stored)
        values = {name: _decoded(value) if type(value) is dict else value for name, value in state["values"].items()}
        flags = tuple(RowFlag(flag[0], flag[1], flag[2], Message(*flag[3:])) for flag in state.get("flags", ()))
        return cls(number, place, values, flags, "dropped" in state, state.get("arrivals", {}))


_JSON = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"))


def _encoded(value: Any) -> Any:
    if type(value) is str:
        return value
    if isinstance(value, Message):
        return {"en": value, "zh": value.zh}
    if isinstance(value, Attachment):
        return {"name": value.name, "data": base64.b64encode(value.data).decode()}
    if isinstance(value, np.ndarray):
        return {"type": value.dtype.str, "shape": value.shape, "data": base64.b64encode(value.tobytes()).decode()}
    return value


def _decoded(stored: dict[str, Any]) -> Any:
    if "en" in stored:
        return Message(stored["en"], stored["zh"])
    data = base64.b64decode(stored["data"])
    if "name" in stored:
        return Attachment(stored["name"], data)
    return np.frombuffer(bytearray(data), stored["type"]).reshape(stored["shape"])
