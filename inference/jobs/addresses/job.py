"""The job that matches pairs of addresses, de-duplicates a table, or links one to a reference."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from sqlite3 import Connection
from typing import IO, Any

from inference.core.errors import InputError
from inference.core.settings import Settings
from inference.formats import converted_name
from inference.formats.tables.opening import require_table
from inference.jobs.addresses import review
from inference.jobs.addresses.data import TABLE, AddressData
from inference.jobs.addresses.matchers import alias_table
from inference.jobs.addresses.plan import AddressPlan
from inference.jobs.addresses.work import AddressWork
from inference.jobs.paths import check_outputs, named_files, naming
from inference.jobs.repository import JobRepository
from inference.jobs.review.sheet import SheetLine
from inference.jobs.reviewable import Correction, ReviewableJob
from inference.jobs.runtime import Runtime
from inference.jobs.tables import holds_table, receive_table
from inference.jobs.tracker import Tracker
from inference.jobs.uploads import Upload
from inference.store.address_rows import StoredPair
from inference.store.job_files import JobFiles

_ENDINGS = {"pairs": "matched", "dedupe": "deduped", "link": "linked"}
_MATCHED = {"pairs": "exact", "dedupe": "repeat another", "link": "linked"}


def result_name(kind: str, name: str) -> str:
    """The usual name of the result for a table called `name`."""
    path = Path(converted_name(name))
    return f"{path.stem}.{_ENDINGS[kind]}{path.suffix}"


class AddressJob(ReviewableJob[AddressPlan, AddressData, review.Decision]):
    plan_class = AddressPlan
    data_class = AddressData
    sheet = review.SHEET

    @classmethod
    def accept(
        cls, plan: AddressPlan, uploads: Sequence[Upload], repository: JobRepository, runtime: Runtime
    ) -> AddressPlan:
        settings = repository.settings
        if plan.kind == "pairs" and len(plan.columns) != 2:
            raise InputError("Choose the two columns to compare.", "请选择要比较的两列。")
        for upload, out in zip(uploads, (plan.out or "", ""), strict=False):
            with naming(upload.path.name):
                require_table(upload.path.name, out)
        read = [*(upload.path for upload in uploads), *named_files(settings.aliases, settings.match_model)]
        check_outputs(named_files(plan.out), read)
        return replace(plan, aliases=alias_table(settings, repository.home))

    @classmethod
    def _receive_upload(
        cls, connection: Connection, files: JobFiles, upload: Upload, plan: AddressPlan, settings: Settings
    ) -> None:
        number, notes = receive_table(connection, files, upload, settings, plan.settings["encoding"])
        files.set_notes(connection, number, "read", notes if number == TABLE else [])

    def _holds(self, number: int, upload: Upload) -> bool:
        return holds_table(self.data.files, number, upload, self.data.settings)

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
        return self.data.rows.listing(which, self.threshold, start, count)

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
        return [*(f"  {note.reason}" for note in self.notes(most)), summary]

    def _result_name(self) -> str:
        self.data.require_done()
        return result_name(self.plan.kind, self.data.name)

    def _write_result(self, file: IO[bytes], name: str, *, in_chinese: bool) -> None:
        require_table(self.data.name, name if Path(name).suffix else "")
        self.data.write_result(file, name, in_chinese=in_chinese)

    def _checked(self, correction: Correction) -> review.Decision:
        if correction.is_same is None and not correction.is_undo:
            raise InputError("Say of each pair whether it is the same: true or false.")
        return review.find_pair(self.data, correction.row), correction.is_same

    def _apply(self, changes: Sequence[review.Decision]) -> int:
        review.decide(self.data, changes)
        return len(changes)

    def _sheet_rows(self, say: Callable[[str], str]) -> Iterable[tuple[Sequence[str], str]]:
        self.data.require_done()
        return review.sheet_rows(self.data, say)

    def _change_in(self, row: SheetLine) -> review.Decision | None:
        return review.decision_in(self.data, row)
