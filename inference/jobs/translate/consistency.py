"""What shows only over a whole job: options that share a name, and a source with several translations."""

from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Mapping

from inference.core.message import Message
from inference.core.segment import Note
from inference.store.job.files import File
from inference.store.job.rows import JobRows, ReviewRow
from inference.translation.checks.facts.options import LONGEST_OPTION, clashes

_MOST_NOTES = 200
# From some places of a file, those that hold an option, each with a value that its product's other options share.
OptionGroups = Callable[[Collection[str]], Mapping[str, Hashable]]


def flag_clashing_options(rows: JobRows, file: File, language: str, groups_of: OptionGroups) -> int:
    """Gives how many rows that has flagged."""
    namesakes = rows.namesakes(language, file.first, file.end, LONGEST_OPTION)
    groups = groups_of({row.place for row in namesakes}) if namesakes else {}
    products: dict[Hashable, list[tuple[ReviewRow, str, str]]] = defaultdict(list)
    for row in (row for row in namesakes if row.place in groups):
        products[groups[row.place]].append((row, row.source, row.translation))
    flags = {row.segment: flag for options in products.values() for row, flag in clashes(options).items()}
    return rows.add_flags(language, flags)


def notes_on_variety(rows: JobRows, language: str) -> list[Note]:
    """They are no flags, since the context may call for each of the translations."""
    return [
        Note(place, source, Message(f"It has several translations: {listed}", f"这段原文有多种译文：{listed}"))
        for place, source, translations in rows.with_several_translations(language, _MOST_NOTES)
        if (listed := " | ".join(text[:80] for text in translations[:4]))
    ]
