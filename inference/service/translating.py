"""The functions that `duiyi` exports."""

import os
import warnings
from collections.abc import Iterable, Sequence
from pathlib import Path

from inference.core.errors import DuiyiError, InputError
from inference.core.settings import load_settings
from inference.jobs.runtime import PYTHON, Runtime
from inference.jobs.translate.checking.job import CheckJob, result_name
from inference.jobs.translate.checking.plan import CheckPlan
from inference.jobs.translate.job import TranslationJob
from inference.jobs.translate.lines import LinesJob
from inference.jobs.translate.models import translator_for
from inference.jobs.translate.plan import TranslationPlan
from inference.jobs.translate.report import Flagged, Report
from inference.jobs.uploads import destination, upload_from
from inference.service.workspace import any_workspace


class FlaggedWarning(UserWarning):
    """The warning that some results should be checked by a person."""


class FlaggedError(DuiyiError):
    """Flagged results under `strict`. `results` has every result, and `flagged` the doubtful ones."""

    exit_status = 3

    def __init__(self, results: list[str], flagged: list[Flagged]) -> None:
        super().__init__(_summary(flagged))
        self.results, self.flagged = results, flagged

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), (self.results, self.flagged)


def _summary(flagged: Sequence[Flagged]) -> str:
    shown = "; ".join(f"{row.place}: {row.reason}" for row in flagged[:3])
    return f"{len(flagged)} flagged for review. {shown}{' ...' if len(flagged) > 3 else ''}"


def batch_translate(
    texts: Iterable[str], src_lang: str | None, tgt_lang: str, *, strict: bool = False, **settings: object
) -> list[str]:
    """Translate texts, and return as many, in order. `src_lang` may be "auto".

    The model is loaded on the first call and kept. Flagged results give a `FlaggedWarning`, or under `strict` a
    `FlaggedError`.

        batch_translate(["Bamboo cutting board", "SKU-0042"], "en", "de", quality="fast")
    """
    chosen = load_settings(settings)
    if isinstance(texts, str):
        raise InputError("texts must be a list of strings, not one string.")
    lines = list(texts)
    for index, line in enumerate(lines):
        if not isinstance(line, str):
            raise InputError(f"texts[{index}] is {type(line).__name__}, not a string.")
    job = LinesJob(translator_for(chosen), chosen, lines, src_lang, tgt_lang)
    job.run_to_end()
    report = job.report
    for note in report.notes:
        warnings.warn(note.reason, stacklevel=2)
    if report.flagged and strict:
        raise FlaggedError(job.translations, report.flagged)
    job.require_a_result()
    _warn(report)
    return job.translations


def translate_file(
    path: str | os.PathLike[str],
    out: str | os.PathLike[str],
    *,
    to: str | Sequence[str],
    source: str = "auto",
    columns: Sequence[str] | None = None,
    skip_columns: Sequence[str] = (),
    **settings: object,
) -> Report:
    """Translate a file, zip or folder into `out`, which is a folder where several languages make several outputs.

    After a crash, the same call goes on where this one stopped.

    translate_file("catalogue.xlsx", "catalogue.de.xlsx", to="de", columns=["title"])
    """
    chosen = load_settings(settings)
    names = [columns] if isinstance(columns, str) else list(columns or ())
    skipped = [skip_columns] if isinstance(skip_columns, str) else skip_columns
    plan = TranslationPlan.new(chosen, source, to, names, skipped_columns=skipped).delivered_to(os.fspath(out))
    upload = upload_from(Path(path), chosen)
    with any_workspace(chosen, Runtime(PYTHON)) as workspace, workspace.submitted(plan, [upload], keep=False) as job:
        assert isinstance(job, TranslationJob)
        written = job.run()
        report, failures = job.report(), job.failures()
    if failures and (upload.kind == "file" or not written):
        raise InputError(failures[0])
    if failures:
        warnings.warn(f"{len(failures)} files were copied untranslated. {failures[0]}", FlaggedWarning, stacklevel=2)
    _warn(report)
    return report


def check_file(
    path: str | os.PathLike[str],
    out: str | os.PathLike[str],
    *,
    columns: Sequence[str],
    to: str,
    source: str = "auto",
    **settings: object,
) -> Report:
    """Judge a table of translations, and write it to `out` with the columns risk, flag and reason.

    check_file("agency.xlsx", "checked.xlsx", columns=["中文", "English"], to="en")
    """
    chosen = load_settings(settings)
    upload = upload_from(Path(path), chosen)
    plan = CheckPlan.new(chosen, source, to, columns).written_to(
        destination(os.fspath(out), upload, result_name(upload.path.name))
    )
    with any_workspace(chosen, Runtime(PYTHON)) as workspace, workspace.submitted(plan, [upload], keep=False) as job:
        assert isinstance(job, CheckJob)
        job.run()
        return job.report()


def _warn(report: Report) -> None:
    if report.flagged:
        warnings.warn(_summary(report.flagged), FlaggedWarning, stacklevel=3)
