"""The options of a node, read from its class, and their values, read from text."""

import re
from collections.abc import Callable, Mapping
from dataclasses import MISSING, fields
from pathlib import Path
from typing import Any, Literal, NamedTuple, get_args, get_origin, get_type_hints

from inference.core.errors import InputError
from inference.core.message import Message
from inference.pipelines.graph.problems import suggesting
from inference.pipelines.node import COLUMN_OPTIONS, Node
from inference.pipelines.numbers import number_in

MAX_BATCH = 4096
ID_PATTERN = r"[^\s<>&\"'/\\]{1,40}"
BATCH_PATTERN = r"([0-9]{1,9})|dynamic *\( *([0-9]{1,9}) *- *([0-9]{1,9}) *\)"
DEVICE_PATTERN = r"cpu|(cuda|mps|xpu|npu)(:[0-9]{1,2})?"
SWITCHES = dict.fromkeys(("true", "yes", "on"), True) | dict.fromkeys(("false", "no", "off"), False)
_KINDS: dict[object, str] = {
    **{str: "text", list[str]: "texts", int: "integer"},
    **{float: "number", bool: "switch", Path: "path"},
}
_WANTED = {
    "text": Message("one text", "一段文字"),
    "path": Message("a path", "一个路径"),
    "texts": Message("a list of texts", "一组文字"),
    "integer": Message("a whole number", "整数"),
    "number": Message("a number", "数字"),
    "switch": Message("true or false", " true 或 false"),
}


class Option(NamedTuple):
    name: str
    kind: str = "text"
    help: str = ""
    # MISSING where it is required.
    default: Any = ""
    choices: tuple[str, ...] = ()
    reads: bool = False
    check: Callable[[str], str] | None = None

    @property
    def is_required(self) -> bool:
        return self.default is MISSING

    def parse(self, given: Any) -> Any:
        if self.kind == "texts":
            listed = given if isinstance(given, list) else [given]
            if all(isinstance(entry, str) for entry in listed):
                return list(dict.fromkeys(self._text(entry) for entry in listed if entry.strip()))
        elif not isinstance(given, str):
            pass
        elif self.kind in ("text", "path"):
            return self._text(given)
        elif self.kind == "switch" and given.lower() in SWITCHES:
            return SWITCHES[given.lower()]
        elif self.kind == "integer" and re.fullmatch(r"[-+]?[0-9]{1,15}", given):
            return int(given)
        elif self.kind == "number" and (number := number_in(given)) is not None:
            return number
        wanted = _WANTED[self.kind]
        raise InputError(f"'{self.name}' must be {wanted}.", f"“{self.name}”必须是{wanted.zh}。")

    def _text(self, given: str) -> str:
        if self.choices and given not in self.choices:
            shown = given[:40]
            problem = Message(f"'{self.name}' cannot be '{shown}'.", f"“{self.name}”不能是“{shown}”。")
            raise InputError(suggesting(problem, given, self.choices))
        return self.check(given) if self.check and given else given


def _matching(pattern: str, english: str, chinese: str) -> Callable[[str], str]:
    def check(text: str) -> str:
        if not (re.fullmatch(pattern, text) and text.isprintable()):
            raise InputError(english, chinese)
        return text

    return check


def batch_of(text: str) -> tuple[int, int]:
    """The fewest and the most rows."""
    found = re.fullmatch(BATCH_PATTERN, text.strip())
    low, high = (int(found[1] or found[2]), int(found[1] or found[3])) if found else (0, 0)
    if not 0 < low <= high <= MAX_BATCH:
        raise InputError(
            f"'batch' is a number of rows from 1 to {MAX_BATCH}, or a range such as dynamic(2-8).",
            f"“batch”应是 1 到 {MAX_BATCH} 的行数，或 dynamic(2-8) 这样的范围。",
        )
    return low, high


check_id = _matching(
    ID_PATTERN, "An id has up to 40 letters, digits and _, and no spaces.", "名称最多 40 个字符，且不能含空格或引号。"
)
_check_device = _matching(
    DEVICE_PATTERN, "'device' is one device, such as cpu or cuda:1.", "“device”应是一个设备，如 cpu 或 cuda:1。"
)
# What every node has, besides its id and type.
COMMON = {
    spec.name: spec
    for spec in (
        Option("model", help=Message("Its model, if not the usual one.", "所用模型；留空则用默认模型。")),
        Option("endpoint", help=Message("A server that runs that model.", "运行该模型的服务地址。")),
        Option("device", help=Message("Such as cpu or cuda:1.", "如 cpu 或 cuda:1。"), check=_check_device),
        Option(
            "batch",
            help=Message("Rows at a time: 16, or dynamic(2-8).", "每批行数：如 16，或 dynamic(2-8)。"),
            check=lambda text: batch_of(text) and text,
        ),
        Option("isolate", "switch", Message("Run it in a process of its own.", "在独立进程中运行。"), False),
        Option("fallback", help=Message("The node that takes the rows it fails on.", "接手失败行的节点。")),
    )
}


def options_of(node: type[Node]) -> Mapping[str, Option]:
    """A node's options, by field. A field `from_` is the option `from`."""
    hints, found = get_type_hints(node), {}
    for spec in fields(node):  # type: ignore[arg-type]
        name, hint, about = spec.name.removesuffix("_"), hints[spec.name], spec.metadata
        if spec.name.startswith("_"):
            continue
        if get_args(hint)[1:] == (type(None),):
            hint = get_args(hint)[0]
        choices = get_args(hint) if get_origin(hint) is Literal else ()
        if not (kind := "text" if choices else _KINDS.get(hint)):
            raise TypeError(f"the option '{name}' must be str, list[str], int, float, bool or Path")
        if name in (*COMMON, "id", "type"):
            raise TypeError(f"every node has '{name}' already, so its own option needs another name")
        default = spec.default if spec.default_factory is MISSING else spec.default_factory()
        choices, reads = tuple(map(str, choices or about.get("choices", ()))), about.get("reads", False)
        found[spec.name] = Option(
            name, kind, about.get("help", ""), default, choices, reads or name in COLUMN_OPTIONS, about.get("check")
        )
    return found
