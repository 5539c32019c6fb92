"""YAML. Only string values change, so keys, comments, anchors and layout stay as they were written."""

import json
import re
from collections.abc import Iterator
from functools import partial
from typing import Any

import yaml

from inference.core.message import Message
from inference.formats.document import MAX_NESTING, malformed, too_deep
from inference.formats.strings.values import Path, ValuesFile, name_of, read_value

# The parser alone runs: nothing is constructed, and no alias is expanded.
_PARSER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_RESOLVER = yaml.resolver.Resolver()
_STRING = "tag:yaml.org,2002:str"
_PROPERTIES = re.compile(r"(?:[&!]\S*+(?:\s++|#[^\r\n]*+)*+)*+")
_BLOCK = re.compile(r"([|>])([-+\d]*)[^\r\n]*(?:\r\n|\n|\r)(?: *(?:\r\n|\n|\r))*( *)")
_UNPRINTABLE = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")
_NEEDS_QUOTES = re.compile(r"""^[\s\-?:,\[\]{}#&*!|>'"%@`=<.]|[\s:]$|: | #|\n""")
_TAGGED = Message("A value with a type tag is not translated.", "带类型标签的值未翻译。")


class YamlFile(ValuesFile):
    def __init__(self, data: bytes, encoding: str = "") -> None:
        super().__init__(data, encoding)
        try:
            for path, event, in_flow in _values(self.text):
                self._add(path, event, in_flow=in_flow)
        except yaml.MarkedYAMLError as error:
            line = error.problem_mark.line + 1 if error.problem_mark else 1
            raise malformed("YAML", line, str(error.problem)) from error
        except (yaml.YAMLError, ValueError) as error:
            raise malformed("YAML", self.line_at(getattr(error, "position", 0)), str(error).splitlines()[0]) from error

    def _add(self, path: Path, event: Any, *, in_flow: bool) -> None:
        properties = _PROPERTIES.match(self.text, event.start_mark.index, event.end_mark.index)
        start = properties.end() if properties else event.start_mark.index
        if event.tag not in (None, "!", _STRING):
            self.skip(start, event.value, _TAGGED)
        elif event.style or event.tag or _is_string(event.value):
            written = self.text[start : event.end_mark.index].rstrip(" \t\r\n")
            block = _BLOCK.match(written) if event.style in ("|", ">") else None
            spell = (
                partial(_as_block, block, event.value, self.newline)
                if block
                else partial(_inline, event.style, in_flow)
            )
            text = event.value.rstrip("\n") if block else event.value
            place = name_of(path) or self.place_at(start)
            self.keep(read_value(text, place, path, slice(start, start + len(written)), spell))


def _values(text: str) -> Iterator[tuple[Path, Any, bool]]:
    """Each scalar that is not a key, with its path and whether it lies within brackets."""
    path: list[str | int] = []
    # For each open collection: its event, and how many nodes it has had.
    holders: list[list[Any]] = []
    for event in yaml.parse(text, _PARSER):
        if isinstance(event, yaml.CollectionEndEvent):
            del holders[-1], path[-1]
        if not isinstance(event, yaml.NodeEvent):
            continue
        if holders:
            holder, count = holders[-1]
            holders[-1][1] += 1
            if isinstance(holder, yaml.SequenceStartEvent):
                path[-1] = count
            elif count % 2 == 0:
                path[-1] = getattr(event, "value", "?")
        if isinstance(event, yaml.CollectionStartEvent):
            if len(holders) >= MAX_NESTING:
                raise too_deep()
            holders.append([event, 0])
            path.append("")
        elif isinstance(event, yaml.ScalarEvent):
            is_key = any(isinstance(holder, yaml.MappingStartEvent) and count % 2 for holder, count in holders)
            if not is_key:
                yield tuple(path), event, bool(holders and holders[-1][0].flow_style)


def _is_string(plain: str) -> bool:
    """Written without quotes, `no`, `1.5` and `null` are not."""
    return bool(_RESOLVER.resolve(yaml.ScalarNode, plain, (True, False)) == _STRING) and plain not in ("y", "n")


def _inline(style: str | None, in_flow: bool, text: str) -> str:
    if style != '"' and "\n" not in text and not _UNPRINTABLE.search(text):
        if style == "'":
            return "'" + text.replace("'", "''") + "'"
        if _is_string(text) and not _NEEDS_QUOTES.search(text) and not (in_flow and re.search(r"[,:?\[\]{}]", text)):
            return text
    return _UNPRINTABLE.sub(lambda found: f"\\u{ord(found[0]):04x}", json.dumps(text, ensure_ascii=False))


def _as_block(block: re.Match[str], original: str, newline: str, text: str) -> str:
    """A literal block, even for a folded one: its lines have been joined already."""
    indent = block[3]
    if not indent or re.search(r"\d", block[2]) or _UNPRINTABLE.search(text) or not text or text != text.strip():
        return _inline('"', False, text + original[len(original.rstrip("\n")) :])
    header = block[0].splitlines()[0]
    lines = (indent + line if line else "" for line in text.split("\n"))
    return newline.join((("|" if "\n" in text else block[1]) + header[1:], *lines))
