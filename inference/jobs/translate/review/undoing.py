"""Taking a person's changes back, in the rows and in the corrections that later jobs use."""

from collections.abc import Sequence

from inference.core.pair import Pair
from inference.jobs.translate.data import TranslationData
from inference.jobs.translate.review.correcting import sense_of
from inference.store.job.rows import ReviewRow
from inference.store.pairs import Corrections


def undo(data: TranslationData, rows: Sequence[ReviewRow]) -> tuple[int, bool]:
    """How many rows were changed back, and whether any has to be translated again.

    A save has changed every row with its source, so those go back too.
    """
    corrections = Corrections(data.repository.home)
    undone: dict[str, ReviewRow] = {}
    for row in rows:
        alike = data.review.with_sources(row.language, [row.source]) if row.is_checked else [row]
        undone |= {
            other.name: other for other in alike if other.is_edited and sense_of(data, other) == sense_of(data, row)
        }
        if row.is_checked:
            forgotten = corrections.forget(row.language, row.source.strip(), row.translation.strip())
            # The row goes back to an earlier correction, which this one had replaced.
            if forgotten and row.is_from_correction and row.unedited and not row.flag:
                corrections.save([forgotten._replace(target=row.unedited.strip())])
    dropped = [row for row in undone.values() if row.unedited is None]
    data.review.take_back([row for row in undone.values() if row.unedited is not None], dropped)
    return len(undone), bool(dropped)


def rows_using(data: TranslationData, correction: Pair) -> list[ReviewRow]:
    """The rows that have a correction's text because of it."""
    found = data.review.holding(correction.target_language, source=correction.source, translation=correction.target)
    # Older jobs do not mark such rows, but name no model for them.
    return [
        row
        for row in found
        if (row.source.strip(), row.translation.strip()) == correction[2:] and (row.is_checked or not row.model)
    ]


def drop_correction(data: TranslationData, correction: Pair) -> tuple[int, bool]:
    """As `undo`, for the rows that have used a correction which is deleted."""
    rows = rows_using(data, correction)
    dropped = [row for row in rows if row.unedited is None or row.is_from_correction]
    data.review.take_back([row for row in rows if row not in dropped], dropped)
    return len(rows), bool(dropped)
