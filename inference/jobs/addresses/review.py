"""A person's decisions on an address job's pairs."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from inference.core.errors import InputError
from inference.core.message import Message
from inference.jobs.addresses.data import AddressData
from inference.jobs.review.answers import means_yes
from inference.jobs.review.sheet import ReviewSheet, SheetLine
from inference.matching.aliases import learnt_from
from inference.matching.models.labels import verdict_named
from inference.matching.parsing.parse import parse
from inference.store.address_rows import StoredPair
from inference.store.aliases import Decisions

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
    task="Decide the doubtful pairs",
    instruction="Answer yes or no for each pair.",
    outcome="pairs decided",
)
_ANSWERS = {True: Message("yes", "是"), False: Message("no", "否"), None: ""}
# Past this many pairs, grouping again takes too long to do at each click. It is done for the download.
_SETTLED_AT_ONCE = 20_000

# A pair, and whether it is the same. None takes a decision back.
Decision = tuple[StoredPair, bool | None]


def find_pair(data: AddressData, number: str) -> StoredPair:
    pair = data.rows.pair(int(number)) if re.fullmatch("[0-9]{1,15}", number) else None
    if not pair:
        raise InputError("This job has no such pair.", "该任务中没有这一对地址。")
    return pair


def decide(data: AddressData, decisions: Sequence[Decision]) -> None:
    """Store decisions. Each is remembered for later jobs, with any alias that it implies."""
    data.require_done()
    remembered = []
    for pair, is_same in decisions:
        a, b = parse(pair.a_text), parse(pair.b_text)
        remembered.append(((a.plain, b.plain), is_same, learnt_from(a, b) if is_same else None))
    Decisions(data.repository.home, data.settings.level).save(remembered)
    data.rows.decide((pair.id, is_same) for pair, is_same in decisions)
    if len(decisions) > 1 or data.rows.pair_count() <= _SETTLED_AT_ONCE:
        data.settle()
    else:
        data.unsettle()
        data.save_progress(replace(data.progress, flagged=data.rows.open_count()))


def sheet_rows(data: AddressData, say: Callable[[str], str]) -> Iterator[tuple[Sequence[str], str]]:
    _, pairs = data.rows.listing("doubtful", data.settings.threshold)
    for pair in pairs:
        addresses = pair.a_place, pair.a_text, pair.b_place, pair.b_text
        yield (*addresses, say(_ANSWERS[pair.decision]), f"{pair.score:.2f}", say(pair.reason)), str(pair.id)


def decision_in(data: AddressData, row: SheetLine) -> Decision | None:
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
    return None if is_same == pair.decision else (pair, is_same)
