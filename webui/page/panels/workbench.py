"""The page of a job of translations, where its rows are reviewed."""

from typing import NamedTuple

from inference.core.errors import InputError
from inference.core.message import Message
from inference.core.pair import Pair
from inference.jobs.reviewable import Correction
from inference.jobs.translate.job import TranslationJob
from inference.jobs.translate.report import MEANING
from inference.jobs.translate.reviewed import JobOfTranslations, ReviewRow, RowFilter
from inference.service.workspace import Workspace
from webui.page.panels.job_views import JobView
from webui.page.panels.lists import require_sure
from webui.page.panels.parts import PAGE_ROWS, Asked, Page, Regions
from webui.page.render import ROWS_SHOWN, notice
from webui.templating import macros

ACTIONS = ("save", "undo", "mend", "term")


class _Shown(NamedTuple):
    row: ReviewRow
    before: ReviewRow | None
    after: ReviewRow | None
    terms: dict[str, str]


class Workbench(JobView[JobOfTranslations]):
    def news(self) -> object:
        progress = self._summary.progress
        return progress.flagged, min(progress.done, PAGE_ROWS)

    def head(self) -> Regions:
        failures = [] if self._summary.is_active else self._job.failures()
        return {"head": macros("translation_job").head(self._summary, failures, self._outage)}

    def body(self) -> Regions:
        job, asked, html = self._job, self._asked, macros("workbench")
        notes = macros("translation_job").notes(job.notes(ROWS_SHOWN), job.note_count(), (MEANING, "update", "columns"))
        wanted = RowFilter(asked.search, asked.state, asked.code, asked.file, asked.language)
        total, listed = job.rows(wanted, asked.start, PAGE_ROWS)
        if not listed and total and not asked.shown:
            asked.start = (total - 1) // PAGE_ROWS * PAGE_ROWS
            total, listed = job.rows(wanted, asked.start, PAGE_ROWS)
        if not (total or any(wanted) or asked.shown):
            return {"notes": notes, "tools": "", "rows": ""}
        asked.shown = asked.shown or [row.name for row in listed]
        rows = job.rows_named(asked.shown)
        # A row that has been dealt with stays in view, but has left the list.
        page = Page(asked.start, total, job.rows_named(asked.shown, wanted))
        has_news = any(row.name not in asked.shown for row in listed[: len(page.rows) or None]) or len(rows) < len(
            listed
        )
        shown = []
        for row, terms in zip(rows, job.terms_in(rows), strict=True):
            before, after = job.neighbours(row)
            shown.append(_Shown(row, before, after, terms))
        if isinstance(job, TranslationJob):
            view = job.page_view(asked.file, asked.language, asked.page, next(iter(rows), None))
            notes += html.pages(job.id, view) if view else ""
        return {
            "notes": notes,
            "tools": html.tools(job.id, wanted, *job.filter_choices(), job.plan.targets, job.plan.is_update),
            "rows": html.rows(job.id, page, shown, len(job.plan.targets) > 1, has_news),
        }


def act_on_rows(workspace: Workspace, asked: Asked) -> Regions:
    """Carry out one of `ACTIONS`. It is for the job whose row was on the screen, whatever is shown by now."""
    html, regions = macros("workbench"), {"offer": ""}
    with workspace.open_as(JobOfTranslations, asked.on) as job:  # type: ignore[type-abstract]
        if asked.action == "undo":
            rows = job.rows_named(asked.rows or [asked.row])
            count = workspace.undo(job.id, [row.name for row in rows])
            return regions | {"message": html.undone(job.id, count, None if asked.rows else next(iter(rows), None))}
        if asked.action == "term":
            return {"message": _keep_term(workspace, job, asked)}
        if asked.action == "save":
            job.correct([Correction(asked.row, asked.target)])
        else:
            regions["message"] = html.mended(job.id, job.mend(asked.rows, asked.old, asked.new))
        offer = job.offer_after(asked.row) if job.id == asked.job else None
    # An offer stays until there is another, since the next row may be saved before it has been read.
    return regions | {"offer": html.offer(job.id, offer)} if offer else {} if asked.action == "save" else regions


def _keep_term(workspace: Workspace, job: JobOfTranslations, asked: Asked) -> str:
    rows, terms = job.rows_named([asked.row]), workspace.lists["glossary"]
    if not (rows and asked.source.strip() and asked.target.strip()):
        raise InputError("A term needs its source and its translation.", "术语需要原文和译文。")
    term = Pair(job.plan.source, rows[0].language, asked.source, asked.target)
    require_sure(terms.replaced_by(term), asked)
    terms.save([term])
    return notice(Message("The term is in the glossary.", "已加入术语表。"), "success")
