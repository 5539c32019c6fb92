"""Plural forms that are keys of JSON or YAML: `item_one` for i18next, and `one` under `item` for Rails."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

from inference.core.languages import Language
from inference.core.segment import KeyPath, Note
from inference.formats.outline import Entry, Outline
from inference.formats.strings.icu import is_icu
from inference.formats.strings.plurals import CATEGORIES, PluralForms, is_counted
from inference.formats.strings.values import Value, name_of, segments_of

_FORM = re.compile(rf"(|.*(?<!ordinal)_)({'|'.join(CATEGORIES)})", re.DOTALL)


class Member(NamedTuple):
    """A string in a file, and how to read it by itself."""

    path: KeyPath
    entry: Entry
    text: str
    spell: Callable[[str], str]
    read: Callable[[], Value | Note | None]


def group_of(path: KeyPath) -> KeyPath | None:
    """The same for all forms of one string."""
    found = _FORM.fullmatch(path[-1]) if path and isinstance(path[-1], str) else None
    return (*path[:-1], found[1]) if found else None


def with_plurals(
    members: Iterable[Member], sizes: Counter[KeyPath | None], text: str, targets: Sequence[Language]
) -> Iterator[Value | Note | None]:
    """`sizes` has how many forms each string has. Only those that stand together can be written anew."""
    for group, run in groupby(members, lambda member: group_of(member.path)):
        if group is None:
            yield from (member.read() for member in run)
            continue
        forms = {str(member.path[-1]).removeprefix(str(group[-1])): member for member in run}
        texts = {name: member.text for name, member in forms.items()}
        is_plural = "other" in forms and (is_counted(texts["other"]) or {*forms} - {"zero"} == {"one", "other"})
        if is_plural and targets and len(forms) == sizes[group] and not any(map(is_icu, texts.values())):
            yield _plural(group, forms, Outline(text, {}), PluralForms(texts, targets))
        else:
            yield from (member.read() for member in forms.values())


def _plural(group: KeyPath, forms: Mapping[str, Member], outline: Outline, wording: PluralForms) -> Value:
    entries, other = [member.entry for member in forms.values()], forms["other"]
    before, _, after = outline.text[other.entry.start : other.entry.value].rpartition("other")

    def spell(texts: Mapping[str, str]) -> str:
        # An anchor can stand only once.
        written = (
            before + name + (after if name == "other" else re.sub(r"&\S+ ", "", after)) + other.spell(text)
            for name, text in texts.items()
        )
        return outline.separator(entries[-1]).join(written)

    place = name_of((*group[:-1], str(group[-1]).removesuffix("_"))).removesuffix(".")
    segments = segments_of(wording, place, group, form_path=lambda name: (*group[:-1], f"{group[-1]}{name}"))
    return Value(slice(entries[0].start, entries[-1].end), segments, wording, spell)
