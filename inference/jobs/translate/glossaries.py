"""Which terms apply to a piece of work, besides the stored glossary, which always does."""

import threading
from collections.abc import Iterator, Sequence

from cachetools import LRUCache

from inference.core.errors import InputError
from inference.core.pair import Pair
from inference.core.settings import Settings
from inference.jobs.translate.terminology import glossary_file
from inference.store.glossaries import Glossaries
from inference.store.home import Home
from inference.translation.checks.facts.scripts import in_traditional

# The id by which a request names the stored glossary.
STORED_GLOSSARY = "default"
_TRADITIONAL = "zh-Hant"

_lock = threading.Lock()
# With each list: its pairs of languages, and the file's terms, which the key knows by their identity.
_chosen: LRUCache[object, tuple[Sequence[Pair], set[tuple[str, str]], object]] = LRUCache(16)


def chosen_terms(
    home: Home, settings: Settings, glossary_ids: Sequence[str], source: str, targets: Sequence[str]
) -> Sequence[Pair]:
    """The terms of the settings' file and the named glossaries.

    It is the same list for as long as none of them changes.
    """
    from_file, store = glossary_file(settings), Glossaries(home)
    named = tuple(store.get(name) for name in dict.fromkeys(glossary_ids) if name != STORED_GLOSSARY)
    if not named:
        return from_file
    with _lock:
        if (key := (id(from_file), named, source == _TRADITIONAL, _TRADITIONAL in targets)) not in _chosen:
            # Of two terms the later counts, and of two glossaries the first.
            added = [term for glossary in reversed(named) for term in store.terms(glossary.id)]
            added = [*_in_traditional(added, *key[2:]), *added]
            _chosen[key] = [*from_file, *added], {term[:2] for term in added}, from_file
        terms, directions, _ = _chosen[key]
    if not any(into in ("", *targets) and (not source or out_of in ("", source)) for out_of, into in directions):
        raise InputError(f"The glossary '{named[0].name}' has no terms for these languages.")
    return terms


def _in_traditional(terms: Sequence[Pair], is_source: bool, is_target: bool) -> Iterator[Pair]:
    """DeepL's glossaries have one code for Chinese, whose terms serve both scripts."""
    for term in terms:
        if is_source and term.source_language == "zh":
            yield term._replace(source_language=_TRADITIONAL, source=in_traditional(term.source))
        if is_target and term.target_language == "zh":
            yield term._replace(target_language=_TRADITIONAL, target=in_traditional(term.target))


def targets_without_terms(terms: Sequence[Pair], source: str, targets: Sequence[str]) -> list[str]:
    covered = {pair.target_language for pair in terms if not source or pair.source_language in ("", source)}
    return [code for code in targets if terms and not covered & {"", code}]
