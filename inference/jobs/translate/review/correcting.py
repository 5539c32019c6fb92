"""A person's corrections to the rows of a job."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice

from inference.core.errors import InputError
from inference.core.message import Message
from inference.core.pair import Pair
from inference.core.tags import TAG, has_tags, is_pair, is_sound, without_tags
from inference.formats.package import xml_text
from inference.formats.tables.opening import is_table
from inference.jobs.translate.data import TranslationData
from inference.store.job.review_rows import RowKey
from inference.store.job.rows import ReviewRow
from inference.store.pairs import Corrections
from inference.translation.text.detection import detect, script_share
from inference.translation.text.masking import variables_in

MAX_TRANSLATION = 1_000_000
# A row, and its new translation.
Change = tuple[ReviewRow, str]


def checked(row: ReviewRow, translation: str) -> str:
    """The translation as it will be stored, if it would not break the file."""
    text = xml_text(translation).replace("\r\n", "\n").replace("\r", "\n").strip()
    if not without_tags(text):
        raise InputError("The translation is empty.", "译文是空的。")
    if len(text) > (room := row.room or MAX_TRANSLATION):
        raise InputError(f"The translation is over {room:,} characters.", f"译文超过了 {room:,} 个字符。")
    lost = list((Counter(variables_in(row.source)) - Counter(variables_in(text))).elements())
    if has_tags(row.source):
        tags, kept = TAG.findall(row.source), TAG.findall(text)
        # A pair may be left out, which drops its formatting. Anything else stands for content.
        lost += [tag for tag in tags if not is_pair(tag) and tag not in kept]
        if not is_sound(text) or not set(kept) <= set(tags):
            raise InputError(
                "The tags do not fit: use each of the source's once, with words between <1> and </1>.",
                "标签不匹配：原文的每个标签只能用一次，且 <1> 和 </1> 之间要有文字。",
            )
    if lost:
        raise InputError(f"The translation lacks {', '.join(lost[:5])}.", f"译文缺少 {'、'.join(lost[:5])}。")
    return row.source.replace(row.source.strip(), text, 1)


def apply(data: TranslationData, changes: Sequence[Change]) -> int:
    """Give checked translations to every row with the same source, remember them, and return the number of rows."""
    alike: dict[tuple[str, str], list[ReviewRow]] = defaultdict(list)
    for language in {row.language for row, _ in changes}:
        for other in data.review.with_sources(language, (row.source for row, _ in changes if row.language == language)):
            alike[language, other.source].append(other)
    texts, pairs = dict[ReviewRow, str](), []
    for row, text in changes:
        namesakes = alike[row.language, row.source]
        same = [other for other in namesakes if sense_of(data, other) == sense_of(data, row)]
        texts |= dict.fromkeys(same, text)
        # A word that has two senses in this job would get the wrong one in the next.
        if len(same) == len(namesakes):
            pairs.append(Pair(_language_of(data, row), row.language, row.source.strip(), text.strip()))
    Corrections(data.repository.home).save(pairs)
    data.review.edit(texts, is_checked=True)
    return len(texts)


def sense_of(data: TranslationData, row: ReviewRow) -> str:
    """What tells a row from others with its source. The name of a table's column does not."""
    return row.context if row.context and not is_table(data.labels[row.file]) else ""


def conflicts(data: TranslationData, changes: Sequence[Change]) -> Iterator[tuple[int, Message]]:
    """The changes that give one source different translations. Neither is taken, since each would undo the other."""
    answers: dict[tuple[str, str, str], dict[str, ReviewRow]] = defaultdict(dict)
    for row, text in changes:
        answers[row.language, row.source.strip(), sense_of(data, row)].setdefault(text.strip(), row)
    for at, (row, text) in enumerate(changes):
        others = answers[row.language, row.source.strip(), sense_of(data, row)].items()
        for answer, other in islice((other for other in others if other[0] != text.strip()), 1):
            place = data.place(other.file, other.place)
            yield (
                at,
                Message(
                    f"Conflict: {place} has the same source, and the answer '{answer[:60]}'. Choose one.",
                    f"冲突：{place} 的原文相同，译文却是“{answer[:60]}”。请统一后再导入。",
                ),
            )


def _language_of(data: TranslationData, row: ReviewRow) -> str:
    """A row's source language, or empty unless it is sure: under the wrong one, a correction would never be found."""
    if data.plan.source:
        return data.plan.source
    guess = detect(row.source)
    guess = guess if guess.sure else detect(" ".join(data.rows.around(row, 10)))
    is_known = guess.sure and guess.language and script_share(row.source, guess.language.script) > 0.5
    return guess.language.code if is_known and guess.language and guess.language.code != row.language else ""


def no_such_row() -> InputError:
    return InputError("This job has no such row.", "该任务中没有这一行。")


def key_of(name: str) -> RowKey:
    """The segment and language in a row's name, which has a colon between them."""
    segment, _, language = name.partition(":")
    return int(segment) if segment.isdecimal() and len(segment) < 16 else 0, language


def row_named(data: TranslationData, name: str) -> ReviewRow:
    row = data.rows.row(*key_of(name))
    if row is None:
        raise no_such_row()
    return row
