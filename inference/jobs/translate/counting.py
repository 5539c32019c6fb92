"""Counting a translation's results into its progress."""

from inference.jobs.progress import Progress
from inference.translation.brief import Maker


def count_segments(progress: Progress, origin: str, number: int, characters: int) -> None:
    """Add segments that were "translated", "cached" or "skipped"."""
    counts = progress.counts
    counts[origin] += number
    counts["characters_done"] += characters
    progress.done += number
    # By characters, because the longest segments run first.
    if counts["characters"]:
        progress.share = min(counts["characters_done"] / counts["characters"], 1)


def credit_model(progress: Progress, maker: Maker | None, number: int = 1) -> None:
    if maker:
        # A new dictionary, since another thread may be showing the old one.
        progress.models = progress.models | {maker.model: progress.models.get(maker.model, 0) + number}
        if progress.models[maker.model] >= progress.models.get(progress.model, 0):
            progress.model, progress.engine = maker
