"""What the jobs share whose rows are translations: listing them by risk, reporting them, and taking corrections."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, replace
from typing import Any

from inference.core.errors import WrongState
from inference.core.languages import all_languages
from inference.core.pair import Pair
from inference.jobs.review.sheet import SheetLine
from inference.jobs.reviewable import Correction, ReviewableJob
from inference.jobs.translate.briefs import glossary_for
from inference.jobs.translate.data import TranslationData
from inference.jobs.translate.plan import TranslationPlan
from inference.jobs.translate.report import Report
from inference.jobs.translate.review import correcting, mending, sheets, undoing
from inference.store.job.review_rows import RowFilter
from inference.store.job.rows import ReviewRow
from inference.store.pairs import Terms
from inference.translation.text.glossary import Glossary

__all__ = ["JobOfTranslations", "ReviewRow", "RowFilter"]


class JobOfTranslations(ReviewableJob[TranslationPlan, TranslationData, correcting.Change]):
    sheet = sheets.SHEET

    def rows(self, wanted: RowFilter, start: int, count: int) -> tuple[int, list[ReviewRow]]:
        """How many rows pass a filter, and some of them: those that were flagged and then the others, each by risk."""
        total, rows = self.data.review.listing(wanted, start, count)
        return total, self._placed(rows)

    def rows_named(self, names: Iterable[str], wanted: RowFilter | None = None) -> list[ReviewRow]:
        return self._placed(self.data.review.named(map(correcting.key_of, names), wanted or RowFilter()))

    def _placed(self, rows: Iterable[ReviewRow]) -> list[ReviewRow]:
        return [row._replace(place=self.data.place(row.file, row.place)) for row in rows]

    def neighbours(self, row: ReviewRow) -> list[ReviewRow | None]:
        return self.data.review.neighbours(row)

    def terms_in(self, rows: Sequence[ReviewRow]) -> list[dict[str, str]]:
        """For each row, today's terms that occur in its source, with their translations."""
        languages, stored, own = all_languages(), Terms(self.data.repository.home), self.data.files.terms()
        source = languages.get(self.plan.source)
        glossaries = {
            code: [glossary_for(stored, (), source, languages[code]), Glossary(own, source, languages[code])]
            for code in {row.language for row in rows}
        }
        return [
            {
                hit.source: hit.target
                for glossary in glossaries[row.language]
                if glossary
                for hit in glossary.find(row.source, plurals=True)
            }
            for row in rows
        ]

    def filter_choices(self) -> tuple[dict[str, int], dict[int, str]]:
        """The kinds of flag, each with its rows still to check, and the names of the files."""
        return self.data.review.codes(), {
            file.id: self.data.labels[file.id] for file in self.data.files.files().values() if file.end > file.first
        }

    def flagged(self, start: int, count: int) -> tuple[int, list[dict[str, Any]]]:
        return self.data.progress.flagged, list(map(self._as_json, self.data.rows.flagged(start, count)))

    def all_rows(self, start: int, count: int) -> tuple[int, list[dict[str, Any]]]:
        """As `flagged` gives them, with the others after them."""
        total, rows = self.data.review.listing(RowFilter(), start, count)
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

    def _checked(self, correction: Correction) -> correcting.Change:
        row = correcting.row_named(self.data, correction.row)
        return row, correcting.checked(row, correction.translation or "")

    def _contradictions(self, changes: Sequence[correcting.Change]) -> Iterable[tuple[int, str]]:
        return correcting.conflicts(self.data, changes)

    def _apply(self, changes: Sequence[correcting.Change]) -> int:
        count = correcting.apply(self.data, changes)
        self._refresh_flag_count()
        return count

    def offer_after(self, name: str) -> mending.Offer | None:
        """What the correction of a row suggests for the others."""
        return mending.offer_after(self.data, correcting.row_named(self.data, name))

    def mend(self, names: Iterable[str], old: str, new: str) -> list[str]:
        """Put one phrase for another in some rows, and name those that changed. A flag stays: it may be about more."""
        rows = (row for row in self.data.review.named(map(correcting.key_of, names)) if not row.is_checked and old)
        texts = {row: correcting.checked(row, mending.mended(row.translation, old, new)) for row in rows}
        changed = {row: text for row, text in texts.items() if text != row.translation}
        self.data.review.edit(changed, is_checked=False)
        self.data.repository.note_edit(self.id)
        return [row.name for row in changed]

    def undo(self, names: Iterable[str]) -> int:
        """Bring back the text and the flag of some rows, and forget their corrections. Gives how many rows changed."""
        rows = self.data.review.named(map(correcting.key_of, names))
        if any(row.is_checked and row.unedited is None for row in rows):
            self._require_rest()
        return self._taken_back(*undoing.undo(self.data, rows))

    def rows_using(self, correction: Pair) -> int:
        return len(undoing.rows_using(self.data, correction))

    def drop_correction(self, correction: Pair) -> int:
        self._require_rest()
        return self._taken_back(*undoing.drop_correction(self.data, correction))

    def _require_rest(self) -> None:
        if self.data.record.is_active:
            raise WrongState(f"Wait until job {self.id} has stopped.", f"请等任务 {self.id} 停止后再试。")

    def _taken_back(self, count: int, has_gaps: bool) -> int:
        """A job with gaps is interrupted. Its next run fills them, and leaves the files that a command wrote alone."""
        data = self.data
        if has_gaps and data.record.state == "done":
            data.save_plan(replace(self.plan, delivers=False, report=None))
            data.repository.set_state(self.id, "interrupted")
        data.repository.note_edit(self.id)
        self._refresh_flag_count()
        return count

    def _sheet_rows(self, say: Callable[[str], str], *, is_whole: bool) -> Iterable[tuple[Sequence[str], str]]:
        return sheets.sheet_rows(self.data, say, is_whole=is_whole)

    def _change_in(self, row: SheetLine) -> correcting.Change | None:
        return sheets.change_in(self.data, row)
