"""The job that translates files, zips and folders."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from sqlite3 import Connection
from typing import IO

from inference.core.errors import DuiyiError, InputError, Untranslated, WrongState
from inference.core.message import Message, prefixed
from inference.core.segment import Flag, Note
from inference.core.settings import Settings
from inference.formats import extension_of
from inference.formats.naming import require_fitting_name
from inference.jobs.plan import model_settings
from inference.jobs.repository import JobRepository
from inference.jobs.runtime import Runtime
from inference.jobs.tracker import Tracker
from inference.jobs.translate.data import TranslationData
from inference.jobs.translate.glossaries import chosen_terms, targets_without_terms
from inference.jobs.translate.intake import trees
from inference.jobs.translate.job_model import first_model, translator_for_job
from inference.jobs.translate.outputs import Outputs
from inference.jobs.translate.plan import TranslationPlan
from inference.jobs.translate.report import nothing_translated
from inference.jobs.translate.review import page_views
from inference.jobs.translate.reviewed import JobOfTranslations, ReviewRow
from inference.jobs.translate.terminology import require_target_languages
from inference.jobs.translate.work import TranslationWork
from inference.jobs.uploads import Upload
from inference.store.job.database import JobDatabase
from inference.store.job.files import EARLIER, JobFiles, Output

_NO_TERMS = Message("The glossary file has no terms for this language pair.", "术语表文件中没有这个语言对的术语。")


class TranslationJob(JobOfTranslations):
    plan_class = TranslationPlan
    data_class = TranslationData
    may_translate = always_translates = has_partial_results = True

    @classmethod
    def accept(
        cls, plan: TranslationPlan, uploads: Sequence[Upload], repository: JobRepository, runtime: Runtime
    ) -> TranslationPlan:
        settings, source, targets = repository.settings, plan.source, plan.targets
        if plan.earlier:
            endings = {extension_of(plan.output_name(upload.path.name)) for upload in (*uploads, plan.earlier)}
            if len(uploads) > 1 or uploads[0].kind != "file" or len(targets) > 1 or len(endings) > 1:
                raise InputError(
                    "An earlier translation goes with one file of its own kind, and one language.",
                    "旧译文只能配合一个同类文件和一种目标语言使用。",
                )
        if runtime.is_server:
            profile = runtime.required_translator().profile
            source = language.code if (language := profile.source(source)) else ""
            targets = [profile.target(code).code for code in targets]
            # If a command resumes the job, it needs the model that runs here, which may be the fallback.
            plan = replace(plan, model_settings=model_settings(replace(settings, model=profile.name)))
        terms = chosen_terms(repository.home, settings, plan.glossaries, source, targets)
        if len(targets) > 1:
            require_target_languages(terms)
        return replace(
            plan,
            terms=[pair for pair in terms if pair.target_language in ("", *plan.targets)],
            without_terms=targets_without_terms(terms, plan.source, plan.targets),
        )

    @classmethod
    def receive(
        cls, database: JobDatabase, plan: TranslationPlan, uploads: Sequence[Upload], settings: Settings
    ) -> None:
        super().receive(database, plan, uploads, settings)
        with database.transaction() as connection:
            notes = [Note("glossary", code, _NO_TERMS) for code in plan.without_terms]
            JobFiles(database).set_notes(connection, 0, "glossary", notes)
            if plan.earlier:
                (number,) = JobFiles(database).files()
                data = plan.earlier.read(settings)
                JobFiles(database).write(connection, number, EARLIER + plan.targets[0], [data])

    @classmethod
    def _receive_upload(
        cls, connection: Connection, files: JobFiles, upload: Upload, plan: TranslationPlan, settings: Settings
    ) -> None:
        trees.receive(connection, files, upload, plan.applied_to(settings), Path(plan.out) if plan.out else None)

    def _holds(self, number: int, upload: Upload) -> bool:
        out = Path(self.plan.out) if self.plan.out else None
        return trees.is_stored(self.data.files, number, upload, self.data.settings, out)

    def _work(self, tracker: Tracker) -> list[Path]:
        data, work = self.data, TranslationWork(self.data, tracker)
        # Before the model is loaded, so that bad input is refused quickly.
        work.read()
        usual = self.runtime.required_translator() if self.runtime.is_server else self.runtime.translator
        with translator_for_job(data.settings, first_model(data), usual) as translator:
            written = work.translate(translator)
        if self.runtime.is_server:
            # Nobody is at a terminal to see them.
            with data.database.transaction() as connection:
                data.files.set_notes(connection, 0, "delivery", data.delivery.notes)
        if failure := data.common_failure():
            # It is a failure, and not a copy of its input.
            self._deliver_report(tracker)
            raise _error_for(failure)(prefixed(data.record.title, nothing_translated(failure)))
        return written

    @property
    def has_begun(self) -> bool:
        """Whether a model has started on it. One in a language that the model lacks would only be refused again."""
        failure = self.data.common_failure()
        is_refused = failure and _error_for(failure) is InputError
        return bool(self.data.progress.model) and not is_refused

    def retry_flagged(self, *, keep_outputs: bool = False) -> int:
        """Mark the flagged rows for the next run.

        With `keep_outputs`, the next run leaves alone the files that a command has written.
        """
        data = self.data
        with data.repository.lock(self.id):
            if count := data.rows.retry_flagged():
                if keep_outputs and data.record.state == "done":
                    data.save_plan(replace(self.plan, delivers=False, report=None))
                data.repository.set_state(self.id, "interrupted")
            return count

    def page_view(self, file: int, language: str, number: int, row: ReviewRow | None) -> page_views.PageView | None:
        return page_views.view_of(self.data, file, language, number, row)

    def page_picture(self, file: int, language: str, number: int) -> bytes:
        return page_views.picture_of(self.data, file, language, number)

    def counts(self) -> dict[str, int]:
        progress = self.data.progress
        origins = {origin: progress.counts[origin] for origin in ("translated", "cached", "skipped")}
        return {"segments": progress.total, **origins}

    def findings(self, most: int) -> list[str]:
        report = self.report()
        return [
            *self._listed(report, most),
            f"{report.segments} segments in {report.seconds:.1f} s on {report.engine}: {report.translated} translated, "
            f"{report.cached} cached, {report.skipped} skipped, {len(report.flagged)} flagged.",
        ]

    def failures(self) -> list[str]:
        return self.data.failures()

    def exit_status(self) -> int:
        if not self.failures():
            return 0
        causes = [_error_for(cause) for _, _, cause in self.data.wholly_failed()]
        return (Untranslated if Untranslated in causes else InputError).exit_status

    def why_not_whole(self) -> str:
        """Why the result still holds some of its source, for a client that cannot show flags. Empty if it does not."""
        count, first = self.data.rows.untranslated()
        if first and first.flag:
            place = self.data.place(first.file, first.place)
            return (
                f"{count:,} of its texts could not be translated, the first at {place}. "
                f"{first.flag.reason} They can be corrected in job {self.id}."
            )
        return next(iter(self.failures()), "")

    @property
    def has_result(self) -> bool:
        return bool(self._built_outputs()[1])

    def _built_outputs(self) -> tuple[Outputs, list[Output]]:
        """All outputs, and those that can be made. Files whose rows have changed are built again."""
        outputs = self.data.outputs()
        return outputs, outputs.available()

    def _result_name(self) -> str:
        outputs, available = self._built_outputs()
        if not available:
            raise WrongState("This job has nothing to download.", "该任务没有可下载的文件。")
        name = outputs.download_name(available)
        return name if self.data.record.state == "done" else f"unfinished-{name}"

    def _write_result(self, file: IO[bytes], name: str, *, in_chinese: bool) -> None:
        outputs, available = self._built_outputs()
        outputs.write_download(available, file)
        self._refresh_flag_count()

    def save(self, wanted: str | None) -> list[Path]:
        name = self._result_name()
        path = self.data.output_path(wanted, name)
        if name.endswith(".zip") and path.suffix.lower() != ".zip" and (path.is_file() or not path.exists()):
            raise InputError(f"This job's files come as a zip, so name the output {path.stem}.zip, or a folder.")
        require_fitting_name(path.name, name)
        return super().save(wanted)


def _error_for(cause: Flag) -> type[DuiyiError]:
    """Whose fault it is that every row has failed: the input's, or the model's."""
    return InputError if cause.code == "unsupported_language" else Untranslated
