"""What an address job has stored: its tables and its pairs, and the file that they make."""

from pathlib import Path
from typing import IO

from inference.core.errors import WrongState
from inference.core.message import chinese
from inference.formats import extension_of
from inference.formats.tables.columns import Columns
from inference.formats.tables.opening import read_reference
from inference.jobs.addresses.matchers import matcher_for
from inference.jobs.addresses.outcomes import Outcome, outcome_of
from inference.jobs.addresses.plan import AddressPlan
from inference.jobs.data import JobData
from inference.jobs.paths import contained, naming
from inference.jobs.repository import JobRepository
from inference.store.address_rows import AddressRows
from inference.store.job_files import ORIGINAL

# The numbers of its files.
TABLE, REFERENCE = 1, 2


class AddressData(JobData[AddressPlan]):
    plan_class = AddressPlan

    def __init__(self, repository: JobRepository, job_id: str) -> None:
        super().__init__(repository, job_id)
        self.rows = AddressRows(self.database)
        self._outcome: Outcome | None = None

    @property
    def name(self) -> str:
        return self.files.files()[TABLE].name

    def columns(self, file: int = TABLE, data: bytes | None = None) -> Columns:
        """The address columns of one of the job's files, or of other `data` in its place."""
        name = self.files.files()[file].name
        names = self.plan.columns if file == TABLE else self.plan.reference_columns
        with naming(name), contained():
            data = self.files.read(file, ORIGINAL) if data is None else data
            return read_reference(name, data, names, self.plan.columns, self.settings.encoding)

    def require_done(self) -> None:
        if self.record.state != "done":
            raise WrongState("The job has not finished, so it has no result yet.", "任务尚未完成，还没有结果。")

    def outcome(self) -> Outcome:
        """What the scores, the threshold and the decisions come to now. It needs no model."""
        matcher = matcher_for(self.settings, self.files.aliases(), with_model=False)
        self._outcome = outcome_of(self.plan.kind, self.rows, matcher)
        self.rows.set_doubtful((edge.a, edge.b) for edge in self._outcome.doubtful)
        return self._outcome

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
            columns.write_with(file, outcome.columns, outcome.values(chinese if in_chinese else str), extension)
