"""Files in, translated files out."""

import os
from collections.abc import Generator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import BinaryIO, cast

from inference.core.errors import InputError
from inference.core.languages import Language
from inference.core.message import prefixed
from inference.core.settings import Settings
from inference.formats import read_document
from inference.formats.document import ColumnSelection, Document, Selection
from inference.jobs.job import Job
from inference.jobs.paths import check_outputs, output_name, write_output
from inference.serving.batcher import Priority
from inference.translation.run import Result
from inference.translation.translator import Translator


@dataclass(frozen=True)
class Source:
    """A file that has been read, and the text chosen from it."""

    path: Path
    selection: Selection
    by_column: bool

    @property
    def skipped_count(self) -> int:
        """Text outside the chosen columns was never asked for, so it is noted but not counted."""
        return 0 if self.by_column else len(self.selection.skipped)


def _naming(path: Path, error: InputError) -> InputError:
    return InputError(prefixed(path.name, error.message))


def _check_size(size: int, settings: Settings) -> None:
    if size > settings.max_file_mb * 2**20:
        raise InputError(
            f"The file is over the limit of {settings.max_file_mb} MB. Split it, or raise --max-file-mb.",
            f"文件超过 {settings.max_file_mb} MB 的上限。请拆分文件，或调大 --max-file-mb。",
        )


def open_document(path: Path, settings: Settings) -> Document:
    try:
        _check_size(path.stat().st_size, settings)
        return read_document(path.name, path.read_bytes(), settings.encoding)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    except InputError as error:
        raise _naming(path, error) from error


def read_lines(stream: BinaryIO, settings: Settings) -> Source:
    data = stream.read(settings.max_file_mb * 2**20 + 1)
    _check_size(len(data), settings)
    return select(Path("-"), read_document("-", data, settings.encoding), ())


def select(path: Path, document: Document, columns: Sequence[str]) -> Source:
    """A file without columns is translated whole."""
    try:
        return Source(path, document.select(columns), bool(columns) and document.columns is not None)
    except InputError as error:
        raise _naming(path, error) from error


def require_table(columns: Sequence[str], sources: Sequence[Source]) -> None:
    if columns and sources and not any(source.by_column for source in sources):
        raise InputError(f"{sources[0].path.name} has no columns: only csv, tsv and xlsx files do.")


def split_languages(names: str | Sequence[str]) -> list[str]:
    listed = [names] if isinstance(names, str) else names
    languages = [name.strip() for entry in listed for name in entry.replace("，", ",").split(",") if name.strip()]
    if not languages:
        raise InputError("Choose a language to translate into.", "请选择目标语言。")
    return languages


class FilesJob(Job):
    def __init__(
        self,
        translator: Translator,
        settings: Settings,
        sources: Sequence[Source],
        source_language: str | None,
        targets: str | Sequence[str],
        out: str | os.PathLike[str] | None,
        *,
        inputs: Sequence[Path] = (),
    ) -> None:
        """`out` is a file if there is one output and it is not a folder. With none, outputs go beside their inputs.

        `inputs` are all the files that were given, where some could not be read.
        """
        super().__init__(translator, settings, source_language)
        languages = list(dict.fromkeys(translator.profile.target(name) for name in split_languages(targets)))
        self._first_language = languages[0]
        self.written: list[Path] = []
        # Files that could not be translated. The others go on.
        self.failures: list[InputError] = []
        inputs = inputs or [source.path for source in sources]
        self._several = several = len(inputs) > 1
        self._outputs: dict[Path, tuple[Source, list[Language]]] = {}
        planned = [
            (source, group)
            for source in sources
            for group in ([languages] if self._adds_columns(source) else [[language] for language in languages])
        ]
        is_folder = out is None or several or len(planned) > 1 or Path(out).is_dir() or str(out).endswith(("/", os.sep))
        for source, group in planned:
            path = source.path.parent if out is None else Path(out)
            if is_folder:
                path = output_name(path, source.path, [language.code for language in group], self._outputs)
            self._outputs[path] = (source, group)
            self.expect(source.selection.segments, len(group))
            self.total += source.skipped_count
        check_outputs(self._outputs, inputs)

    def _adds_columns(self, source: Source) -> bool:
        return source.by_column and not self.settings.replace

    @property
    def outputs(self) -> list[Path]:
        return list(self._outputs)

    def run(self) -> Generator[None]:
        for path, (source, languages) in self._outputs.items():
            try:
                yield from self._make(path, source, languages)
            except InputError as error:
                self.failures.append(_naming(source.path, error))

    def _make(self, path: Path, source: Source, languages: Sequence[Language]) -> Generator[None]:
        selection, prefix = source.selection, f"{source.path.name}: " if self._several else ""
        translations = {}
        for language in languages:
            results: list[Result | None] = [None] * len(selection.segments)
            yield from self.translate(selection.segments, language, results, Priority.BULK, prefix)
            translations[language.code] = [result.text for result in results if result]
        if self._adds_columns(source):
            data, notes = cast(ColumnSelection, selection).add_neighbours(translations)
        else:
            data, notes = selection.rewrite(translations[languages[0].code]), []
        write_output(path, data)
        self.written.append(path)
        self.report.count("skipped", source.skipped_count)
        if languages[0] == self._first_language:  # the same notes hold for the file's other outputs
            self.report.notes += [replace(note, place=prefix + note.place) for note in (*notes, *selection.skipped)]
        yield
