"""Doing whatever a stored address job still lacks: its addresses, then its pairs, a batch at a time."""

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from itertools import islice
from pathlib import Path

from inference.core.errors import InputError
from inference.core.message import sentences
from inference.jobs.addresses.job import REFERENCE, TABLE, AddressJob
from inference.jobs.addresses.matchers import matcher_for
from inference.jobs.addresses.pair_scoring import Decided, PairScorer, decision_on, scored_batches
from inference.jobs.addresses.plan import AddressProgress
from inference.jobs.claim import Claim
from inference.jobs.paths import writing
from inference.matching.address import Address
from inference.matching.distinct import distinct
from inference.matching.grouping import batches, likely_pairs
from inference.matching.index import ReferenceIndex, candidate_pairs
from inference.matching.linking import best_candidates
from inference.matching.matcher import Matcher
from inference.matching.parse import FAULTS
from inference.matching.reasons import remarks_on
from inference.matching.scores import Match
from inference.store.address_rows import StoredAddress
from inference.store.aliases import Decisions

# The share of the time that goes on reading, and that is over when every pair has been scored.
_READ, _SCORED = 0.6, 0.9


def joined(texts: Sequence[str]) -> str:
    """The columns of one address. A mark for an empty cell is not part of it."""
    if len(texts) == 1:
        return texts[0]
    return " ".join(text for text in texts if text.strip(" -/无") not in ("", "NA", "N/A"))


class AddressWork(Claim):
    progress: AddressProgress

    def __init__(self, job: AddressJob, stop: threading.Event | None = None) -> None:
        super().__init__(job.desk.jobs, job.id, stop)
        self._job, self.progress = job, AddressProgress.of(job.record.progress)
        self._show: Callable[[AddressProgress], object] | None = None

    def run(self, show: Callable[[AddressProgress], object] | None = None) -> None:
        job, self._show, self._clock = self._job, show, time.monotonic()
        if job.plan.kind == "pairs":
            self._score_pairs()
        else:
            self._score_candidates()
        self._advance(_SCORED)
        outcome = job.outcome()
        self.progress = outcome.counted(self.progress)
        if job.plan.out:
            data = job.result(outcome, job.plan.out if Path(job.plan.out).suffix else "")
            with writing(Path(job.plan.out), job.id) as file:
                file.write(data)
        self._advance(1)

    def _advance(self, share: float) -> None:
        self.progress.share = share
        self._tick()
        if self._show:
            self._show(self.progress)

    def _score_pairs(self) -> None:
        """The addresses of row n are 2n and 2n + 1."""
        job = self._job
        if not job.rows.state():
            rows = list(job.records().rows())
            stored = (StoredAddress(text, row.place) for row in rows for text in row.texts)
            job.rows.add_addresses(stored, range(0, 2 * len(rows), 2), scored=0)
            del rows
        texts, first = [own.text for own in job.rows.addresses()], job.rows.state()["scored"]
        scorer = PairScorer(job.settings, job.rows.aliases(), self._decided())
        with closing(scored_batches(scorer, texts, first)) as scored:
            for batch in scored:
                job.rows.add_pairs(
                    ((2 * row, 2 * row + 1, *own) for row, own in enumerate(batch, first)), first + len(batch)
                )
                first += len(batch)
                self._advance(_SCORED * 2 * first / len(texts))

    def _score_candidates(self) -> None:
        job = self._job
        # Wrong columns are refused before a model is loaded.
        files = [] if job.rows.state() else [TABLE, *[REFERENCE] * (job.plan.kind == "link")]
        tables = [[(row.place, joined(row.texts)) for row in job.records(file).rows()] for file in files]
        matcher = matcher_for(job.settings, job.rows.aliases())
        addresses = self._read(tables, matcher) if tables else self._read_again(matcher)
        del tables
        count = job.rows.state()["first_reference"]
        if job.plan.kind == "link":
            index = ReferenceIndex(addresses[count:], matcher.level)

            def score(numbers: range) -> Iterator[tuple[int, int, Match]]:
                return best_candidates(addresses, numbers, count, index, matcher)
        else:
            pairs = candidate_pairs(addresses, matcher.level)

            def score(numbers: range) -> Iterator[tuple[int, int, Match]]:
                found = likely_pairs(addresses, numbers, pairs, matcher)
                return ((a, b, matcher.explained(evidence, scored)) for a, b, evidence, scored in found)

        decided = self._decided()
        for numbers in batches(range(job.rows.state()["scored"], count)):
            scored = (
                (a, b, own.score, own.reason, decision_on(addresses[a], addresses[b], decided))
                for a, b, own in score(numbers)
            )
            job.rows.add_pairs(scored, numbers.stop)
            self._advance(_READ + (_SCORED - _READ) * numbers.stop / count)

    def _read(self, tables: Sequence[Sequence[tuple[str, str]]], matcher: Matcher) -> list[Address]:
        total, before = sum(map(len, tables)) or 1, 0
        addresses: list[Address] = []
        places: list[str] = []
        self.progress.rows = len(tables[0])

        def tick(done: int) -> None:
            self._advance(_READ * (before + done) / total)

        for table in tables:
            found = distinct((text for _, text in table), matcher, tick)
            first = {found.numbers.get(text): place for place, text in reversed(table)}
            places += [first[number] for number in range(len(found.addresses))]
            addresses += found.addresses
            before += len(table)
            if table is tables[0]:
                count = len(addresses)
                rows = [
                    found.numbers[text] if text in found.numbers else -1 - FAULTS.index(found.faults[text])
                    for _, text in table
                ]
            elif not found.addresses:
                raise InputError("The reference holds no addresses in that column.", "参照表的该列中没有地址。")
        stored = (
            StoredAddress(own.text, place, own.standard, sentences(*remarks_on(own)))
            for own, place in zip(addresses, places, strict=True)
        )
        self._job.rows.add_addresses(stored, rows, scored=0, first_reference=count)
        return addresses

    def _read_again(self, matcher: Matcher) -> list[Address]:
        addresses: list[Address] = []
        stored = iter([own.text for own in self._job.rows.addresses()])
        while texts := list(islice(stored, 2000)):
            addresses += [matcher.aliases.parse(text, once=True) for text in texts]
            self._advance(self.progress.share)
        return addresses

    def _decided(self) -> Decided:
        return Decisions(self._job.desk.home, self._job.settings.level).all()
