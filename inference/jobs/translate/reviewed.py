"""What the jobs share whose rows are translations: listing them by risk, reporting them, and taking corrections."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict
from typing import Any

from inference.jobs.review.sheet import SheetLine
from inference.jobs.reviewable import Correction, ReviewableJob
from inference.jobs.translate import review
from inference.jobs.translate.data import TranslationData
from inference.jobs.translate.plan import TranslationPlan
from inference.jobs.translate.report import Report
from inference.store.job_rows import ReviewRow


class JobOfTranslations(ReviewableJob[TranslationPlan, TranslationData, review.Change]):
    sheet = review.SHEET

    def rows(self, search: str, start: int, count: int) -> tuple[int, list[ReviewRow]]:
        """How many rows hold `search`, and some of them: those that were flagged and then the others, each by risk."""
        total, rows = self.data.rows.listing(search, start, count)
        return total, [row._replace(place=self.data.place(row.file, row.place)) for row in rows]

    def flagged(self, start: int, count: int) -> tuple[int, list[dict[str, Any]]]:
        return self.data.progress.flagged, list(map(self._as_json, self.data.rows.flagged(start, count)))

    def all_rows(self, start: int, count: int) -> tuple[int, list[dict[str, Any]]]:
        """As `flagged` gives them, with the others after them."""
        total, rows = self.data.rows.listing("", start, count)
        return total, list(map(self._as_json, rows))

    def _as_json(self, row: ReviewRow) -> dict[str, Any]:
        return {"row": row.name, "model": row.model or None, **asdict(self.data.reported(row))}

    def _listed(self, report: Report, most: int) -> list[str]:
        """Lines for a terminal."""
        lines = [f"  {row.place} [{row.language}] {row.code}: {row.reason}" for row in report.flagged[:most]]
        for note in report.notes[:most]:
            lines.append(
                "  " + ": ".join(filter(None, (note.place, note.source and repr(note.source[:40]), note.reason)))
            )
        if max(len(report.flagged), len(report.notes)) > most:
            lines.append("  ... --report FILE lists them all.")
        return lines

    def report(self) -> Report:
        return self.data.report()

    def report_json(self) -> bytes:
        return self.report().to_json().encode()

    def _refresh_flag_count(self) -> None:
        """Bring the count in the list of jobs up to date. A running job keeps its own."""
        record, progress = self.data.record, self.data.progress
        if not record.is_active and record.progress.get("flagged") != progress.flagged:
            self.data.save_progress(progress)

    def _checked(self, correction: Correction) -> review.Change:
        row = review.row_named(self.data, correction.row)
        return row, review.checked(row, correction.translation or "")

    def _apply(self, changes: Sequence[review.Change]) -> int:
        count = review.apply(self.data, changes)
        self._refresh_flag_count()
        return count

    def _sheet_rows(self, say: Callable[[str], str]) -> Iterable[tuple[Sequence[str], str]]:
        return review.sheet_rows(self.data, say)

    def _change_in(self, row: SheetLine) -> review.Change | None:
        return review.change_in(self.data, row)
