"""A graph file as plain lists, mappings and text, with the line of each.

Every scalar stays text until its option says what it is, so `to: no` is Norwegian and `007` keeps its zeros.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import yaml

from inference.core.errors import InputError, TooLarge
from inference.core.message import Message
from inference.formats.encoding import decode
from inference.pipelines.graph.problems import GraphError, Problem

MAX_BYTES = 200_000
_MAX_DEPTH = 8
_NULLS = ("", "~", "null", "Null", "NULL")

Where = tuple[str | int, ...]


class Tree(NamedTuple):
    data: Any
    lines: dict[Where, int]

    def line(self, *where: str | int) -> int:
        """The line of what is there, or else of what would hold it."""
        return self.lines.get(where) or (self.line(*where[:-1]) if where else 1)


def graph_text(data: bytes) -> str:
    _require_short(len(data))
    return decode(data)


def _require_short(size: int) -> None:
    if size > MAX_BYTES:
        raise TooLarge(f"A pipeline's file may have {MAX_BYTES:,} bytes.", f"流程文件不能超过 {MAX_BYTES:,} 字节。")


def read_tree(text: str) -> Tree:
    _require_short(len(text))
    # JSON may be indented with tabs, and has none within its strings.
    text = text.replace("\t", " ") if text.lstrip("\ufeff \t\r\n").startswith("{") else text
    tree, events = Tree([], {}), yaml.parse(text, yaml.SafeLoader)
    try:
        for event in events:
            if isinstance(event, yaml.DocumentStartEvent):
                if tree.data:
                    raise _problem(event, "A file holds one pipeline. Remove the ---.", "一个文件只能包含一个流程。")
                tree.data.append(_value(next(events), events, (), tree.lines))
    except yaml.YAMLError as error:
        raise GraphError([_syntax(error, text)]) from error
    except InputError:
        raise
    except (ValueError, OverflowError) as error:  # from an escape such as \UFFFFFFFF
        raise GraphError([_syntax(error, text)]) from error
    return Tree(tree.data[0] if tree.data else None, tree.lines)


def _syntax(error: Exception, text: str) -> Problem:
    mark, cause = getattr(error, "problem_mark", None), getattr(error, "problem", "") or "it has a control character"
    line = mark.line + 1 if mark else text.count("\n", 0, getattr(error, "position", 0)) + 1
    hint = (
        Message("Indent with spaces, not tabs.", "请用空格缩进，不要用制表符。")
        if "'\\t'" in cause
        else Message(
            "Check the indentation, and put text that has : [ { or # in single quotes.",
            "请检查缩进，并把含有 : [ { 或 # 的文字放在单引号里。",
        )
    )
    return Problem(
        line, Message(f"This is not YAML or JSON: {cause}. {hint}", f"这不是有效的 YAML 或 JSON：{cause}。{hint.zh}")
    )


def _line(event: Any) -> int:
    return int(event.start_mark.line) + 1


def _problem(event: Any, english: str, chinese: str) -> GraphError:
    return GraphError([Problem(_line(event), Message(english, chinese))])


def _value(event: Any, events: Iterator[Any], where: Where, lines: dict[Where, int]) -> Any:
    lines.setdefault(where, _line(event))
    if isinstance(event, yaml.AliasEvent) or event.tag:
        raise _problem(event, "Aliases and tags are not read. Write the value out.", "不支持别名和标签，请直接写出值。")
    if isinstance(event, yaml.ScalarEvent):
        # JSON writes a rare character as two escapes.
        text = event.value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        return None if not event.style and text in _NULLS else text
    if len(where) >= _MAX_DEPTH:
        raise _problem(event, f"This is nested deeper than {_MAX_DEPTH} levels.", f"嵌套超过了 {_MAX_DEPTH} 层。")
    if isinstance(event, yaml.SequenceStartEvent):
        items: list[Any] = []
        while not isinstance(event := next(events), yaml.SequenceEndEvent):
            items.append(_value(event, events, (*where, len(items)), lines))
        return items
    mapping: dict[str, Any] = {}
    while not isinstance(event := next(events), yaml.MappingEndEvent):
        if not isinstance(event, yaml.ScalarEvent):
            raise _problem(
                event, "A name is expected here. Put text with { in quotes.", "这里应是名称。含 { 的文字请加引号。"
            )
        name = _value(event, events, where, lines) or ""
        if (*where, name) in lines:
            raise _problem(event, f"'{name[:40]}' is given twice. Remove one.", f"“{name[:40]}”重复了，请删去一个。")
        lines[*where, name] = _line(event)
        if (value := _value(next(events), events, (*where, name), lines)) is not None:
            mapping[name] = value
    return mapping


class _Writer(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, False)


# Since scalars are read as text, only those that would be read as nothing need quotes.
_Writer.yaml_implicit_resolvers = {
    first: [resolver for resolver in resolvers if resolver[0].endswith(":null")]
    for first, resolvers in yaml.SafeDumper.yaml_implicit_resolvers.items()
}
# The library would write some line breaks of Unicode as they are, and then read them as spaces.
_Writer.add_representer(
    str,
    lambda writer, text: writer.represent_scalar("tag:yaml.org,2002:str", text, None if text.isprintable() else '"'),
)


def write_tree(data: Any) -> str:
    return yaml.dump(data, Dumper=_Writer, sort_keys=False, allow_unicode=True, default_flow_style=None, width=100)
