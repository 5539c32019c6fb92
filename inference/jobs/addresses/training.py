"""From a table of labelled pairs, or the stored review decisions, to a model file."""

import json
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from inference.core.errors import InputError
from inference.core.settings import Settings
from inference.formats.tables.opening import read_columns
from inference.jobs.addresses.matchers import alias_table, matcher_for
from inference.jobs.paths import contained, naming, read_file
from inference.matching.comparing.evidence import Evidence
from inference.matching.comparing.scores import VERDICTS
from inference.matching.models.labels import plain, verdict_named
from inference.matching.models.training import fit
from inference.store.aliases import Decisions
from inference.store.home import Home

MAX_PAIRS = 100_000
Labelled = tuple[str, str, str]


class Trained(NamedTuple):
    file: bytes
    counts: Counter[str]
    left_out: int
    quality: float
    quality_of_rules: float


def labelled_in(path: Path, columns: Sequence[str], label: str, settings: Settings) -> list[Labelled]:
    """The pairs of a table with their labels. A row without a label has an empty one."""
    with naming(path.name), contained():
        records = read_columns(
            path.name, read_file(path, settings.max_file_mb), [*columns, label], settings.encoding, settings.header_row
        )
        rows = list(records.records())
        if len(rows) > MAX_PAIRS:
            raise InputError(f"It is over the limit of {MAX_PAIRS:,} pairs. Train on a sample.")
        labels, found = {plain(row.texts[2]) for row in rows}, []
        for place, (a, b, written) in rows:
            verdict = verdict_named(written, labels) if written.strip() else ""
            if verdict is None:
                raise InputError(
                    f"Row {place} has the label '{written[:40]}'. Use {', '.join(VERDICTS)}, or yes and no."
                )
            found.append((a, b, verdict))
    return found


def decided(settings: Settings) -> list[Labelled]:
    if not Home.exists_in(settings.user_folder):
        return []
    with Home(settings.user_folder) as home:
        decisions = Decisions(home, settings.level).all()
    return [(a, b, "exact" if is_same else "different") for (a, b), is_same in decisions.items()]


def train(labelled: Sequence[Labelled], settings: Settings, *, uses_aliases: bool = True) -> Trained:
    """Aliases that were learnt from decisions would give those decisions away."""
    matcher = matcher_for(settings, alias_table(settings) if uses_aliases else (), with_model=False)
    parsed = ((matcher.aliases.parse(a), matcher.aliases.parse(b), verdict) for a, b, verdict in labelled if verdict)
    usable = [(Evidence(a, b), verdict) for a, b, verdict in parsed if not matcher.refusal(a, b)]
    verdicts = [verdict for _, verdict in usable]
    fitted = fit([evidence for evidence, _ in usable], verdicts, settings.level, settings.threads)
    file = json.dumps(fitted.stored, separators=(",", ":")).encode()
    return Trained(file, Counter(verdicts), len(labelled) - len(usable), fitted.quality, fitted.quality_of_rules)
