"""Doing whatever a stored address job still lacks: its addresses, then its pairs, a batch at a time."""

from contextlib import closing
from pathlib import Path

from inference.jobs.addresses.candidates import candidates_for
from inference.jobs.addresses.data import AddressData
from inference.jobs.addresses.matchers import matcher_for
from inference.jobs.addresses.pair_scoring import PairScorer, scored_batches
from inference.jobs.tracker import Tracker
from inference.store.aliases import Decisions
from inference.store.job.address_rows import StoredAddress

# The share of the time that is over when every pair has been scored.
_SCORED = 0.9


class AddressWork:
    def __init__(self, job: AddressData, tracker: Tracker) -> None:
        self._job, self._tracker, self._progress = job, tracker, tracker.progress

    def run(self) -> list[Path]:
        """Score what is missing, and return the paths that were written."""
        job = self._job
        self._tracker.restart_clock()
        if job.plan.kind == "pairs":
            self._score_pairs()
        else:
            self._score_candidates()
        self._advance(_SCORED)
        job.outcome().count_into(self._progress)
        written = [Path(job.plan.out)] if job.plan.out else []
        for path in written:
            with job.repository.fetching(job.id), job.delivery.writing(path, job.access()) as file:
                job.write_result(file, path.name)
        self._advance(1)
        return written

    def _advance(self, share: float) -> None:
        self._progress.share = share
        self._tracker.tick()

    def _score_pairs(self) -> None:
        """Score a table of pairs. The addresses of row n are 2n and 2n + 1."""
        job = self._job
        if not job.rows.state():
            rows = list(job.columns().records())
            stored = (StoredAddress(text, row.place) for row in rows for text in row.texts)
            job.rows.add_addresses(stored, range(0, 2 * len(rows), 2), scored=0)
            del rows
        texts, first = job.rows.texts(), job.rows.state()["scored"]
        scorer = PairScorer(job.settings, job.files.aliases(), self._decided())
        with closing(scored_batches(scorer, texts, first)) as scored:
            for batch in scored:
                job.rows.add_pairs(
                    ((2 * row, 2 * row + 1, *score) for row, score in enumerate(batch, first)), first + len(batch)
                )
                first += len(batch)
                self._advance(_SCORED * 2 * first / len(texts))

    def _score_candidates(self) -> None:
        job = self._job
        # Wrong columns are refused before a model is loaded.
        tables = [] if job.rows.state() else [job.address_table(file) for file in job.files.files()]
        self._progress.total = len(tables[0].texts) if tables else self._progress.total
        matcher, before = matcher_for(job.settings, job.files.aliases()), 0 if tables else self._progress.share
        candidates = candidates_for(
            job.plan.kind, job.rows, matcher, lambda share: self._advance(max(_SCORED * share, before))
        )
        if tables:
            candidates.read(tables)
        else:
            candidates.read_again()
        del tables
        candidates.score(self._decided())

    def _decided(self) -> dict[tuple[str, str], bool]:
        return Decisions(self._job.repository.home, self._job.settings.level).all()
