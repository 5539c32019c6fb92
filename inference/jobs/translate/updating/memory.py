"""What an earlier job knows of a file: its sources then, and which translations were the model's."""

from contextlib import closing, suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

from inference import formats
from inference.core.errors import DuiyiError
from inference.core.segment import Segment
from inference.formats.document import Document
from inference.jobs.translate.data import TranslationData
from inference.jobs.translate.intake.reading import open_stored
from inference.store.job.files import File
from inference.store.job.rows import ReviewRow

_JOBS_SEARCHED, _SAMPLE = 100, 300


@dataclass
class Memory:
    rows: list[ReviewRow]
    source: Document
    # The file that the job made, if it made one.
    output: bytes

    @cached_property
    def by_texts(self) -> dict[tuple[str, str], ReviewRow]:
        return {(row.source, row.translation): row for row in self.rows}

    @cached_property
    def _by_the_model(self) -> set[str]:
        return {row.translation for row in self.rows if row.model and not row.is_edited}

    def is_the_models(self, translation: str) -> bool:
        return translation in self._by_the_model


def memory_of(job: TranslationData, file: File, language: str, segments: list[Segment]) -> Memory | None:
    """The latest job with a file that is this one as it was: half of its texts are still there. Its name may differ."""
    texts, ending = {segment.text for segment in segments}, formats.extension_of(file.name)
    for record in job.repository.newest(_JOBS_SEARCHED):
        if (
            record.state != "done"
            or record.plan.get("kind", "translate") != "translate"
            or language not in record.plan["targets"]
        ):
            continue
        with suppress(DuiyiError), closing((old := TranslationData(job.repository, record.id)).database):
            files = [one for one in old.files.files().values() if one.state == "read"]
            for one in files:
                is_alone = len(files) == 1 and formats.extension_of(one.name) == ending
                if (is_alone or one.name == file.name) and bool(one.columns) == bool(file.columns):
                    sample = [
                        source for source, _ in islice(old.rows.translations(language, one.first, one.end), _SAMPLE)
                    ]
                    if sample and 2 * sum(source in texts for source in sample) >= len(sample):
                        return _recalled(old, one, language)
    return None


def _recalled(old: TranslationData, file: File, language: str) -> Memory:
    editions = [output.edition for output in old.files.outputs() if language in output.edition.split("+")]
    rows = list(old.rows.in_order(language, file.first, file.end))
    return Memory(
        rows, open_stored(old.files, file, old.plan), old.files.read(file.id, editions[0]) if editions else b""
    )
