"""What an address job has stored: its tables and its pairs, and the file that they make."""

from itertools import chain
from pathlib import Path
from typing import IO

from inference.core.errors import WrongState
from inference.core.message import chinese
from inference.core.segment import Note
from inference.formats import extension_of
from inference.formats.tables.columns import Columns
from inference.formats.tables.opening import read_columns, read_reference
from inference.jobs.addresses.matchers import matcher_for
from inference.jobs.addresses.outcomes import outcome_of
from inference.jobs.addresses.outcomes.outcome import Outcome
from inference.jobs.addresses.plan import AddressPlan
from inference.jobs.addresses.tables import AddressTable, address_table, left_out
from inference.jobs.data import JobData
from inference.jobs.paths import contained, naming
from inference.jobs.repository import JobRepository
from inference.matching.matcher import Matcher
from inference.store.job.address_rows import AddressRows
from inference.store.job.files import ORIGINAL

# The numbers of its files.
TABLE, REFERENCE = 1, 2


class AddressData(JobData[AddressPlan]):
    plan_class = AddressPlan

    def __init__(self, repository: JobRepository, job_id: str) -> None:
        super().__init__(repository, job_id)
        self.rows = AddressRows(self.database)
        self._outcome: Outcome | None = None
        # Files that have been opened before the work, which need not be opened again for it.
        self._looked_at: dict[int, Columns] = {}

    @property
    def name(self) -> str:
        return self.files.files()[TABLE].name

    def columns(self, file: int = TABLE) -> Columns:
        """The address columns of one of the job's files."""
        if file in self._looked_at:
            return self._looked_at.pop(file)
        name = self.files.files()[file].name
        with naming(name), contained():
            data = self.files.read(file, ORIGINAL)
            encoding, header_row = self.settings.encoding, self.settings.header_row
            if file == TABLE:
                return read_columns(name, data, self.plan.columns, encoding, header_row)
            return read_reference(name, data, self.plan.reference_columns, self.plan.columns, encoding, header_row)

    def note_left_out_columns(self) -> list[str]:
        """Say which files have more address columns than were chosen, and keep that with the job."""
        files = {} if self.plan.kind == "pairs" else self.files.files()
        self._looked_at = {number: self.columns(number) for number in files}
        found = (self._note_left_out(number, file.name, self._looked_at[number]) for number, file in files.items())
        return list(chain(*found))

    def _note_left_out(self, file: int, name: str, columns: Columns) -> list[str]:
        notices = left_out(columns, name)
        with self.database.transaction() as connection:
            self.files.set_notes(connection, file, "columns", [Note(name, "", notice) for notice in notices])
        return notices

    def address_table(self, file: int) -> AddressTable:
        name, columns = self.files.files()[file].name, self.columns(file)
        self._note_left_out(file, name, columns)
        with naming(name), contained():
            return address_table(columns, self.plan.keep if file == REFERENCE else ())

    def rules(self) -> Matcher:
        """The job's matcher, without a model."""
        return matcher_for(self.settings, self.files.aliases(), with_model=False)

    def require_done(self) -> None:
        if self.record.state != "done":
            raise WrongState("The job has not finished, so it has no result yet.", "任务尚未完成，还没有结果。")

    def outcome(self) -> Outcome:
        """What the scores, the threshold and the decisions come to now. It needs no model."""
        self._outcome = outcome = outcome_of(self.plan.kind, self.rows, self.rules())
        self.rows.set_open(outcome.doubtful, outcome.choices, outcome.overruled)
        return outcome

    def settle(self) -> Outcome:
        """Bring the review list and the counts up to date."""
        outcome, progress = self.outcome(), self.progress
        outcome.count_into(progress)
        self.save_progress(progress)
        return outcome

    def unsettle(self) -> None:
        """Leave the outcome to be worked out when the result is next written."""
        self._outcome = None

    def write_result(self, file: IO[bytes], name: str, *, in_chinese: bool = False) -> None:
        """Write the table with its new columns, in the format that `name` has."""
        outcome, columns = self._outcome or self.settle(), self.columns()
        extension = extension_of(name if Path(name).suffix else self.name)
        with contained():
            columns.write_with(
                file, [*outcome.columns, *self.plan.keep], outcome.values(chinese if in_chinese else str), extension
            )
