"""Doing whatever a stored address job still lacks: its addresses, then its pairs, a batch at a time."""

import threading
import time
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path

from inference.jobs.addresses.candidates import Candidates
from inference.jobs.addresses.job import REFERENCE, TABLE, AddressJob
from inference.jobs.addresses.matchers import matcher_for
from inference.jobs.addresses.outcomes import Outcome
from inference.jobs.addresses.pair_scoring import Decided, PairScorer, scored_batches
from inference.jobs.addresses.plan import AddressProgress
from inference.jobs.claim import Claim
from inference.store.address_rows import StoredAddress
from inference.store.aliases import Decisions

# The share of the time that is over when every pair has been scored.
_SCORED = 0.9


def joined(texts: Sequence[str]) -> str:
    """The columns of one address. A mark for an empty cell is not part of it."""
    if len(texts) == 1:
        return texts[0]
    return " ".join(text for text in texts if text.strip(" -/无") not in ("", "NA", "N/A"))


class AddressWork(Claim):
    progress: AddressProgress
    # Once it has run.
    outcome: Outcome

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
        self.outcome = outcome = job.outcome()
        self.progress = outcome.counted(self.progress)
        if job.plan.out:
            with job.jobs.fetching(job.id):
                data = job.result(outcome, job.plan.out if Path(job.plan.out).suffix else "")
                job.delivery().write(Path(job.plan.out), data, job.access())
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
            rows = list(job.records().records())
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
        tables = [[(row.place, joined(row.texts)) for row in job.records(file).records()] for file in files]
        self.progress.rows = len(tables[0]) if tables else self.progress.rows
        matcher, before = matcher_for(job.settings, job.rows.aliases()), 0 if tables else self.progress.share
        scoring = Candidates(job.rows, matcher, lambda share: self._advance(max(_SCORED * share, before)))
        addresses = scoring.read(tables) if tables else scoring.read_again()
        del tables
        scoring.score(job.plan.kind, addresses, self._decided())

    def _decided(self) -> Decided:
        return Decisions(self._job.desk.home, self._job.settings.level).all()
