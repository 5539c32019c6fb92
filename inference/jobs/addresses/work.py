"""Doing whatever a stored address job still lacks: its addresses, then its pairs, a batch at a time."""

from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from inference.jobs.addresses.candidates import Candidates
from inference.jobs.addresses.data import AddressData
from inference.jobs.addresses.matchers import matcher_for
from inference.jobs.addresses.pair_scoring import Decided, PairScorer, scored_batches
from inference.jobs.tracker import Tracker
from inference.store.address_rows import StoredAddress
from inference.store.aliases import Decisions

# The share of the time that is over when every pair has been scored.
_SCORED = 0.9


def joined(texts: Sequence[str]) -> str:
    """The columns of one address. A mark for an empty cell is not part of it."""
    if len(texts) == 1:
        return texts[0]
    return " ".join(text for text in texts if text.strip(" -/无") not in ("", "NA", "N/A"))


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
        texts, first = [address.text for address in job.rows.addresses()], job.rows.state()["scored"]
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
        files = [] if job.rows.state() else list(job.files.files())
        tables = [[(row.place, joined(row.texts)) for row in job.columns(file).records()] for file in files]
        self._progress.total = len(tables[0]) if tables else self._progress.total
        matcher, before = matcher_for(job.settings, job.files.aliases()), 0 if tables else self._progress.share
        scoring = Candidates(job.rows, matcher, lambda share: self._advance(max(_SCORED * share, before)))
        addresses = scoring.read(tables) if tables else scoring.read_again()
        del tables
        scoring.score(job.plan.kind, addresses, self._decided())

    def _decided(self) -> Decided:
        return Decisions(self._job.repository.home, self._job.settings.level).all()
