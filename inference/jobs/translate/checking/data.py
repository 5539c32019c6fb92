"""What a check has stored: a segment and a result for each row of its table, blank ones too."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO

from inference.core.errors import WrongState
from inference.formats import extension_of
from inference.formats.tables.columns import Columns
from inference.formats.tables.opening import read_columns
from inference.formats.tables.table import Figure
from inference.jobs.paths import contained, naming
from inference.jobs.translate.checking.plan import CheckPlan
from inference.jobs.translate.data import TranslationData
from inference.store.job.files import ORIGINAL, File


class CheckData(TranslationData):
    plan_class = CheckPlan

    @property
    def table(self) -> File:
        return next(iter(self.files.files().values()))

    def columns(self) -> Columns:
        with naming(self.table.name), contained():
            data = self.files.read(self.table.id, ORIGINAL)
            return read_columns(
                self.table.name, data, self.plan.columns, self.settings.encoding, self.settings.header_row
            )

    def require_done(self) -> None:
        if self.record.state != "done":
            raise WrongState("The job has not finished, so it has no result yet.", "任务尚未完成，还没有结果。")

    def write_result(self, file: IO[bytes], name: str, say: Callable[[str], str] = str) -> None:
        """The table with its new columns. The translations stay as they came, and corrections get a column."""
        columns, has_corrections = self.columns(), self.rows.has_edited_rows()

        def values() -> Iterator[list[str]]:
            for record, row in zip(columns.records(), self.rows.in_order(self.plan.targets[0]), strict=True):
                flag = row.flag if row.is_flagged else None
                risk = Figure(f"{0 if row.is_checked else row.risk:g}")
                corrected = (
                    row.translation if row.is_edited and row.translation.strip() != record.texts[1].strip() else ""
                )
                yield [
                    risk,
                    flag.code if flag else "",
                    say(flag.reason) if flag else "",
                    *[corrected] * has_corrections,
                ]

        names = ["risk", "flag", "reason", *["corrected"] * has_corrections]
        with contained():
            columns.write_with(file, names, values(), extension_of(name if Path(name).suffix else self.table.name))
