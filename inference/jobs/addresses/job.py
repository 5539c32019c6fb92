"""One stored address job: its tables, its pairs, and the file that they make."""

import hashlib
import io
import logging
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path

from inference.core.errors import InputError, WrongState
from inference.core.message import chinese, printable
from inference.formats import converted_name, encoding_doubts, extension_of, to_readable
from inference.formats.tables.columns import Columns
from inference.formats.tables.opening import read_reference, require_table
from inference.jobs.addresses.matchers import alias_table, matcher_for
from inference.jobs.addresses.outcomes import Outcome, outcome_of
from inference.jobs.addresses.plan import KINDS, AddressPlan, AddressProgress
from inference.jobs.job import StoredJob
from inference.jobs.paths import check_outputs, naming
from inference.jobs.repository import Desk
from inference.jobs.translate.reading import contained
from inference.jobs.uploads import Upload
from inference.store.address_rows import AddressRows
from inference.store.job_files import ORIGINAL, JobFiles
from inference.store.job_list import JobRecord

logger = logging.getLogger(__name__)

TABLE, REFERENCE = 1, 2
_ENDINGS = {"pairs": "matched", "dedupe": "deduped", "link": "linked"}


def output_name(kind: str, name: str) -> str:
    own = Path(converted_name(name))
    return f"{own.stem}.{_ENDINGS[kind]}{own.suffix}"


def submit(desk: Desk, inputs: Sequence[Upload], plan: AddressPlan, origin: str) -> str:
    """A new job's id. Except from the page, an unfinished job for the same command and files is taken up."""
    settings, contents = desk.settings, []
    for given in inputs:
        with naming(given.path.name):
            require_table(given.path.name, plan.out or "" if given is inputs[0] else "")
            contents.append(given.read(settings))
    others = [Path(name).expanduser() for name in (settings.aliases, settings.match_model) if name]
    check_outputs([Path(plan.out)] if plan.out else [], [*(given.path for given in inputs), *others])
    aliases = alias_table(settings, desk.home)
    digests = [
        (given.path.absolute(), hashlib.sha256(data).digest()) for given, data in zip(inputs, contents, strict=True)
    ]
    fingerprint = "" if origin == "page" else hashlib.sha256(ascii((digests, plan, aliases)).encode()).hexdigest()
    if fingerprint and (unfinished := desk.jobs.unfinished(fingerprint)):
        logger.info("Going on with job %s", unfinished.id)
        return unfinished.id
    title = ", ".join(printable(given.path.name) for given in inputs)
    with desk.new_job(origin, fingerprint, title, asdict(plan)) as (job, database):
        files = JobFiles(database)
        AddressRows(database).add_aliases(aliases)
        for given, data in zip(inputs, contents, strict=True):
            with naming(given.path.name), contained():
                data, notes = to_readable(given.path.name, data)
                notes += encoding_doubts(given.path.name, data, settings.encoding)
            with database.transaction() as connection:
                number = files.add_input(connection, given.path.absolute(), "file")
                files.add_file(connection, number, converted_name(given.path.name), 0, "read")
                files.write(connection, number, ORIGINAL, [data])
                files.set_notes(connection, number, "read", notes if number == TABLE else [])
    return job


class AddressJob(StoredJob):
    def __init__(self, desk: Desk, job: str) -> None:
        self.desk = desk
        super().__init__(desk.jobs, job)
        self.rows = AddressRows(self.database)

    def _read_plan(self, record: JobRecord) -> None:
        if record.kind not in KINDS:
            raise InputError(f"Job {self.id} is not an address job.", f"任务 {self.id} 不是地址任务。")
        self.plan = AddressPlan.of(record.plan)
        self.settings = self.desk.settings.changed(**self.plan.settings)

    @property
    def name(self) -> str:
        return self.files.files()[TABLE].name

    def records(self, file: int = TABLE) -> Columns:
        name = self.files.files()[file].name
        columns = self.plan.columns if file == TABLE else self.plan.reference_columns
        with naming(name), contained():
            data = self.files.read(file, ORIGINAL)
            return read_reference(name, data, columns, self.plan.columns, self.settings.encoding)

    def require_done(self) -> None:
        if self.record.state != "done":
            raise WrongState("The job has not finished, so it has no result yet.", "任务尚未完成，还没有结果。")

    def set_threshold(self, threshold: object) -> None:
        self.require_done()
        self.settings = self.settings.changed(threshold=threshold)
        self.plan = replace(self.plan, settings={**self.plan.settings, "threshold": self.settings.threshold})
        self.desk.jobs.set_plan(self.id, asdict(self.plan))
        self.settle()

    def outcome(self) -> Outcome:
        """From the scores, the threshold and the decisions as they are now. It needs no model."""
        outcome = outcome_of(
            self.plan.kind, self.rows, matcher_for(self.settings, self.rows.aliases(), with_model=False)
        )
        self.rows.set_doubtful((edge.a, edge.b) for edge in outcome.doubtful)
        return outcome

    def settle(self) -> Outcome:
        """Bring the review list and the counts up to date."""
        outcome = self.outcome()
        self.desk.jobs.set_progress(self.id, asdict(outcome.counted(AddressProgress.of(self.record.progress))))
        return outcome

    def result(self, outcome: Outcome, name: str = "", *, in_chinese: bool = False) -> bytes:
        """The table with its new columns, in the format that `name` has."""
        records, output = self.records(), io.BytesIO()
        with contained():
            records.write_with(
                output, outcome.columns, outcome.values(chinese if in_chinese else str), extension_of(name or self.name)
            )
        return output.getvalue()
