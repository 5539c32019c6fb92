"""Glossaries and translation memories: tables, TBX and TMX in, and CSV and TMX out."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from importlib.metadata import version
from itertools import permutations

from lxml import etree

from inference.core.errors import InputError
from inference.core.languages import find_language
from inference.core.pair import Pair
from inference.core.tags import TAG, closes, has_tags, number_of, opens
from inference.formats import extension_of, table
from inference.formats.document import has_letters
from inference.formats.encoding import decode
from inference.formats.grid import Row, read_grids, write_csv
from inference.formats.markup.html import declare_utf8, declared_encoding
from inference.formats.mixed import append_text
from inference.formats.package import Element, damaged, parse_xml, xml_text

_LANGUAGE = "{http://www.w3.org/XML/1998/namespace}lang"
_UNDETERMINED = "und"
_HEADERS = {
    "source_language": ("source_language", "source language", "source_lang", "from", "源语言"),
    "target_language": ("target_language", "target language", "target_lang", "to", "language", "目标语言"),
    "source": ("source", "term", "source term", "source text", "original", "原文", "术语", "源术语", "源文"),
    "target": ("target", "translation", "target term", "target text", "译文", "译法", "翻译", "目标术语"),
}
_ROLES = {name: role for role, names in _HEADERS.items() for name in names}
_NOT_PREFERRED = ("deprecated", "superseded", "notRecommended")


def read_pairs(name: str, data: bytes) -> list[Pair]:
    """Later pairs count more than earlier ones. A pair's languages are empty where the file does not say."""
    extension = extension_of(name)
    if extension in (".tmx", ".tbx"):
        root = parse_xml(declare_utf8(decode(data, declared_encoding(data)).lstrip()).encode(), "the file")
        if etree.QName(root).localname not in (("tmx",) if extension == ".tmx" else ("martif", "tbx")):
            raise damaged(f"it is not {extension[1:].upper()}")
        pairs = list(_read_tmx(root) if extension == ".tmx" else _read_tbx(root))
    elif extension in (".csv", ".tsv", ".xlsx", ".xls"):
        pairs = [pair for grid in read_grids(name, data) for pair in _read_table(grid)]
    else:
        raise InputError("Use a csv, tsv, xlsx, tbx or tmx file.", "请使用 csv、tsv、xlsx、tbx 或 tmx 文件。")
    return pairs


def _read_table(rows: Sequence[Row]) -> Iterator[Pair]:
    for at, (_, header) in enumerate(rows[: table.HEADER_DEPTH]):
        roles = {_ROLES[name]: column for column, cell in header.items() if (name := table.fold(cell)) in _ROLES}
        # Under the heading "id" there are numbers, not Indonesian.
        found = {column: find_language(cell) for column, cell in header.items() if table.fold(cell) not in ("id", "no")}
        languages = {column: language.code for column, language in found.items() if language}
        body = [row for row in rows[at + 1 :] if row[1] != header]
        if "source" in roles and ("target" in roles or len(header) == 1 or "source_language" in roles):
            return _by_role(body, roles)
        # In the middle of a glossary, "English" and "Chinese" may well be terms.
        if len(set(languages.values())) > 1 and all(len(row) < len(header) for _, row in rows[:at]):
            return _by_language(body, languages)
    columns = sorted({column for _, row in rows for column in row})
    if len(columns) > 2:
        raise InputError(
            "Cannot tell which columns to use. Head them with language codes, such as zh and en, or source and target.",
            "无法确定使用哪几列。请用语言代码（如 zh、en）或“原文”“译文”作表头。",
        )
    return _by_role(rows, dict(zip(("source", "target"), columns, strict=False)))


def _by_role(rows: Iterable[Row], roles: Mapping[str, int]) -> Iterator[Pair]:
    columns = [roles.get(role, -1) for role in Pair._fields]
    codes = {"": ""}
    for number, row in rows:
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


def _by_language(rows: Iterable[Row], languages: Mapping[int, str]) -> Iterator[Pair]:
    for _, row in rows:
        texts = [(code, row[column].strip()) for column, code in languages.items() if column in row]
        if len(texts) == 1 and next(iter(languages)) in row and has_letters(texts[0][1]):
            yield from (Pair(texts[0][0], code, texts[0][1], "") for code in languages.values() if code != texts[0][0])
        yield from _all_directions(texts)


def _all_directions(texts: Sequence[tuple[str, str]]) -> Iterator[Pair]:
    for (source_language, source), (target_language, target) in permutations(texts, 2):
        if source_language != target_language and target_language:
            yield Pair(source_language, target_language, source, target)


def _code(element: Element) -> str | None:
    """None for a language that Duiyi does not know."""
    name = element.get(_LANGUAGE) or element.get("lang") or ""
    return "" if name == _UNDETERMINED else language.code if (language := find_language(name)) else None


def _read_tbx(root: Element) -> Iterator[Pair]:
    for entry in root.iter("{*}termEntry", "{*}conceptEntry"):
        spellings: dict[str, list[str]] = {}
        for group in entry.iter("{*}langSet", "{*}langSec"):
            terms = sorted(group.iter("{*}term"), key=_rank)
            if (code := _code(group)) and (
                texts := [text for term in terms if (text := "".join(term.itertext()).strip())]
            ):
                spellings.setdefault(code, []).extend(texts)
        for source, target in permutations(spellings, 2):
            yield from (Pair(source, target, text, spellings[target][0]) for text in spellings[source])


def _rank(term: Element) -> int:
    notes = " ".join(note.text or "" for note in term.getparent().iter("{*}termNote", "{*}administrativeStatus"))
    return 0 if "preferred" in notes else 2 if any(word in notes for word in _NOT_PREFERRED) else 1


def _read_tmx(root: Element) -> Iterator[Pair]:
    usual = next((header.get("srclang") for header in root.iter("{*}header")), None)
    for unit in root.iter("{*}tu"):
        numbers: dict[str, int] = {}
        variants = ((_code(variant), variant.find("{*}seg")) for variant in unit.iter("{*}tuv"))
        texts = [(code, _seg_text(seg, numbers)) for code, seg in variants if code is not None and seg is not None]
        stated = unit.get("srclang") or usual or ""
        source = "" if stated == _UNDETERMINED else language.code if (language := find_language(stated)) else None
        for pair in _all_directions([(code, text) for code, text in texts if text]):
            if source in (None, pair.source_language):
                yield pair


def _seg_text(seg: Element, numbers: dict[str, int]) -> str:
    """Another tool's formatting codes become numbered tags, the same ones in every language."""
    parts, pairs, unnamed = [seg.text or ""], {}, 0
    for child in seg.iterchildren():
        name = etree.QName(child).localname if isinstance(child.tag, str) else ""
        if name in ("bpt", "ph", "it", "ut"):
            unnamed += child.get("x") is None
            number = numbers.setdefault(child.get("x") or f"#{unnamed}", len(numbers) + 1)
            pairs[child.get("i")] = number
            parts.append(f"<{number}>" if name == "bpt" else f"<{number}/>")
        elif name == "ept" and child.get("i") in pairs:
            parts.append(f"</{pairs[child.get('i')]}>")
        elif name == "hi":
            parts += child.itertext()
        parts.append(child.tail or "")
    return "".join(parts).strip()


def write_pairs(name: str, pairs: Iterable[Pair]) -> bytes:
    if extension_of(name) == ".csv":
        return write_csv([Pair._fields, *pairs])
    if extension_of(name) != ".tmx":
        raise InputError("Name a file that ends in .csv or .tmx.", "文件名须以 .csv 或 .tmx 结尾。")
    root = etree.Element("tmx", version="1.4")
    header = {"creationtool": "Duiyi", "creationtoolversion": version("duiyi"), "segtype": "block", "o-tmf": "Duiyi"}
    etree.SubElement(root, "header", header, adminlang="en", srclang="*all*", datatype="plaintext")
    body = etree.SubElement(root, "body")
    for pair in pairs:
        unit = etree.SubElement(body, "tu", srclang=pair.source_language or _UNDETERMINED)
        unit.tail = "\n"
        for code, text in ((pair.source_language, pair.source), (pair.target_language, pair.target)):
            variant = etree.SubElement(unit, "tuv", {_LANGUAGE: code or _UNDETERMINED})
            _write_seg(etree.SubElement(variant, "seg"), text, tagged=has_tags(pair.source))
    return bytes(etree.tostring(root, xml_declaration=True, encoding="UTF-8"))


def _write_seg(seg: Element, text: str, *, tagged: bool) -> None:
    tags = TAG.findall(text) if tagged else []
    for plain, tag in zip(TAG.split(text) if tagged else [text], [*tags, ""], strict=True):
        append_text(seg, xml_text(plain))
        if tag:
            number = number_of(tag)
            name, own = (
                ("ept", {"i": number})
                if closes(tag)
                else ("bpt", {"i": number, "x": number})
                if opens(tag)
                else ("ph", {"x": number})
            )
            etree.SubElement(seg, name, own).text = tag
