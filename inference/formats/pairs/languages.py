"""The languages of an entry that has several."""

from collections.abc import Iterator, Sequence
from itertools import permutations

from inference.core.languages import find_language
from inference.core.pair import Pair
from inference.formats.package import Element

LANGUAGE = "{http://www.w3.org/XML/1998/namespace}lang"
UNDETERMINED = "und"


def all_directions(texts: Sequence[tuple[str, str]]) -> Iterator[Pair]:
    for (source_language, source), (target_language, target) in permutations(texts, 2):
        if source_language != target_language and target_language:
            yield Pair(source_language, target_language, source, target)


def code_of(element: Element) -> str | None:
    return code_named(element.get(LANGUAGE) or element.get("lang") or "")


def code_named(name: str) -> str | None:
    """A language's code, or None for one that Duiyi does not know."""
    return "" if name == UNDETERMINED else language.code if (language := find_language(name)) else None
