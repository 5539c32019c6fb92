"""YAML. Only string values change, so keys, comments, anchors and layout stay as they were written."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import yaml

from inference.core.languages import Language, find_language
from inference.core.message import Message
from inference.core.segment import KeyPath
from inference.formats.document import MAX_NESTING, Edition, malformed, too_deep
from inference.formats.outline import Entry
from inference.formats.spliced import Part
from inference.formats.strings.plural_keys import Member, group_of, with_plurals
from inference.formats.strings.values import IS_DATA, ValuesFile, name_of, read_value

# The parser alone runs: nothing is constructed, and no alias is expanded.
_PARSER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_RESOLVER = yaml.resolver.Resolver()
_STRING = "tag:yaml.org,2002:str"
_PROPERTIES = re.compile(r"(?:[&!]\S*+(?:\s++|#[^\r\n]*+)*+)*+")
_BLOCK = re.compile(r"([|>])([-+\d]*)[^\r\n]*(?:\r\n|\n|\r)(?: *(?:\r\n|\n|\r))*( *)")
_UNPRINTABLE = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")
_NEEDS_QUOTES = re.compile(r"""^[\s\-?:,\[\]{}#&*!|>'"%@`=<.]|[\s:]$|: | #|\n""")
_COMMENT_ABOVE = re.compile(r"\n[ \t]*#([^\n]*)\n[ \t]*\Z")
_RAILS_SETTING = re.compile(r"date\.order|i18n\.|number\.(?!human\.(?:decimal|storage)_units\.units)")
_RAILS_LOCALES = {"zh": "zh-CN", "zh-Hant": "zh-TW"}
_TAGGED = Message("A value with a type tag is not translated.", "带类型标签的值未翻译。")


class _Scalar(NamedTuple):
    path: KeyPath
    event: Any
    in_flow: bool
    # Where its key starts.
    start: int


class YamlFile(ValuesFile):
    def __init__(self, data: bytes, encoding: str = "", targets: Sequence[Language] = ()) -> None:
        super().__init__(data, encoding, targets)
        try:
            scalars = list(_values(self.text, self.entries))
        except yaml.MarkedYAMLError as error:
            line = error.problem_mark.line + 1 if error.problem_mark else 1
            raise malformed("YAML", line, str(error.problem)) from error
        except (yaml.YAMLError, ValueError) as error:
            raise malformed("YAML", self.line_at(getattr(error, "position", 0)), str(error).splitlines()[0]) from error
        roots = [path for path in self.entries if len(path) == 1]
        # A Rails file has all its strings under its locale, which is no part of their keys.
        is_rails = len(roots) == 1 and len(self.entries) > 1 and _is_locale(str(roots[0][0]))
        self._locale = self.entries.pop(roots[0]) if is_rails else None
        if is_rails:
            self.entries = {path[1:]: entry for path, entry in self.entries.items()}
        members = list(filter(None, map(self._member, scalars)))
        for found in with_plurals(
            members, Counter(group_of(one.path[is_rails:]) for one in scalars), self.text, targets
        ):
            self.keep(found)

    def _member(self, scalar: _Scalar) -> Member | None:
        path, event = scalar.path[bool(self._locale) :], scalar.event
        properties = _PROPERTIES.match(self.text, event.start_mark.index, event.end_mark.index)
        start = properties.end() if properties else event.start_mark.index
        if event.tag not in (None, "!", _STRING):
            self.skip(start, event.value, _TAGGED)
        elif self._locale and _RAILS_SETTING.match(name_of(path)):
            self.skip(start, event.value, IS_DATA)
        elif event.style or event.tag or _is_string(event.value):
            written = self.text[start : event.end_mark.index].rstrip(" \t\r\n")
            block = _BLOCK.match(written) if event.style in ("|", ">") else None
            spell = (
                partial(_as_block, block, event.value, self.newline)
                if block
                else partial(_inline, event.style, scalar.in_flow)
            )
            text, span = event.value.rstrip("\n") if block else event.value, slice(start, start + len(written))
            comment = (
                _COMMENT_ABOVE.search("\n" + self.text[max(scalar.start - 400, 0) : scalar.start])
                if isinstance(path[-1:] and path[-1], str)
                else None
            )
            place, said = name_of(scalar.path) or self.place_at(start), comment[1] if comment else ""
            read = partial(read_value, text, place, path, span, spell, comment=said, targets=self.targets)
            return Member(path, Entry(scalar.start, start, span.stop, scalar.in_flow), text, spell, read)
        return None

    def changes(self, translations: Iterable[str], edition: Edition) -> list[tuple[slice, Sequence[Part]]]:
        changes, code = super().changes(translations, edition), edition.language.code
        if (
            changes
            and self._locale
            and (key := re.compile(r"""["']?[\w-]+["']?""").match(self.text, self._locale.start))
        ):
            changes.append((slice(*key.span()), [_inline(None, False, _RAILS_LOCALES.get(code, code))]))
        return changes


def _is_locale(key: str) -> bool:
    return bool(re.fullmatch(r"(?!id$|to$|no$)[a-z]{2}(?:[-_][A-Za-z]{2,4})?", key) and find_language(key))


def _values(text: str, entries: dict[KeyPath, Entry]) -> Iterator[_Scalar]:
    """Each scalar that is not a key. `entries` gains each member of a mapping."""
    path: list[str | int] = []
    # For each open collection: its event, how many nodes it has had, and where its latest key starts.
    holders: list[list[Any]] = []
    end = 0

    def note(value: int) -> None:
        if path and all(isinstance(step, str) for step in path):
            entries[tuple(path)] = Entry(holders[-1][2], value, max(end, value), bool(holders[-1][0].flow_style))

    for event in yaml.parse(text, _PARSER):
        assert event.start_mark and event.end_mark
        if isinstance(event, yaml.CollectionEndEvent):
            opened = holders.pop()[0]
            end = event.end_mark.index if opened.flow_style else end
            del path[-1]
            note(opened.start_mark.index)
        if not isinstance(event, yaml.NodeEvent):
            continue
        if holders:
            holder, count, _ = holders[-1]
            holders[-1][1] += 1
            if isinstance(holder, yaml.SequenceStartEvent):
                path[-1] = count
            elif count % 2 == 0:
                path[-1], holders[-1][2] = getattr(event, "value", "?"), event.start_mark.index
        if isinstance(event, yaml.CollectionStartEvent):
            if len(holders) >= MAX_NESTING:
                raise too_deep()
            holders.append([event, 0, event.start_mark.index])
            path.append("")
        elif not any(isinstance(holder, yaml.MappingStartEvent) and count % 2 for holder, count, _ in holders):
            start = event.start_mark.index
            end = start + len(text[start : event.end_mark.index].rstrip(" \t\r\n"))
            note(start)
            if isinstance(event, yaml.ScalarEvent):
                yield _Scalar(
                    tuple(path), event, bool(holders and holders[-1][0].flow_style), holders[-1][2] if holders else 0
                )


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
