"""The job that judges a table of sources and their translations. It loads no translator."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from sqlite3 import Connection
from typing import IO

from inference.core.errors import InputError
from inference.core.message import chinese
from inference.core.settings import Settings
from inference.formats import converted_name, extension_of
from inference.formats.tables.headers import fold
from inference.formats.tables.opening import is_table, require_table
from inference.jobs.paths import check_outputs, named_files, naming
from inference.jobs.repository import JobRepository
from inference.jobs.runtime import Runtime
from inference.jobs.tables import holds_table, receive_table
from inference.jobs.tracker import Tracker
from inference.jobs.translate.checking.data import CheckData
from inference.jobs.translate.checking.plan import CheckPlan
from inference.jobs.translate.checking.work import run_check
from inference.jobs.translate.glossaries import chosen_terms
from inference.jobs.translate.plan import TranslationPlan
from inference.jobs.translate.reviewed import JobOfTranslations
from inference.jobs.uploads import Upload
from inference.store.job.files import JobFiles


def result_name(name: str) -> str:
    path = Path(converted_name(name))
    return f"{path.stem}.checked{path.suffix}"


class CheckJob(JobOfTranslations):
    plan_class = CheckPlan
    data_class = CheckData
    data: CheckData

    @classmethod
    def accept(
        cls, plan: TranslationPlan, uploads: Sequence[Upload], repository: JobRepository, runtime: Runtime
    ) -> TranslationPlan:
        if len(set(map(fold, plan.columns))) != 2 or len(plan.columns) != 2:
            raise InputError(
                "Choose two columns: the source, and then its translation.", "请选择两列：先选原文，再选译文。"
            )
        if len(plan.targets) != 1:
            raise InputError("Name the one language of the translations.", "请只选择译文的那一种语言。")
        if len(uploads) != 1 or not (is_table(name := uploads[0].path.name) or extension_of(name) == ".txt"):
            raise InputError(
                "Translations are checked in one csv, tsv, txt, xlsx, xls or ods table.",
                "只能检查一个 csv、tsv、txt、xlsx、xls 或 ods 表格中的译文。",
            )
        with naming(name):
            require_table(name, plan.out or "")
        settings = repository.settings
        check_outputs(named_files(plan.out, plan.report), [uploads[0].path, *named_files(settings.glossary)])
        if plan.report and plan.report == plan.out:
            raise InputError("The report and the output need different names.")
        return replace(plan, terms=chosen_terms(repository.home, settings, plan.glossaries, plan.source, plan.targets))

    @classmethod
    def _receive_upload(
        cls, connection: Connection, files: JobFiles, upload: Upload, plan: TranslationPlan, settings: Settings
    ) -> None:
        number, notes = receive_table(connection, files, upload, settings, plan.settings["encoding"])
        files.set_notes(connection, number, "read", notes)

    def _holds(self, number: int, upload: Upload) -> bool:
        return holds_table(self.data.files, number, upload, self.data.settings)

    def _work(self, tracker: Tracker) -> list[Path]:
        return run_check(self.data, tracker)

    @property
    def has_begun(self) -> bool:
        return bool(self.data.progress.done)

    def counts(self) -> dict[str, int]:
        return {"rows": self.data.progress.total}

    def findings(self, most: int) -> list[str]:
        report = self.report()
        summary = f"{report.segments} rows in {report.seconds:.1f} s: {len(report.flagged)} flagged."
        return [*self._listed(report, most), summary]

    def _result_name(self) -> str:
        self.data.require_done()
        return result_name(self.data.table.name)

    def _write_result(self, file: IO[bytes], name: str, *, in_chinese: bool) -> None:
        require_table(self.data.table.name, name if Path(name).suffix else "")
        self.data.write_result(file, name, chinese if in_chinese else str)
