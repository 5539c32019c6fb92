"""The job that gives a table back with the parts of each address, its division's code and its English label."""

from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import IO, Any

from inference.core.message import chinese
from inference.formats import extension_of
from inference.jobs.addresses.data import TABLE
from inference.jobs.addresses.table_job import AddressTableJob
from inference.jobs.paths import contained
from inference.jobs.tracker import Tracker
from inference.matching.labels.parts import PARTS, parts_of
from inference.store.job.address_rows import StoredAddress

_TICK_EVERY = 2000


class ParseJob(AddressTableJob):
    """Each row is stored as an address, with its new cells, and its problem as the remark."""

    def _work(self, tracker: Tracker) -> list[Path]:
        data, progress = self.data, tracker.progress
        if not data.rows.state():
            table = data.address_table(TABLE)
            progress.total, progress.counts["not_addresses"] = len(table.texts), 0
            stored: list[StoredAddress] = []
            for place, text in zip(table.places, table.texts, strict=True):
                if len(stored) % _TICK_EVERY == 0:
                    progress.share = 0.8 * len(stored) / progress.total
                    tracker.tick()
                parts, fault, problem = parts_of(text)
                stored.append(StoredAddress(text, place, "", problem, [parts[name] or "" for name in PARTS]))
                progress.counts["not_addresses"] += bool(fault)
            progress.done, progress.flagged = len(stored), sum(bool(address.remark) for address in stored)
            tracker.save()
            data.rows.add_addresses(stored, (), scored=len(stored))
            del stored
        written = [Path(self.plan.out)] if self.plan.out else []
        for path in written:
            with data.repository.fetching(self.id), data.delivery.writing(path, data.access()) as file:
                self._write_table(file, path.name, in_chinese=False)
        progress.share = 1
        tracker.tick()
        return written

    @property
    def has_begun(self) -> bool:
        return bool(self.data.rows.state())

    def counts(self) -> dict[str, int]:
        progress = self.data.progress
        return {"rows": progress.total, "not_addresses": progress.counts["not_addresses"]}

    def flagged(self, start: int, count: int) -> tuple[int, list[dict[str, Any]]]:
        with_problems = [address for address in self.data.rows.addresses() if address.remark]
        shown = with_problems[start : start + count]
        return len(with_problems), [{"place": row.place, "address": row.text, "reason": row.remark} for row in shown]

    def first_labels(self, count: int) -> list[tuple[str, str, str]]:
        """The place, text and label of the first rows."""
        return [(row.place, row.text, row.cells[-1]) for row in islice(self.data.rows.addresses(), count)]

    def findings(self, most: int) -> list[str]:
        progress = self.data.progress
        rows = [f"  Row {row['place']}: {row['reason']}" for row in self.flagged(0, most)[1]]
        summary = f"{progress.total} rows in {progress.seconds:.1f} s. With a problem: {progress.flagged}."
        return [*self._notes_for_terminal(most), *rows, summary]

    def _write_table(self, file: IO[bytes], name: str, *, in_chinese: bool) -> None:
        def values() -> Iterator[Sequence[str]]:
            for address in self.data.rows.addresses():
                yield *address.cells, chinese(address.remark) if in_chinese else address.remark

        columns, extension = self.data.columns(), extension_of(name if Path(name).suffix else self.data.name)
        with contained():
            columns.write_with(file, [*PARTS, "problem"], values(), extension)
