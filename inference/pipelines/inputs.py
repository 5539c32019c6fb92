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
from inference.formats.tables.columns import Columns, Values
from inference.formats.tables.csv_syntax import DELIMITERS
from inference.formats.tables.delimited import StreamedTable
from inference.formats.tables.document import TableDocument
from inference.formats.tables.headers import column_names, fold
from inference.formats.tables.new_table import NEW_TABLES, write_new_table
from inference.formats.tables.opening import is_table, read_table
from inference.formats.tables.table import Table
from inference.jobs.stored_fields import StoredFields
from inference.pipelines.graph.model import Graph
from inference.pipelines.nodes.translation import AtTheModel
from inference.translation.text.detection import detect

TEXT, FLAGS = "text", "flags"
_SLICE = 2**19


@dataclass(frozen=True)
class Layout(StoredFields):
    """All that the output needs of the graph, so that a finished job needs none of its plug-ins.

    It is stored with the job, so a new field needs a default that is right for the jobs before it.
    """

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
        """The names of its columns."""

    def has(self, name: str) -> bool: ...

    def preview(self, count: int) -> list[list[str]]:
        """A header, and so many rows."""

    def layout(self, graph: Graph) -> Layout: ...

    def rows(self, layout: Layout) -> Iterator[tuple[str, dict[str, Any]]]:
        """The place and values of each."""

    def write(self, output: IO[bytes], layout: Layout, values: Values, extension: str) -> None: ...


def open_input(name: str, parts: Callable[[], Iterable[bytes]], settings: Settings) -> Input:
    """Open a file for its rows. A long csv or tsv is never held whole."""
    extension = formats.extension_of(name)

    def slices() -> Iterator[bytes]:
        return (part[start : start + _SLICE] for part in parts() for start in range(0, len(part), _SLICE))

    is_long = extension in DELIMITERS and len(list(islice(slices(), 5))) > 4
    if is_long and (encoding := encoding_in_parts(slices, settings.encoding)):
        streamed = TableDocument(StreamedTable(slices, encoding, extension))
        return _TableInput(streamed.with_header_row(settings.header_row).table, extension)
    data, extension = b"".join(parts()), formats.extension_of(formats.converted_name(name))
    if is_table(name):
        return _TableInput(read_table(name, data, settings.encoding, settings.header_row), extension)
    return _DocumentInput(formats.read_document(name, data, settings.encoding), extension, settings.bilingual)


def output_name(name: str, extension: str) -> str:
    return f"{'stdin' if name == '-' else Path(name).stem}.out{extension}"


class _TableInput:
    def __init__(self, table: Table, extension: str) -> None:
        self._table, self._extension = table, extension
        self.names = column_names(table)
        self._folded = set(map(fold, self.names))
        if not self.names:
            raise InputError("The table is empty.", "表格是空的。")

    def _columns(self, columns: Iterable[str]) -> Columns:
        # Two spellings of one name would be taken for two columns.
        return Columns(self._table, list({fold(name): name for name in columns}.values()))

    def has(self, name: str) -> bool:
        """Whether the table has a column. The header may be another row than it seemed."""
        try:
            return fold(name) in self._folded or bool(self._columns([name]))
        except InputError:
            return False

    def preview(self, count: int) -> list[list[str]]:
        return TableDocument(self._table).preview(count)

    def layout(self, graph: Graph) -> Layout:
        given = [
            column
            for name in graph.order
            for column in graph.reads(name)
            if fold(column) in self._folded
            or not any(column in graph.steps[earlier].writes for earlier in graph.before[name])
        ]
        given = list(dict.fromkeys(given)) or self.names[:1]
        self._columns(given)
        others = [other for other in NEW_TABLES if self._extension in DELIMITERS and other != self._extension]
        return Layout(given, graph.shown, "", "", [self._extension, *others], graph.phases)

    def rows(self, layout: Layout) -> Iterator[tuple[str, dict[str, Any]]]:
        distinct = list(dict.fromkeys(map(fold, layout.given)))
        places = [(column, distinct.index(fold(column))) for column in layout.given]
        for place, texts in self._columns(layout.given).records():
            yield place, {column: texts[at] for column, at in places}

    def write(self, output: IO[bytes], layout: Layout, values: Values, extension: str) -> None:
        self._columns(layout.given).write_with(output, [*layout.shown, FLAGS], values, extension)


class _DocumentInput:
    def __init__(self, document: Document, extension: str, is_bilingual: bool) -> None:
        self._selection, self._extension = document.select(()), extension
        self._is_bilingual = is_bilingual and formats.can_be_bilingual(f"a{extension}")
        self._timings = document.timings if isinstance(document, Subtitles) else {}
        self.names = [TEXT, "start", "end"] if isinstance(document, Subtitles) else [TEXT]

    def has(self, name: str) -> bool:
        return name in self.names

    def preview(self, count: int) -> list[list[str]]:
        rows = (values.values() for _, values in islice(self._rows(), count))
        return [self.names, *(list(map(str, row)) for row in rows)]

    def layout(self, graph: Graph) -> Layout:
        nodes = (step.node for step in graph.steps.values() if isinstance(step.node, AtTheModel))
        language = next(filter(None, (node.languages().get(graph.result) for node in nodes)), "")
        extensions = [self._extension, *NEW_TABLES] if graph.result else list(NEW_TABLES)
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
            rows = (
                [printable(segment.place), printable(segment.text), *new] for segment, new in pairs if new is not None
            )
            header = ["place", TEXT, *layout.shown, FLAGS]
            write_new_table(output, (((), row) for row in chain([header], rows)), extension)
            return
        # A segment that was left out, or has no result, stays as it is.
        texts = [new[0] if new and without_tags(new[0]).strip() else segment.text for segment, new in pairs]
        if self._extension == ".txt":
            texts = [" ".join(text.splitlines()) for text in texts]
        language = all_languages().get(layout.language) or detect(" ".join(texts[:200])).language
        output.write(self._selection.rewrite(texts, Edition(language or all_languages()["en"], self._is_bilingual)))
