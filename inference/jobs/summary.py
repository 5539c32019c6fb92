"""What the lists of jobs show of each, without opening it."""

from dataclasses import dataclass

from inference.jobs.progress import Progress


@dataclass(frozen=True)
class JobSummary:
    id: str
    kind: str
    title: str
    # Its task, for the page and for the terminal.
    label: str
    short_label: str
    # "queued", "running", "interrupted", "cancelled", "failed" or "done", which means that the work ran to its end.
    state: str
    # The state as users see it, where done means that every file is.
    outcome: str
    is_active: bool
    error: str
    failed_files: int
    progress: Progress
    # It is not done, and what it has so far can be downloaded.
    has_partial_result: bool
    created: float
    updated: float
    expires: float | None
    has_unfetched_edits: bool

    @property
    def share(self) -> float:
        return 1 if self.state == "done" else self.progress.share
