"""Files whose texts have keys, and adding to a translated one what it lacks."""

import re
from collections.abc import Collection, Mapping
from typing import NamedTuple, Protocol, runtime_checkable

from inference.core.languages import Language
from inference.core.segment import Key, KeyPath
from inference.formats.spliced import LINE_END, Part, splice


class Entry(NamedTuple):
    """Where a key starts, where its value does, and where that ends."""

    start: int
    value: int
    end: int
    # It stands between brackets, with commas.
    is_listed: bool = False


class Outline(NamedTuple):
    text: str
    # A list is one entry, with none within it.
    entries: Mapping[KeyPath, Entry]
    # How many line breaks stand between two entries.
    gap: int = 1

    def leaf_of(self, path: KeyPath) -> KeyPath:
        return next((path[:size] for size in range(len(path), 0, -1) if path[:size] in self.entries), ())

    def indent(self, entry: Entry) -> str | None:
        """None if something else stands before it on its line."""
        before = self.text[max(entry.start - 200, 0) : entry.start]
        lead = re.split("[\r\n]", before)[-1]
        return None if lead.strip() else lead

    def separator(self, entry: Entry) -> str:
        """What stands between an entry and another beside it."""
        newline, indent = found[0] if (found := LINE_END.search(self.text)) else "\n", self.indent(entry)
        if entry.is_listed:
            return ", " if indent is None else f",{newline}{indent}"
        return newline * self.gap + (indent or "")


@runtime_checkable
class Keyed(Protocol):
    def outline(self) -> Outline: ...

    def translations(self, language: Language) -> Mapping[Key, str]:
        """Of a file that has been translated: its texts, as its source's segments are keyed."""

    def encode(self, text: str) -> bytes: ...


def merged(old: Outline, fresh: Outline, replaced: Collection[KeyPath]) -> str:
    """The old file with those entries of the fresh one that it lacks, or that are to be `replaced`."""
    first_child: dict[KeyPath, Entry] = {}
    for path, entry in sorted(old.entries.items(), key=lambda item: item[1].start):
        first_child.setdefault(path[:-1], entry)
    if not first_child:
        return fresh.text
    leaves, parents = {fresh.leaf_of(path) for path in replaced}, {path[:-1] for path in fresh.entries}
    open_parents: set[KeyPath] = {()}
    previous: dict[KeyPath, Entry] = {}
    changes: list[tuple[slice, list[Part]]] = []

    def copied(entry: Entry, beside: Entry) -> str:
        lines = LINE_END.split(fresh.text[entry.start : entry.end])
        own, wanted = fresh.indent(entry) or "", old.indent(beside) or ""
        moved = (wanted + line.removeprefix(own) if line else "" for line in lines[1:])
        return (found[0] if (found := LINE_END.search(old.text)) else "\n").join([lines[0], *moved])

    for path, entry in sorted(fresh.entries.items(), key=lambda item: (item[1].start, len(item[0]))):
        if (parent := path[:-1]) not in open_parents:
            continue
        if there := old.entries.get(path):
            previous[parent] = there
            if path in parents and path in first_child:
                open_parents.add(path)
            elif path in leaves or (path in parents and is_blank(old.text[there.value : there.end])):
                changes.append((slice(there.start, there.end), [copied(entry, there)]))
        elif before := previous.get(parent):
            # A comment at the end of a line stays with that line.
            comment = None if before.is_listed else _COMMENT.match(old.text, before.end)
            at = comment.end() if comment else before.end
            changes.append((slice(at, at), [old.separator(before), copied(entry, before)]))
        else:
            first = first_child[parent]
            changes.append((slice(first.start, first.start), [copied(entry, first), old.separator(first)]))
    return splice(old.text, changes)


_COMMENT = re.compile(r"[ \t]*(?:(?:#|//)[^\r\n]*|<!--[^\r\n]*?-->|/\*[^\r\n]*?\*/)")


def is_blank(value: str) -> bool:
    return value.strip(" \t\r\n\"'{};") in ("", "null", "~")
