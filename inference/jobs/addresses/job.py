"""The job that matches pairs of addresses, de-duplicates a table, or links one to a reference."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import IO, Any

from inference.core.errors import InputError
from inference.jobs.addresses import review
from inference.jobs.addresses.contradictions import contradictions
from inference.jobs.addresses.data import AddressData
from inference.jobs.addresses.plan import AddressPlan
from inference.jobs.addresses.table_job import AddressTableJob
from inference.jobs.addresses.work import AddressWork
from inference.jobs.review.sheet import SheetLine
from inference.jobs.reviewable import Correction, ReviewableJob
from inference.jobs.tracker import Tracker
from inference.matching.aliases import Alias
from inference.matching.comparing.scores import least_exact
from inference.store.job.address_rows import StoredPair

__all__ = ["AddressJob", "StoredPair"]

_OFFERS_SHOWN = 20
_MATCHED = {"pairs": "exact", "dedupe": "repeat another", "link": "linked"}


class AddressJob(AddressTableJob, ReviewableJob[AddressPlan, AddressData, review.Answer]):
    sheet = review.SHEET

    def _work(self, tracker: Tracker) -> list[Path]:
        return AddressWork(self.data, tracker).run()

    @property
    def has_begun(self) -> bool:
        return bool(self.data.rows.pair_count())

    def counts(self) -> dict[str, int]:
        progress = self.data.progress
        return {"rows": progress.total, **{name: progress.counts[name] for name in ("matched", "not_addresses")}}

    @property
    def threshold(self) -> float:
        return self.data.settings.threshold

    def set_threshold(self, threshold: object) -> None:
        self.data.require_done()
        checked = self.data.settings.changed(threshold=threshold).threshold
        self.data.save_plan(replace(self.plan, settings=self.plan.settings | {"threshold": checked}))
        self.data.settle()

    def pairs(self, which: str, start: int, count: int) -> tuple[int, list[StoredPair]]:
        """How many pairs are "doubtful", still "open", "exact" or there at "all", and some of them."""
        return self.data.rows.listing(which, least_exact(self.threshold), start, count)

    def choice_of(self, pair: StoredPair) -> list[StoredPair]:
        """The pair, with any that it excludes."""
        return self.data.rows.of_choice(pair.choice) if pair.choice else [pair]

    def kept_with(self, pair: StoredPair) -> dict[str, str]:
        return dict(zip(self.plan.keep, pair.b_cells, strict=True))

    def offered_aliases(self, pairs: Iterable[StoredPair]) -> dict[int, Alias]:
        return review.offered_aliases(self.data, pairs)

    def reject_all(self, row: str) -> None:
        """Reject a pair, and the open ones of its choice."""
        pairs = self.choice_of(review.find_pair(self.data, row))
        self.correct([Correction(str(pair.id), is_same=False) for pair in pairs if pair.decision is None])

    def offers(self) -> list[str]:
        aliases = list(dict.fromkeys(self.offered_aliases(self.data.rows.decided()).values()))
        if not aliases:
            return []
        opening = "These would make other rows match too. To keep any, put it in a csv file for: duiyi aliases import"
        return [opening, *(f"  {alias.name},{alias.same_as}" for alias in aliases[:_OFFERS_SHOWN])]

    def histogram(self) -> list[int]:
        """How many pairs score in each of so many equal steps from 0 to 1."""
        return self.data.rows.histogram()

    def flagged(self, start: int, count: int) -> tuple[int, list[dict[str, Any]]]:
        total, pairs = self.pairs("open", start, count)
        rows = [
            {
                "row": str(pair.id),
                "place1": pair.a_place,
                "address1": pair.a_text,
                "place2": pair.b_place,
                "address2": pair.b_text,
                "score": pair.score,
                "reason": pair.reason,
                "choice": str(pair.choice) if pair.choice else None,
                "kept": self.kept_with(pair),
                "alias": alias._asdict() if (alias := review.alias_from(pair)) else None,
            }
            for pair in pairs
        ]
        return total, rows

    def findings(self, most: int) -> list[str]:
        progress = self.data.progress
        figures = f"{progress.counts['matched']} {_MATCHED[self.plan.kind]}"
        if without_address := progress.counts["not_addresses"]:
            figures += f", {without_address} hold no address"
        summary = f"{progress.total} rows in {progress.seconds:.1f} s: {figures}. Pairs to check: {progress.flagged}."
        return [*self._notes_for_terminal(most), summary]

    def _write_table(self, file: IO[bytes], name: str, *, in_chinese: bool) -> None:
        self.data.write_result(file, name, in_chinese=in_chinese)

    def _checked(self, correction: Correction) -> review.Answer:
        if correction.is_same is None:
            raise InputError("Say of each pair whether it is the same: true or false.")
        return review.Answer(review.find_pair(self.data, correction.row), correction.is_same, correction.keeps_alias)

    def undo(self, names: Iterable[str]) -> int:
        return self._apply_as_edit([review.Answer(review.find_pair(self.data, name), None) for name in names])

    def _contradictions(self, changes: Sequence[review.Answer]) -> Iterable[tuple[int, str]]:
        return contradictions(self.data, [(change.pair, change.is_same) for change in changes])

    def _apply(self, changes: Sequence[review.Answer]) -> int:
        review.decide(self.data, changes)
        return len(changes)

    def _sheet_rows(self, say: Callable[[str], str], *, is_whole: bool) -> Iterable[tuple[Sequence[str], str]]:
        self.data.require_done()
        return review.sheet_rows(self.data, say, is_whole=is_whole)

    def _change_in(self, row: SheetLine) -> review.Answer | None:
        return review.decision_in(self.data, row)
