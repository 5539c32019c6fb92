"""Training an address matcher, and writing its file."""

from collections.abc import Sequence
from pathlib import Path

from inference.core.privacy import Access
from inference.core.settings import Settings
from inference.formats.naming import require_fitting_name
from inference.jobs.addresses import training
from inference.jobs.delivery import Delivery
from inference.jobs.paths import check_outputs, named_files
from inference.service.workspace import any_workspace


def train_matcher(
    settings: Settings, out: Path, table: Path | None, columns: Sequence[str], label: str, *, with_decisions: bool
) -> training.Trained:
    """Fit a matcher to the labelled pairs of a table, to the user's decisions in review, or to both."""
    require_fitting_name(out.name, "matcher.json")
    check_outputs([out], named_files(table, settings.aliases))
    labelled = training.labelled_in(table, columns, label, settings) if table else []
    if with_decisions:
        labelled += training.decided(settings)
    trained = training.train(labelled, settings, uses_aliases=not with_decisions)
    with any_workspace(settings) as workspace:
        Delivery(workspace.home).write(out, trained.file, Access())
    return trained
