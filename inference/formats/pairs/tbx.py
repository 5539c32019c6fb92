"""TermBase eXchange, versions 2 and 3. Every synonym leads to the other language's preferred term."""

from collections.abc import Iterator
from itertools import permutations

from inference.core.pair import Pair
from inference.formats.package import Element
from inference.formats.pairs.languages import code_of

_NOT_PREFERRED = ("deprecated", "superseded", "notRecommended")


def read_tbx(root: Element) -> Iterator[Pair]:
    for entry in root.iter("{*}termEntry", "{*}conceptEntry"):
        spellings: dict[str, list[str]] = {}
        for group in entry.iter("{*}langSet", "{*}langSec"):
            terms = sorted(group.iter("{*}term"), key=_rank)
            if (code := code_of(group)) and (
                texts := [text for term in terms if (text := "".join(term.itertext()).strip())]
            ):
                spellings.setdefault(code, []).extend(texts)
        for source, target in permutations(spellings, 2):
            yield from (Pair(source, target, text, spellings[target][0]) for text in spellings[source])


def _rank(term: Element) -> int:
    notes = " ".join(note.text or "" for note in term.getparent().iter("{*}termNote", "{*}administrativeStatus"))
    return 0 if "preferred" in notes else 2 if any(word in notes for word in _NOT_PREFERRED) else 1
