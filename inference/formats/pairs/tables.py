"""Pairs from a table, headed by languages, by source and target, or by nothing."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice

from inference.core.errors import InputError
from inference.core.languages import Language, find_language
from inference.core.pair import Pair
from inference.formats.document import has_letters
from inference.formats.pairs.languages import all_directions
from inference.formats.tables.headers import fold
from inference.formats.tables.table import HEADER_DEPTH, TableRow

_HEADERS = {
    "source_language": ("source_language", "source language", "source_lang", "from", "源语言"),
    "target_language": ("target_language", "target language", "target_lang", "to", "language", "目标语言"),
    "source": (
        "source",
        "term",
        "source term",
        "source_term",
        "src",
        "source text",
        "original",
        "原文",
        "术语",
        "源术语",
        "源文",
    ),
    "target": (
        "target",
        "translation",
        "target term",
        "target_term",
        "tgt",
        "target text",
        "译文",
        "译法",
        "翻译",
        "目标术语",
    ),
}
_AROUND_NAME = re.compile(
    r"^(?:term|source|target)[ _]|[ _](?:terms?|translations?|text|names?|words?)$| ?\(.{0,20}\)$"
    r"|(?:术语|術語|名称|名稱|翻译|翻譯|译文|譯文|译名|译法|原文|品名|词汇|词语|词条|单词|对照|表达|[名词])$"
)
ROLES = {name: role for role, names in _HEADERS.items() for name in names}


def pairs_in(rows: Sequence[TableRow], header_row: int | str) -> Iterator[Pair]:
    if isinstance(header_row, int):
        rows = [row for row in rows if row.number >= header_row]
    depth = HEADER_DEPTH if header_row == "auto" else min(int(header_row), 1)
    for at, (_, header, _) in enumerate(rows[:depth]):
        roles = {ROLES[name]: column for column, cell in header.items() if (name := fold(cell)) in ROLES}
        # Under the heading "id" there are numbers, not Indonesian.
        found = {column: _language_named(cell) for column, cell in header.items() if fold(cell) not in ("id", "no")}
        languages = {column: language.code for column, language in found.items() if language}
        body = _below(rows, at)
        if "source" in roles and ("target" in roles or len(header) == 1 or "source_language" in roles):
            return _by_role(body, roles)
        # In the middle of a glossary, "English" and "Chinese" may well be terms.
        if len(set(languages.values())) > 1 and all(len(row.cells) < len(header) for row in rows[:at]):
            return _by_language(body, languages)
    # A header that names no more than one of the two languages, such as 术语 and English.
    first = [fold(cell) in ROLES or _language_named(cell) for cell in rows[0].cells.values()] if rows else []
    has_header = depth == 1 or (depth > 1 and len(first) == 2 and all(first))
    codes = [name.code if isinstance(name, Language) else "" for name in first] if has_header else []
    rows = rows[1:] if has_header else rows
    columns = sorted({column for row in rows for column in row.cells})
    if len(columns) > 2:
        raise InputError(
            "Cannot tell which columns to use. Head them with language codes, such as zh and en, or source and target.",
            "无法确定使用哪几列。请用语言代码（如 zh、en）或“原文”“译文”作表头。",
        )
    pairs = _by_role(rows, dict(zip(("source", "target"), columns, strict=False)))
    return (Pair(codes[0], codes[1], *pair[2:]) for pair in pairs) if len(codes) == 2 else pairs


def _below(rows: Sequence[TableRow], header: int) -> Iterator[TableRow]:
    return (row for row in islice(rows, header + 1, None) if row.cells != rows[header].cells)


def _language_named(header: str) -> Language | None:
    """The language that a header names, also as in term_de, "German (DE)" and 德文术语."""
    return find_language(header) or find_language(_AROUND_NAME.sub("", fold(header)))


def _by_role(rows: Iterable[TableRow], roles: Mapping[str, int]) -> Iterator[Pair]:
    columns = [roles.get(role, -1) for role in Pair._fields]
    codes = {"": ""}
    for number, row, _ in rows:
        *names, source, target = (row.get(column, "").strip() for column in columns)
        for name in (name for name in names if name not in codes):
            language = find_language(name)
            if language is None and name.lower() not in ("*", "any", "auto"):
                raise InputError(
                    f"Row {number}: unknown language '{name[:40]}'.", f"第 {number} 行：未知的语言“{name[:40]}”。"
                )
            codes[name] = language.code if language else ""
        if source:
            yield Pair(codes[names[0]], codes[names[1]], source, target)


def _by_language(rows: Iterable[TableRow], languages: Mapping[int, str]) -> Iterator[Pair]:
    for _, row, _ in rows:
        texts = [(code, row[column].strip()) for column, code in languages.items() if column in row]
        if len(texts) == 1 and next(iter(languages)) in row and has_letters(texts[0][1]):
            yield from (Pair(texts[0][0], code, texts[0][1], "") for code in languages.values() if code != texts[0][0])
        yield from all_directions(texts)
