"""`ReviewableJob`: a job whose rows a person can correct, one at a time or in a workbook."""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, ClassVar, Generic, NamedTuple, TypeVar

from inference.core.errors import InputError
from inference.core.message import Message, chinese, prefixed
from inference.formats.naming import require_fitting_name
from inference.jobs.data import PlanType
from inference.jobs.job import AnyJob, Data, Job
from inference.jobs.paths import naming
from inference.jobs.review.sheet import ReviewSheet, SheetLine

# A correction that has been checked, in the form in which its kind of job applies it.
Change = TypeVar("Change")


class Correction(NamedTuple):
    # As `flagged` names it.
    row: str
    translation: str | None = None
    # For a pair of addresses.
    is_same: bool | None = None
    # With an Accept: the alias that follows from it is wanted too.
    keeps_alias: bool = False


class Imported(NamedTuple):
    corrected: int
    # Why each of the other changes was not taken.
    refused: Sequence[str]


class ReviewableJob(Job[PlanType, Data], Generic[PlanType, Data, Change]):
    sheet: ClassVar[ReviewSheet]

    @abstractmethod
    def _checked(self, correction: Correction) -> Change:
        """Refuse a correction that names no row, or would break the result."""

    @abstractmethod
    def _apply(self, changes: Sequence[Change]) -> int:
        """Store changes, remember them for later jobs, and return how many rows they changed."""

    @abstractmethod
    def _sheet_rows(self, say: Callable[[str], str], *, is_whole: bool) -> Iterable[tuple[Sequence[str], str]]:
        """The cells of each flagged row, or of every row, before its id, and what that id is to say of it."""

    @abstractmethod
    def _change_in(self, row: SheetLine) -> Change | None:
        """What a person has changed in one row of a sheet, if anything."""

    @abstractmethod
    def undo(self, names: Iterable[str]) -> int:
        """Take back what a person has said of some rows, here and for later jobs. Gives how many rows changed."""

    def _contradictions(self, changes: Sequence[Change]) -> Iterable[tuple[int, str]]:
        """The position of each change that cannot hold beside the others or earlier ones, and why."""
        return ()

    def offers(self) -> list[str]:
        """For a terminal: what else could be done with the corrections so far."""
        return []

    def correct(self, corrections: Sequence[Correction]) -> int:
        """Take all of the corrections or none, and return how many rows they changed."""
        changes = [self._checked(correction) for correction in corrections]
        for _, reason in self._contradictions(changes):
            raise InputError(reason, chinese(reason))
        return self._apply_as_edit(changes)

    def _apply_as_edit(self, changes: Sequence[Change]) -> int:
        count = self._apply(changes)
        self.data.repository.note_edit(self.id)
        return count

    def review_sheet(self, *, in_chinese: bool = False, is_whole: bool = False) -> bytes:
        say = chinese if in_chinese else str
        return self.sheet.write(self.id, self._sheet_rows(say, is_whole=is_whole), say)

    def save_review_sheet(self, wanted: str | None, *, is_whole: bool = False) -> Path:
        path = self.data.output_path(wanted, f"review-{self.id}.xlsx")
        require_fitting_name(path.name, "review.xlsx")
        self.data.delivery.write(path, self.review_sheet(is_whole=is_whole), self.data.access())
        return path

    def import_review_sheet(self, path: Path) -> Imported:
        """Take the rows that were changed or answered. The others stay flagged, so a half-done sheet is safe."""
        changes: list[Change] = []
        numbers: list[int] = []
        refusals: list[tuple[int, str]] = []
        with naming(path.name):
            for row in self.sheet.read(self.id, path, self.data.settings.max_file_mb):
                try:
                    if (change := self._change_in(row)) is not None:
                        changes.append(change)
                        numbers.append(row.number)
                except InputError as error:
                    refusals.append((row.number, error.message))
        contradictions = dict(self._contradictions(changes))
        refusals += [(numbers[at], reason) for at, reason in contradictions.items()]
        changes = [change for at, change in enumerate(changes) if at not in contradictions]
        refused = [prefixed(Message(f"Row {row}", f"第 {row} 行"), reason) for row, reason in sorted(refusals)]
        return Imported(self._apply_as_edit(changes) if changes else 0, refused)


def reviewable(job: AnyJob) -> ReviewableJob[Any, Any, Any]:
    """The job, if its kind can be reviewed."""
    if not isinstance(job, ReviewableJob):
        raise InputError(
            f"The rows of job {job.id} cannot be corrected here. Its output marks them, in the column 'flags'.",
            f"任务 {job.id} 的行无法在这里修正，请查看输出中的 flags 列。",
        )
    return job
