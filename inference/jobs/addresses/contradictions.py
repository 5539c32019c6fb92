"""Refusing an Accept that contradicts another decision of the same job, and naming that one."""

from collections.abc import Iterator, Sequence

from inference.core.message import Message
from inference.jobs.addresses.data import AddressData
from inference.matching.grouping.rulings import Rulings
from inference.store.job.address_rows import StoredPair

# A pair, and whether it is the same. None takes a decision back.
Decision = tuple[StoredPair, bool | None]


def contradictions(data: AddressData, decisions: Sequence[Decision]) -> Iterator[tuple[int, Message]]:
    """The position of each new decision that cannot be taken, and why. A Reject always can."""
    changed = {pair.id for pair, _ in decisions}
    earlier = [(pair, pair.decision) for pair in data.rows.decided() if pair.id not in changed]
    return (_of_links if data.plan.kind == "link" else _of_merges)(data, earlier, decisions)


def _of_links(
    data: AddressData, earlier: Sequence[Decision], decisions: Sequence[Decision]
) -> Iterator[tuple[int, Message]]:
    linked = {pair.a: pair for pair, is_same in earlier if is_same}
    for at, (pair, is_same) in enumerate(decisions):
        if is_same and (other := linked.setdefault(pair.a, pair)).id != pair.id:
            yield (
                at,
                Message(
                    f"Row {pair.a_place} is accepted for row {other.b_place} of the reference ({other.b_text}), so it "
                    f"cannot be row {pair.b_place} too. Choose one.",
                    f"第 {pair.a_place} 行已确认为参照表第 {other.b_place} 行（{other.b_text}），"
                    f"不能同时是第 {pair.b_place} 行。只能选一个。",
                ),
            )


def _of_merges(
    data: AddressData, earlier: Sequence[Decision], decisions: Sequence[Decision]
) -> Iterator[tuple[int, Message]]:
    """Addresses are known by their text here, since a table of pairs has one address in many rows."""
    matcher = data.rules()
    texts = list({text for pair, _ in (*earlier, *decisions) for text in (pair.a_text, pair.b_text)})
    numbers = {text: number for number, text in enumerate(texts)}
    rulings = Rulings(lambda a, b: matcher.apartness(matcher.aliases.parse(texts[a]), matcher.aliases.parse(texts[b])))
    for pair, is_same in (*earlier, *(decision for decision in decisions if decision[1] is False)):
        (rulings.accept if is_same else rulings.reject)(numbers[pair.a_text], numbers[pair.b_text])
    for at, (pair, is_same) in enumerate(decisions):
        ends = numbers[pair.a_text], numbers[pair.b_text]
        if is_same and (found := rulings.obstacle(*ends)):
            yield at, _named(texts[found.a], texts[found.b], is_rejected=found.is_rejected)
        elif is_same:
            rulings.accept(*ends)


def _named(a: str, b: str, *, is_rejected: bool) -> Message:
    if is_rejected:
        return Message(
            f"Accepting this would join '{a}' and '{b}', which were rejected as different. Undo that first.",
            f"确认这一对会合并“{a}”和“{b}”，而它们已被确认为不同。请先撤销那个决定。",
        )
    return Message(
        f"With what is accepted already, this would join '{a}' and '{b}', which differ. Choose one.",
        f"连同已确认的配对，这会合并“{a}”和“{b}”，而它们并不相同。只能选一个。",
    )
