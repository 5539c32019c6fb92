"""What the jobs share that read addresses from a table, and give it back with more columns."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from sqlite3 import Connection
from typing import IO

from inference.core.errors import InputError
from inference.core.settings import Settings
from inference.formats import converted_name
from inference.formats.tables.opening import require_table
from inference.jobs.addresses.data import TABLE, AddressData
from inference.jobs.addresses.matchers import alias_table
from inference.jobs.addresses.plan import AddressPlan
from inference.jobs.job import Job
from inference.jobs.paths import check_outputs, named_files, naming
from inference.jobs.repository import JobRepository
from inference.jobs.runtime import Runtime
from inference.jobs.tables import holds_table, receive_table
from inference.jobs.uploads import Upload
from inference.store.job.files import JobFiles

_ENDINGS = {"pairs": "matched", "dedupe": "deduped", "link": "linked", "parse": "parsed"}


def result_name(kind: str, name: str) -> str:
    """The usual name of the result for a table called `name`."""
    path = Path(converted_name(name))
    return f"{path.stem}.{_ENDINGS[kind]}{path.suffix}"


class AddressTableJob(Job[AddressPlan, AddressData]):
    plan_class = AddressPlan
    data_class = AddressData

    @classmethod
    def accept(
        cls, plan: AddressPlan, uploads: Sequence[Upload], repository: JobRepository, runtime: Runtime
    ) -> AddressPlan:
        settings = repository.settings
        if plan.kind == "pairs" and len(plan.columns) != 2:
            raise InputError("Choose the two columns to compare.", "请选择要比较的两列。")
        if plan.keep and plan.kind != "link":
            raise InputError("Only a link has a reference whose columns can be kept.")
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

    def cautions(self) -> list[str]:
        return self.data.note_left_out_columns()

    def _notes_for_terminal(self, most: int) -> list[str]:
        return [f"  {note.reason}" for note in self.notes(most)]

    def _result_name(self) -> str:
        self.data.require_done()
        return result_name(self.plan.kind, self.data.name)

    def _write_result(self, file: IO[bytes], name: str, *, in_chinese: bool) -> None:
        require_table(self.data.name, name if Path(name).suffix else "")
        self._write_table(file, name, in_chinese=in_chinese)

    @abstractmethod
    def _write_table(self, file: IO[bytes], name: str, *, in_chinese: bool) -> None: ...
