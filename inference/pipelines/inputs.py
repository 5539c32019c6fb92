"""A file as rows, and the file again with what the nodes have written. A document has a row for each segment."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any, Protocol

from inference import formats
from inference.core.errors import InputError
from inference.core.languages import all_languages
from inference.core.message import printable
from inference.core.settings import Settings
from inference.core.tags import without_tags
from inference.formats.document import Document, Edition
from inference.formats.encoding import encoding_in_parts
from inference.formats.subtitles.timing import Subtitles, seconds_of
from inference.formats.tables.delimited import StreamedFile
from inference.formats.tables.headers import fold
from inference.formats.tables.records import NEW_TABLES, Records, Values, is_table, records_of, write_new_table
from inference.jobs.stored_fields import StoredFields
from inference.pipelines.graph.model import Graph
from inference.pipelines.nodes.translation import AtTheModel
from inference.translation.text.detection import detect

TEXT, FLAGS = "text", "flags"
_DELIMITERS = {".csv": ",", ".tsv": "\t"}
_SLICE = 2**19


@dataclass(frozen=True)
class Layout(StoredFields):
    """All that the output needs of the graph, so that a finished job needs none of its plug-ins."""

    # The input's columns that are read, and the new ones that are written.
    given: list[str]
    shown: list[str]
    # For a document: the column that takes the place of its text, and that column's language if it is known.
    result: str
    language: str
    # What it can be written as, the usual first.
    extensions: list[str]
    phases: list[list[str]]

    def columns(self, extension: str) -> list[str]:
        """The values that a row of the output needs. The one with no name is its flags."""
        return [self.result] if self.result and extension not in NEW_TABLES else [*self.shown, ""]


class Input(Protocol):
    @property
    def names(self) -> Sequence[str]:
        """Of its columns."""

    def has(self, name: str) -> bool: ...

    def preview(self, count: int) -> list[list[str]]:
        """A header, and so many rows."""

    def layout(self, graph: Graph) -> Layout: ...

    def rows(self, layout: Layout) -> Iterator[tuple[str, dict[str, Any]]]:
        """The place and values of each."""

    def write(self, output: IO[bytes], layout: Layout, values: Values, extension: str) -> None: ...


def open_input(name: str, parts: Callable[[], Iterable[bytes]], settings: Settings) -> Input:
    """A long csv or tsv is never held whole."""
    extension, document = formats.extension_of(name), None

    def slices() -> Iterator[bytes]:
        return (part[start : start + _SLICE] for part in parts() for start in range(0, len(part), _SLICE))

    is_long = extension in _DELIMITERS and len(list(islice(slices(), 5))) > 4
    if is_long and (encoding := encoding_in_parts(slices, settings.encoding)):
        document = StreamedFile(slices, encoding, _DELIMITERS[extension])
    read = document or formats.read_document(name, b"".join(parts()), settings.encoding)
    extension = formats.extension_of(formats.converted_name(name))
    return _Table(read, extension) if is_table(name) else _Document(read, extension, settings.bilingual)


def output_name(name: str, extension: str) -> str:
    return f"{'stdin' if name == '-' else Path(name).stem}.out{extension}"


class _Table:
    def __init__(self, document: Document, extension: str) -> None:
        self._document, self._extension = document, extension
        self.names = document.columns or []
        self._folded = set(map(fold, self.names))
        if not self.names:
            raise InputError("The table is empty.", "表格是空的。")

    def _records(self, columns: Iterable[str]) -> Records:
        # Two spellings of one name would be taken for two columns.
        return records_of(self._document, self._extension, list({fold(own): own for own in columns}.values()))

    def has(self, name: str) -> bool:
        """The header may be another row than it seemed."""
        try:
            return fold(name) in self._folded or bool(self._records([name]))
        except InputError:
            return False

    def preview(self, count: int) -> list[list[str]]:
        return self._document.preview(count)

    def layout(self, graph: Graph) -> Layout:
        given = [
            column
            for name in graph.order
            for column in graph.reads(name)
            if fold(column) in self._folded or not any(column in graph.steps[own].writes for own in graph.before[name])
        ]
        given = list(dict.fromkeys(given)) or self.names[:1]
        self._records(given)
        others = [own for own in NEW_TABLES if self._extension in _DELIMITERS and own != self._extension]
        return Layout(given, graph.shown, "", "", [self._extension, *others], graph.phases)

    def rows(self, layout: Layout) -> Iterator[tuple[str, dict[str, Any]]]:
        distinct = list(dict.fromkeys(map(fold, layout.given)))
        places = [(column, distinct.index(fold(column))) for column in layout.given]
        for place, texts in self._records(layout.given).rows():
            yield place, {column: texts[at] for column, at in places}

    def write(self, output: IO[bytes], layout: Layout, values: Values, extension: str) -> None:
        self._records(layout.given).write(output, [*layout.shown, FLAGS], values, extension)


class _Document:
    def __init__(self, document: Document, extension: str, is_bilingual: bool) -> None:
        self._selection, self._extension = document.select(()), extension
        self._is_bilingual = is_bilingual and formats.can_be_bilingual(f"a{extension}")
        self._timings = document.timings if isinstance(document, Subtitles) else {}
        self.names = [TEXT, *("start", "end") * isinstance(document, Subtitles)]

    def has(self, name: str) -> bool:
        return name in self.names

    def preview(self, count: int) -> list[list[str]]:
        rows = (values.values() for _, values in islice(self._rows(), count))
        return [self.names, *(list(map(str, row)) for row in rows)]

    def layout(self, graph: Graph) -> Layout:
        nodes = (step.node for step in graph.steps.values() if isinstance(step.node, AtTheModel))
        language = next(filter(None, (node.languages().get(graph.result) for node in nodes)), "")
        extensions = [*[self._extension] * bool(graph.result), *NEW_TABLES]
        return Layout(self.names, graph.shown, graph.result, language, extensions, graph.phases)

    def rows(self, layout: Layout) -> Iterator[tuple[str, dict[str, Any]]]:
        return self._rows()

    def _rows(self) -> Iterator[tuple[str, dict[str, Any]]]:
        for segment in self._selection.segments:
            values = printable(segment.text), *map(seconds_of, self._timings.get(segment.place, ()))
            yield printable(segment.place), dict(zip(self.names, values, strict=False))

    def write(self, output: IO[bytes], layout: Layout, values: Values, extension: str) -> None:
        pairs = zip(self._selection.segments, values, strict=True)
        if extension in NEW_TABLES:
            rows = ([printable(own.place), printable(own.text), *new] for own, new in pairs if new is not None)
            write_new_table(output, chain([["place", TEXT, *layout.shown, FLAGS]], rows), extension)
            return
        # A segment that was left out, or has no result, stays as it is.
        texts = [new[0] if new and without_tags(new[0]).strip() else own.text for own, new in pairs]
        if self._extension == ".txt":
            texts = [" ".join(text.splitlines()) for text in texts]
        language = all_languages().get(layout.language) or detect(" ".join(texts[:200])).language
        output.write(self._selection.rewrite(texts, Edition(language or all_languages()["en"], self._is_bilingual)))
