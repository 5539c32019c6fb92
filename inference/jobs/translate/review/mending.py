"""From one correction to the other rows that have the same wrong phrase, and to a term that would prevent it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import regex

from inference.core.tags import without_tags
from inference.jobs.translate.data import TranslationData
from inference.store.job.rows import ReviewRow

# A word, or one character of a script that has no spaces.
_WORD_CHARACTER = r"[[\p{L}\p{M}\p{N}]--[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]]"
_PIECE = regex.compile(rf"{_WORD_CHARACTER}+|.", regex.VERSION1 | regex.DOTALL)
_MAX_PHRASE = 60
_MAX_PIECES = 8
# So many rows are enough to guess a term from, and to show at once.
_SAMPLE = 200
_GUESSES = 6


class Mend(NamedTuple):
    row: ReviewRow
    translation: str
    # Its source has the phrase that seems to be behind the wrong one.
    is_likely: bool


class Offer(NamedTuple):
    # The corrected row.
    row: ReviewRow
    old: str
    new: str
    # A guess at the words of the source that they translate. It may be empty.
    source: str
    mends: Sequence[Mend]
    # How many more rows there are than `mends`.
    more: int


def changed_phrase(before: str, after: str) -> tuple[str, str] | None:
    """The one stretch of whole words that has been replaced, if it is short."""
    old, new = _PIECE.findall(before), _PIECE.findall(after)
    shortest = min(len(old), len(new))
    start = next((at for at in range(shortest) if old[at] != new[at]), shortest)
    end = next((at for at in range(shortest - start) if old[-1 - at] != new[-1 - at]), shortest - start)

    def phrases() -> tuple[str, str]:
        return "".join(old[start : len(old) - end]).strip(), "".join(new[start : len(new) - end]).strip()

    # One character, or a word that was only put in, would match too much without a neighbour.
    while before != after and len(phrases()[0]) < 2 and (start or end):
        start, end = (start, end - 1) if end and (not start or old[-end].strip(" .。,，")) else (start - 1, end)
    is_short = before != after and len(phrases()[1]) > 0 and max(map(len, phrases())) <= _MAX_PHRASE
    return phrases() if is_short and any(map(str.isalpha, phrases()[0])) and "<" not in "".join(phrases()) else None


def mended(text: str, old: str, new: str) -> str:
    """A text with one phrase for another, as whole words. Where it has the new one already, that stays."""

    def whole(phrase: str) -> str:
        inside = f"(?<={_WORD_CHARACTER})(?={_WORD_CHARACTER})"
        return f"(?!{inside}){regex.escape(phrase)}(?!{inside})"

    either = "|".join(whole(phrase) for phrase in sorted((old, new), key=len, reverse=True))
    # Variables, tags and links are not prose.
    pattern = rf"(?P<kept>\{{[^{{}}]*\}}|<[^<>]*>|\w+://\S+)|{either}"
    return regex.sub(pattern, lambda found: found["kept"] or new, text, flags=regex.VERSION1)


def offer_after(data: TranslationData, row: ReviewRow) -> Offer | None:
    phrase = changed_phrase(row.unedited, row.translation) if row.unedited and row.is_checked else None
    if not phrase:
        return None
    holding = data.review.holding(row.language, translation=phrase[0], most=10 * _SAMPLE)
    changes = ((other, mended(other.translation, *phrase)) for other in holding if not other.is_checked)
    others = [(other, text) for other, text in changes if text != other.translation]
    source = _source_of(data, row, phrase[0], [other for other, _ in others[:_SAMPLE]])
    mends = [Mend(other, text, source.casefold() in other.source.casefold()) for other, text in others]
    mends.sort(key=lambda mend: not mend.is_likely)
    return Offer(row, *phrase, source, mends[:_SAMPLE], max(len(mends) - _SAMPLE, 0))


def _phrases_of(text: str) -> Iterator[str]:
    pieces = _PIECE.findall(without_tags(text))[:200]
    for start in range(len(pieces)):
        for end in range(start + 1, min(start + _MAX_PIECES, len(pieces)) + 1):
            phrase = "".join(pieces[start:end])
            if len(phrase) > 1 and phrase[0].isalpha() and phrase[-1].isalpha():
                yield phrase


def _source_of(data: TranslationData, row: ReviewRow, old: str, others: Sequence[ReviewRow]) -> str:
    """The phrase of the row's source that most goes together with `old` in the job."""
    if row.unedited and row.unedited.strip() == old:
        return row.source.strip()
    shared = Counter({phrase: sum(phrase in other.source for other in others) for phrase in _phrases_of(row.source)})
    likeliest = sorted(+shared, key=lambda phrase: (-shared[phrase], -len(phrase)))
    # Of a phrase and its parts, which the same rows have, the whole is the term.
    wholes = [
        one
        for one in likeliest
        if not any(one != two and one in two and shared[one] == shared[two] for two in likeliest[:100])
    ]

    def fit(phrase: str) -> float:
        rows = data.review.holding(row.language, source=phrase, most=_SAMPLE)
        return shared[phrase] * sum(old in (other.unedited or other.translation) for other in rows) / max(len(rows), 1)

    doubtful = row.flag.words.source if row.flag else ()
    return max(wholes[:_GUESSES], key=fit, default=doubtful[0] if len(doubtful) == 1 else "")
