"""Glossaries and corrections: from files and people into the store, and out again."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

from inference.core.errors import InputError
from inference.core.languages import known_language
from inference.core.pair import Pair
from inference.core.settings import Settings
from inference.formats.package import xml_text
from inference.jobs.paths import Stamped, naming, read_file
from inference.store.pairs import PairList, Terms
from inference.translation.text.detection import detect

_MAX_TERM = 500


def load_pairs(path: Path, max_file_mb: int, header_row: int | str = "auto") -> list[Pair]:
    from inference.formats.pairs import read_pairs

    with naming(path.name):
        pairs = read_pairs(path.name, read_file(path, max_file_mb), header_row)
        if not pairs:
            raise InputError("It holds no entries in languages that Duiyi knows.", "其中没有可用的条目。")
        return pairs


def glossary_file(settings: Settings) -> Sequence[Pair]:
    """The terms of the `glossary` setting. The same list for as long as the file is unchanged."""
    return _read_glossary(Stamped.of(settings.glossary), settings.max_file_mb) if settings.glossary else ()


def require_target_languages(terms: Sequence[Pair]) -> None:
    """Refuse terms that name no language, where there are several targets: German ones would go into the French too."""
    for pair in terms:
        if not pair.target_language and not pair.is_name:
            raise InputError(
                f"The glossary does not say which language '{pair.target[:40]}' is in. "
                "Head its columns with language codes, such as zh and de.",
                f"术语表没有说明“{pair.target[:40]}”是哪种语言。请用语言代码（如 zh、de）作表头。",
            )


@lru_cache(4)
def _read_glossary(file: Stamped, max_file_mb: int) -> list[Pair]:
    pairs = load_pairs(file.path, max_file_mb)
    with naming(file.path.name):
        return [_as_term(pair) for pair in pairs]


def save_pairs(
    store: PairList, pairs: Sequence[Pair], source: str = "", target: str = "", *, replacing: int | None = None
) -> int:
    """Check and store pairs, and return how many. `source` and `target` are the languages of those that name none."""
    checked = checked_pairs(pairs, source, target, are_terms=isinstance(store, Terms))
    store.save(checked, replacing=replacing)
    return len({pair[:3] for pair in checked})


def likely_languages(pairs: Sequence[Pair]) -> tuple[str, str]:
    """The language of the sources and of the translations that name none, where their texts show it."""
    sources = [pair.source for pair in pairs if not pair.source_language]
    targets = [pair.target for pair in pairs if not pair.target_language and not pair.is_name]
    source, target = (detect(", ".join(texts[:500])).language for texts in (sources, targets))
    return source.code if source else "", target.code if target else ""


def checked_pairs(pairs: Sequence[Pair], source: str = "", target: str = "", *, are_terms: bool = True) -> list[Pair]:
    source, target = (known_language(name).code if name and name != "auto" else "" for name in (source, target))
    checked = []
    for given in pairs:
        pair = Pair(
            given[0] or source, given[1] or target, xml_text(given.source).strip(), xml_text(given.target).strip()
        )
        if not pair.source or (not pair.target and not are_terms):
            continue
        if not pair.target_language and (not pair.is_name or not are_terms):
            raise InputError(
                f"The language of '{pair.target[:40]}' is not stated. Choose a target language (--to).",
                f"没有说明“{pair.target[:40]}”是哪种语言，请选择目标语言（--to）。",
            )
        checked.append(_as_term(pair) if are_terms else pair)
    if not checked:
        raise InputError(
            "There is nothing to save: a source or its translation is empty.", "没有可保存的内容：原文或译文为空。"
        )
    return checked


def _as_term(pair: Pair) -> Pair:
    if len(pair.source) > _MAX_TERM or len(pair.target) > _MAX_TERM:
        raise InputError(
            f"'{pair.source[:40]}' is too long for a term: the limit is {_MAX_TERM} characters.",
            f"“{pair.source[:40]}”过长：术语不能超过 {_MAX_TERM} 个字符。",
        )
    both = pair.source + pair.target
    if both.isprintable() and "  " not in both:
        return pair
    return pair._replace(source=" ".join(pair.source.split()), target=" ".join(pair.target.split()))


def export_pairs(store: PairList, name: str) -> bytes:
    from inference.formats.pairs import write_pairs

    return write_pairs(name, store.all())
