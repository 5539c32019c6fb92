"""A person's decisions on an address job's pairs: one at a time, or from a workbook."""

import re
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path

from inference.core.errors import InputError
from inference.core.message import Message, chinese, prefixed
from inference.formats.tables.xlsx.new_workbook import table_as_xlsx
from inference.jobs.addresses.job import AddressJob
from inference.jobs.addresses.plan import AddressProgress
from inference.jobs.answers import means_yes
from inference.jobs.paths import naming
from inference.jobs.translate.review_sheet import Imported, checksum, sheet_rows
from inference.matching.models.labels import verdict_named
from inference.matching.parsing.aliases import learnt_from
from inference.matching.parsing.parse import parse
from inference.store.address_rows import StoredPair
from inference.store.aliases import Decisions

_HEADERS = {
    Message("Row A", "行 A"): 9,
    Message("Address A", "地址 A"): 45,
    Message("Row B", "行 B"): 9,
    Message("Address B", "地址 B"): 45,
    Message("Same? (yes or no)", "是否相同（是或否）"): 18,
    Message("Score", "分数"): 8,
    Message("Reason", "原因"): 60,
    Message("Pair id", "配对编号"): 22,
}
_A, _B, _ANSWER, _KEY = 1, 3, 4, 7
# The format's version, the job and the pair.
_PAIR_ID = re.compile(r"v1:([0-9a-f]{8}):([0-9]{1,15})")
# Past this many pairs, grouping again takes too long to do at each click. It is done for the download.
_SETTLED_AT_ONCE = 20_000


def find_pair(job: AddressJob, number: str) -> StoredPair:
    pair = job.rows.pair(int(number)) if re.fullmatch("[0-9]{1,15}", number) else None
    if not pair:
        raise InputError("This job has no such pair.", "该任务中没有这一对地址。")
    return pair


def decide(job: AddressJob, decisions: Sequence[tuple[StoredPair, bool | None]]) -> None:
    """None takes a decision back. Each is remembered for later jobs, with any alias that it implies."""
    job.require_done()
    remembered = []
    for pair, is_same in decisions:
        a, b = parse(pair.a_text), parse(pair.b_text)
        remembered.append(((a.plain, b.plain), is_same, learnt_from(a, b) if is_same else None))
    Decisions(job.desk.home, job.settings.level).save(remembered)
    job.rows.decide((pair.id, is_same) for pair, is_same in decisions)
    job.jobs.note_edit(job.id)
    if len(decisions) > 1 or job.rows.pair_count() <= _SETTLED_AT_ONCE:
        job.settle()
    else:
        progress = replace(AddressProgress.of(job.record.progress), flagged=job.rows.open_count())
        job.desk.jobs.set_progress(job.id, asdict(progress))


def export_sheet(job: AddressJob, *, in_chinese: bool = False) -> bytes:
    job.require_done()
    say = chinese if in_chinese else str
    answers = {True: say(Message("yes", "是")), False: say(Message("no", "否")), None: ""}
    rows = (
        (
            own.a_place,
            own.a_text,
            own.b_place,
            own.b_text,
            answers[own.decision],
            f"{own.score:.2f}",
            say(own.reason),
            f"v1:{job.id}:{own.id}",
        )
        for own in job.rows.listing("doubtful", job.settings.threshold)[1]
    )
    return table_as_xlsx({say(name): width for name, width in _HEADERS.items()}, rows, [_ANSWER])


def import_sheet(job: AddressJob, path: Path) -> Imported:
    """Pairs without an answer stay as they are, so a half-done sheet is safe."""
    decisions, refused = [], []
    with naming(path.name):
        for number, cells in sheet_rows(path, job.settings.max_file_mb, list(_HEADERS), (_ANSWER, _KEY)):
            try:
                if cells[_ANSWER].strip():
                    decisions.append(_decision(job, cells))
            except InputError as error:
                refused.append(prefixed(Message(f"Row {number}", f"第 {number} 行"), error.message))
    changed = [(pair, is_same) for pair, is_same in decisions if pair.decision != is_same]
    if changed:
        decide(job, changed)
    return Imported(len(changed), refused)


def _decision(job: AddressJob, cells: Sequence[str]) -> tuple[StoredPair, bool]:
    key = _PAIR_ID.fullmatch(cells[_KEY].strip())
    if not key or key[1] != job.id:
        raise InputError("Its pair id is missing, or belongs to another job.", "配对编号缺失，或属于另一个任务。")
    pair = find_pair(job, key[2])
    if any(cells[at] and checksum(cells[at]) != checksum(text) for at, text in ((_A, pair.a_text), (_B, pair.b_text))):
        raise InputError(
            "Its addresses do not match its pair id. Were only some columns sorted?",
            "地址与配对编号不符，是否只对部分列排了序？",
        )
    verdict = "exact" if means_yes(cells[_ANSWER]) else verdict_named(cells[_ANSWER])
    if not verdict:
        raise InputError(
            f"Answer yes or no, not '{cells[_ANSWER][:20]}'.", f"请填“是”或“否”，而不是“{cells[_ANSWER][:20]}”。"
        )
    return pair, verdict == "exact"
