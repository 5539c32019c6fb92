"""Following a document's paragraphs, which have no keys, from the earlier source and output to today's."""

from collections import defaultdict, deque
from collections.abc import Iterator, Sequence

from rapidfuzz import fuzz
from rapidfuzz.distance import Indel

from inference.core.tags import TAG, number_of, without_tags
from inference.jobs.translate.intake.existing import Existing
from inference.store.job.rows import ReviewRow

_LEAST_LIKENESS, _REACH = 50, 20


def _plain(text: str) -> str:
    return "".join(without_tags(text).split())


def _paired(old: Sequence[str], new: Sequence[str]) -> dict[int, int]:
    """The place among the new of each old text: the same text, or one that stands in its place."""
    pairs: dict[int, int] = {}
    start, other_start = 0, 0
    for block in Indel.editops(list(old), list(new)).as_matching_blocks():
        lost, gained = range(start, block.a), range(other_start, block.b)
        if len(lost) == len(gained):
            pairs |= zip(lost, gained, strict=True)
        else:
            for at in lost:
                likeness, best = max(
                    ((fuzz.ratio(old[at], new[other]), -other) for other in gained[:_REACH]), default=(0, 0)
                )
                if likeness >= _LEAST_LIKENESS:
                    pairs[at], gained = -best, range(-best + 1, gained.stop)
        pairs |= {block.a + step: block.b + step for step in range(block.size)}
        start, other_start = block.a + block.size, block.b + block.size
    # A paragraph that was moved is no edit of the one whose place it has taken.
    olds, news = set(old), set(new)
    return {
        at: other
        for at, other in pairs.items()
        if old[at] == new[other] or (old[at] not in news and new[other] not in olds)
    }


def _numbered_like(text: str, written: str) -> str:
    """A file that is read again numbers its tags in their new order."""
    own, theirs = (list(dict.fromkeys(map(number_of, TAG.findall(one)))) for one in (text, written))
    if [tag.count("/") for tag in TAG.findall(text)] != [tag.count("/") for tag in TAG.findall(written)]:
        return without_tags(text)
    numbers = dict(zip(own, theirs, strict=False))
    return TAG.sub(lambda tag: tag[0].replace(number := number_of(tag[0]), numbers.get(number, number)), text)


def followed(
    sources: Sequence[str], rows: Sequence[ReviewRow], output: Sequence[str]
) -> tuple[list[Existing | None], list[str]]:
    """What each of today's sources has, and the paragraphs that a person has added to the output."""
    written, found = [_plain(row.translation) for row in rows], list(map(_plain, output))
    edits, texts = _paired(written, found), [row.translation for row in rows]
    for at, other in edits.items():
        if written[at] != found[other]:
            texts[at] = _numbered_like(output[other], rows[at].translation)
    known = {*written, *(found[other] for other in edits.values())}
    added = [output[at] for at, text in enumerate(found) if text not in known]
    return list(_by_source(sources, [row.source for row in rows], texts)), added


def _by_source(sources: Sequence[str], old: Sequence[str], texts: Sequence[str]) -> Iterator[Existing | None]:
    in_place = {other: at for at, other in _paired(old, sources).items()}
    placed, anywhere = set(in_place.values()), defaultdict[str, deque[int]](deque)
    for at in sorted(range(len(old)), key=lambda at: at in placed):
        anywhere[old[at]].append(at)
    for position, source in enumerate(sources):
        if (at := in_place.get(position, -1)) < 0 and (same := anywhere.get(source)):
            at = same.popleft() if len(same) > 1 else same[0]
        yield None if at < 0 else Existing(texts[at], None if old[at] == source else old[at])
