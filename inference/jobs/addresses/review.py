"""A person's decisions on an address job's pairs."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from inference.core.errors import InputError
from inference.core.message import Message, sentences
from inference.jobs.addresses.data import AddressData
from inference.jobs.review.answers import means_yes
from inference.jobs.review.sheet import ReviewSheet, SheetLine
from inference.matching.aliases import Alias, learnt_from
from inference.matching.models.labels import verdict_named
from inference.matching.parsing.parse import parse
from inference.store.aliases import AliasList, Decisions
from inference.store.job.address_rows import StoredPair

_ADDRESS_A, _ADDRESS_B = Message("Address A", "地址 A"), Message("Address B", "地址 B")
_ANSWER = Message("Same? (yes or no)", "是否相同（是或否）")
SHEET = ReviewSheet(
    widths={
        Message("Row A", "行 A"): 9,
        _ADDRESS_A: 45,
        Message("Row B", "行 B"): 9,
        _ADDRESS_B: 45,
        _ANSWER: 18,
        Message("Score", "分数"): 8,
        Message("Reason", "原因"): 60,
        Message("Pair id", "配对编号"): 22,
    },
    editable=[_ANSWER],
    choices={_ANSWER: (Message("yes", "是"), Message("no", "否"))},
    task="Decide the doubtful pairs",
    instruction="Answer yes or no for each pair.",
    outcome="pairs decided",
)
_ANSWERS = {True: Message("yes", "是"), False: Message("no", "否"), None: ""}
# Past this many pairs, grouping again takes too long to do at each click. It is done for the download.
_SETTLED_AT_ONCE = 20_000


class Answer(NamedTuple):
    pair: StoredPair
    # None takes a decision back.
    is_same: bool | None
    keeps_alias: bool = False


def find_pair(data: AddressData, number: str) -> StoredPair:
    pair = data.rows.pair(int(number)) if re.fullmatch("[0-9]{1,15}", number) else None
    if not pair:
        raise InputError("This job has no such pair.", "该任务中没有这一对地址。")
    return pair


def _plain(pair: StoredPair) -> tuple[str, str]:
    return parse(pair.a_text).plain, parse(pair.b_text).plain


def decide(data: AddressData, decisions: Sequence[Answer]) -> None:
    """Store decisions, and remember them for later jobs."""
    data.require_done()
    remembered: list[tuple[tuple[str, str], bool | None]] = []
    for pair, is_same, _ in decisions:
        rivals = [other for other in data.rows.of_choice(pair.choice) if other.id != pair.id] if pair.choice else []
        if is_same:  # any Accepts of these from other jobs have been overruled
            remembered[:0] = [(_plain(other), None) for other in rivals if other.is_doubtful and other.decision is None]
        # Texts cannot say which of two rows was meant, if both have the same.
        if data.plan.kind != "link" or all(_plain(other) != _plain(pair) for other in rivals):
            remembered.append((_plain(pair), is_same))
    stored = Decisions(data.repository.home, data.settings.level)
    stored.save(remembered)
    for pair, is_same, keeps_alias in decisions:
        if is_same and keeps_alias and (alias := alias_from(pair)):
            stored.keep_alias(_plain(pair), alias)
    data.rows.decide((pair.id, is_same) for pair, is_same, _ in decisions)
    if len(decisions) > 1 or data.rows.pair_count() <= _SETTLED_AT_ONCE:
        data.settle()
    else:
        data.unsettle()
        data.save_progress(replace(data.progress, flagged=data.rows.open_count()))


def alias_from(pair: StoredPair) -> Alias | None:
    """What accepting a pair would suggest about other addresses."""
    return learnt_from(parse(pair.a_text), parse(pair.b_text))


def offered_aliases(data: AddressData, pairs: Iterable[StoredPair]) -> dict[int, Alias]:
    """By the id of an accepted pair, its alias, unless that is stored already."""
    stored = {frozenset(alias) for alias in AliasList(data.repository.home).all()}
    found = ((pair.id, alias_from(pair)) for pair in pairs if pair.decision)
    return {number: alias for number, alias in found if alias and frozenset(alias) not in stored}


def sheet_rows(data: AddressData, say: Callable[[str], str], *, is_whole: bool) -> Iterator[tuple[Sequence[str], str]]:
    _, pairs = data.rows.listing("all" if is_whole else "doubtful", data.settings.threshold)
    choices = Counter(pair.choice for pair in pairs)
    for pair in pairs:
        addresses = pair.a_place, pair.a_text, pair.b_place, pair.b_text
        count = choices[pair.choice] if pair.choice else 1
        choice = Message(
            f"Choice {pair.choice}: say yes to no more than one of its {count} pairs.",
            f"选择题 {pair.choice}：这 {count} 对中最多只能有一对相同。",
        )
        kept = "; ".join(f"{name}: {cell}" for name, cell in zip(data.plan.keep, pair.b_cells, strict=True))
        reason = sentences(choice if count > 1 else "", f"[{kept}]" if kept else "", pair.reason)
        yield (*addresses, say(_ANSWERS[pair.decision]), f"{pair.score:.2f}", say(reason)), str(pair.id)


def decision_in(data: AddressData, row: SheetLine) -> Answer | None:
    """The decision in a row of a review sheet, if it is a new one."""
    answer = row.cells[_ANSWER]
    if not answer.strip():
        return None
    if row.name is None:
        raise InputError("Its pair id is missing, or belongs to another job.", "配对编号缺失，或属于另一个任务。")
    pair = find_pair(data, row.name)
    if row.differs(_ADDRESS_A, pair.a_text) or row.differs(_ADDRESS_B, pair.b_text):
        raise InputError(
            "Its addresses do not match its pair id. Were only some columns sorted?",
            "地址与配对编号不符，是否只对部分列排了序？",
        )
    verdict = "exact" if means_yes(answer) else verdict_named(answer)
    if not verdict:
        raise InputError(f"Answer yes or no, not '{answer[:20]}'.", f"请填“是”或“否”，而不是“{answer[:20]}”。")
    is_same = verdict == "exact"
    return None if is_same == pair.decision else Answer(pair, is_same)
