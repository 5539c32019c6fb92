"""The translation that each segment has already, and the file with only the others written."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from inference import formats
from inference.core.errors import InputError
from inference.core.languages import Language
from inference.core.segment import Key, KeyPath, Segment
from inference.formats.document import Document, Edition, Selection
from inference.formats.outline import Keyed, is_blank, merged
from inference.formats.tables.cell_pieces import InPieces
from inference.formats.tables.document import TableDocument
from inference.formats.tables.translated_columns import TranslatedColumns, TranslatedRow
from inference.jobs.translate.plan import TranslationPlan


class Existing(NamedTuple):
    text: str
    # What it is the translation of, if that is known to be another text than today's.
    other_source: str | None = None


def reopened(name: str, data: bytes, plan: TranslationPlan, language: Language) -> Document:
    """A translated file. It is in UTF-8, or says what it is in, whatever its source was."""
    return formats.read_document(formats.converted_name(name), data, header_row=plan.header_row, targets=[language])


class KeyedUpdate:
    def __init__(self, old: Keyed, language: Language) -> None:
        self._old, self._outline, self._texts = old, old.outline(), old.translations(language)
        self._by_path: dict[KeyPath, list[str]] = defaultdict(list)
        for (path, _), text in self._texts.items():
            self._by_path[path].append(text)
        self._parents = {path[:-1] for path in self._outline.entries}

    def _text(self, key: Key | None) -> str | None:
        if key is None or key in self._texts:
            return key and self._texts[key]
        if key[0] in self._by_path:  # it has other parts than its source
            return " / ".join(self._by_path[key[0]])
        # A value may have no words, or look like a setting.
        entry = None if key[0] in self._parents else self._outline.entries.get(key[0])
        written = self._outline.text[entry.value : entry.end] if entry else ""
        return None if is_blank(written) or written.startswith("</") else written.strip("\"';")

    def existing(self, segments: Iterable[Segment], earlier_source: Document | None) -> Iterator[Existing | None]:
        sources: dict[Key | None, set[str]] = defaultdict(set)
        for segment in earlier_source.select(()).segments if earlier_source else ():
            sources[segment.key].add(segment.text)
        for segment in segments:
            text, known = self._text(segment.key), sources.get(segment.key, {segment.text})
            yield None if text is None else Existing(text, None if segment.text in known else min(known))

    def write(self, selection: Selection, name: str, translations: Sequence[str], edition: Edition) -> bytes:
        differing: dict[KeyPath, list[bool]] = defaultdict(list)
        for segment, text in zip(selection.segments, translations, strict=True):
            differing[segment.key[0] if segment.key else ()].append(text != self._text(segment.key))
        # One whose parts cannot be told is written only if all are new.
        is_parted = {path: len(self._by_path.get(path, ())) == len(found) for path, found in differing.items()}
        replaced = {path for path, found in differing.items() if (any if is_parted[path] else all)(found)}
        fresh = formats.read_document(name, selection.rewrite(translations, edition), targets=[edition.language])
        assert isinstance(fresh, Keyed)
        for position, segment in enumerate(selection.segments):
            if segment.key and segment.key[0] not in replaced:
                edition.remarks.pop(position, None)
        return self._old.encode(merged(self._outline, fresh.outline(), replaced))


class _Lookup:
    """The rows of an earlier table, by their id, and else by their texts."""

    def __init__(self, table: Document | None, columns: Sequence[str], language: Language) -> None:
        rows: list[TranslatedRow] = []
        with suppress(InputError):  # it may lack the columns
            rows = (
                list(TranslatedColumns(table.table, columns, language).rows())
                if isinstance(table, TableDocument)
                else []
            )
        self._by_id = {row[:2]: row for row in rows if row.identity and row.translation}
        self._by_source = {(row.column, row.source): row for row in reversed(rows) if row.translation}
        self._by_translation = {(row.column, row.translation): row for row in rows}
        self._pairs = {(row.source, row.translation) for row in rows}

    def find(self, row: TranslatedRow) -> TranslatedRow | None:
        return self._by_id.get(row[:2]) or self._by_source.get((row.column, row.source))

    def other_source(self, row: TranslatedRow) -> str | None:
        found = self._by_id.get(row[:2]) or (
            None if self._by_id else self._by_translation.get((row.column, row.translation))
        )
        return found.source if found and found.source != row.source and row[2:] not in self._pairs else None


class TableUpdate:
    def __init__(self, source: TableDocument, columns: Sequence[str], language: Language, old: Document | None) -> None:
        self._columns, self._language, self._selection = columns, language, source.select_in_pieces(columns)
        self._old = _Lookup(old, columns, language)
        self._rows = [
            row
            if row.translation or not (found := self._old.find(row))
            else row._replace(translation=found.translation)
            for row in TranslatedColumns(source.table, columns, language).rows()
        ]

    def _cells(self) -> Iterator[tuple[TranslatedRow, list[str] | None, bool]]:
        """Each with the existing text of each of its segments, and whether those could be told apart."""
        selection: InPieces = self._selection
        for row, cell in zip(self._rows, selection.cells.segments, strict=True):
            count, own = len(selection.segments_of(cell)), selection.segments_of(cell._replace(text=row.translation))
            texts = [segment.text for segment in own] if len(own) == count else [row.translation] * count
            yield row, texts if row.translation else None, len(own) == count

    def existing(self, remembered: Document | None) -> Iterator[Existing | None]:
        memory = _Lookup(remembered, self._columns, self._language)
        for (row, texts, _), cell in zip(self._cells(), self._selection.cells.segments, strict=True):
            other = self._old.other_source(row) or memory.other_source(row)
            # Of a long description, only the sentences that have changed are new.
            before = {one.text for one in self._selection.segments_of(cell._replace(text=other))} if other else set()
            own = self._selection.segments_of(cell)
            if other and texts and (len(own) != len(before) or len(set(texts)) < len(texts)):
                before = set()
            old = (
                [one.text for one in self._selection.segments_of(cell._replace(text=other))]
                if before
                else [other] * len(own)
            )
            for at, segment in enumerate(own):
                yield (
                    None if texts is None else Existing(texts[at], None if old[at] in (None, segment.text) else old[at])
                )

    def texts(self, translations: Iterable[str]) -> Iterator[str]:
        """What each cell is to have."""
        translations = list(translations)
        unread, joined = iter(translations), self._selection.joined(translations, Edition(self._language))
        for (row, texts, is_parted), cell, new in zip(
            self._cells(), self._selection.cells.segments, joined, strict=True
        ):
            own = list(islice(unread, len(self._selection.segments_of(cell))))
            differs = [] if texts is None else [one != other for one, other in zip(own, texts, strict=True)]
            yield new if texts is None or (differs and (any if is_parted else all)(differs)) else row.translation


def filled_table(
    source: TableDocument,
    name: str,
    plan: TranslationPlan,
    columns: Sequence[str],
    texts: Mapping[Language, Iterable[str]],
) -> bytes:
    data, document = b"", source
    # A new column stands next to its source, so the last language goes first.
    for language, own in reversed(list(texts.items())):
        for is_filling in (False, True):
            table = TranslatedColumns(document.table, columns, language)
            if is_filling:
                data = table.filled(own)
            elif table.lacking:
                cells = document.select_in_pieces(table.lacking).cells
                data, _ = cells.add_neighbours({language.code: ("" for _ in cells.segments)})
            else:
                continue
            reread = reopened(name, data, plan, language)
            assert isinstance(reread, TableDocument)
            document = reread
    return data
