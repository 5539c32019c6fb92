"""A user's stored lists: terms, corrections and aliases. They are read, changed, imported and exported alike."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from inference.core.errors import InputError
from inference.core.pair import Pair
from inference.core.privacy import Access
from inference.core.settings import Settings
from inference.jobs.addresses.alias_files import aliases_as_csv, read_aliases
from inference.jobs.delivery import Delivery
from inference.jobs.paths import check_outputs
from inference.jobs.translate import terminology
from inference.matching.aliases import Alias, checked
from inference.store.aliases import AliasList
from inference.store.home import Home
from inference.store.pairs import Corrections, PairList, Terms


class ImportPreview(NamedTuple):
    entries: Sequence[Pair]
    # Those for the entries whose file names none. None if there are no such entries.
    languages: tuple[str, str] | None = None
    # How many are stored already, and how many would replace another translation.
    same: int = 0
    replacing: int = 0

    @property
    def directions(self) -> Counter[tuple[str, str]]:
        return Counter((entry.source_language, entry.target_language) for entry in self.entries)


class StoredList(ABC):
    """One of a user's lists. An entry is a `Pair`. That of an alias has its two names, and no languages."""

    def __init__(self, home: Home, settings: Settings) -> None:
        self._home, self._max_file_mb = home, settings.max_file_mb

    @property
    @abstractmethod
    def revision(self) -> str:
        """A value that changes whenever the list does."""

    @abstractmethod
    def search(self, text: str, start: int, count: int) -> tuple[int, list[tuple[int, Pair]]]:
        """How many entries hold `text`, and some of them with their numbers, the newest first."""

    @abstractmethod
    def save(self, entries: Sequence[Pair], source: str = "", target: str = "", *, replacing: int | None = None) -> int:
        """Add entries, and return how many. `source` and `target` are the languages of those that name none."""

    @abstractmethod
    def delete(self, number: int) -> None: ...

    @abstractmethod
    def get(self, number: int) -> Pair | None: ...

    @abstractmethod
    def read(self, path: Path, header_row: int | str) -> Sequence[Pair]:
        """The entries of a file, which are not saved yet."""

    def replaced_by(self, entry: Pair, besides: int | None = None) -> list[Pair]:
        """The other entries, with another translation, that saving one would replace."""
        return []

    def preview(self, entries: Sequence[Pair], languages: tuple[str, str] | None) -> ImportPreview:
        """What saving entries would do. With no `languages`, those that their texts seem to have are taken."""
        return ImportPreview(list(dict.fromkeys(entries)))

    @abstractmethod
    def export(self, name: str) -> bytes:
        """Every entry, in the format that `name` has."""

    def export_to(self, path: Path) -> None:
        check_outputs([path], [self._home.path])
        Delivery(self._home).write(path, self.export(path.name), Access())


class _PairEntries(StoredList):
    def __init__(self, home: Home, settings: Settings, store: PairList) -> None:
        super().__init__(home, settings)
        self._store = store

    @property
    def revision(self) -> str:
        return self._store.revision

    def search(self, text: str, start: int, count: int) -> tuple[int, list[tuple[int, Pair]]]:
        return self._store.search(text, start, count)

    def save(self, entries: Sequence[Pair], source: str = "", target: str = "", *, replacing: int | None = None) -> int:
        return terminology.save_pairs(self._store, entries, source, target, replacing=replacing)

    def delete(self, number: int) -> None:
        self._store.delete(number)

    def get(self, number: int) -> Pair | None:
        return self._store.get(number)

    def read(self, path: Path, header_row: int | str) -> Sequence[Pair]:
        return terminology.load_pairs(path, self._max_file_mb, header_row)

    def replaced_by(self, entry: Pair, besides: int | None = None) -> list[Pair]:
        (checked,) = self._checked([entry], *entry[:2])
        found = self._store.replaced_by(checked)
        return [pair for number, pair in found if number != besides and pair.target != checked.target]

    def _checked(self, entries: Sequence[Pair], source: str, target: str) -> list[Pair]:
        return terminology.checked_pairs(entries, source, target, are_terms=isinstance(self._store, Terms))

    def preview(self, entries: Sequence[Pair], languages: tuple[str, str] | None) -> ImportPreview:
        source, target = languages or terminology.likely_languages(entries)
        is_open = any(not entry.target_language and not entry.is_name for entry in entries)
        if is_open and not target:
            return ImportPreview(entries, (source, target))
        # Of two for one source, the later counts.
        new = list({pair[:3]: pair for pair in self._checked(entries, source, target)}.values())
        stored = {pair[:3]: pair.target for pair in self._store.all()}
        same = sum(stored.get(pair[:3]) == pair.target for pair in new)
        return ImportPreview(
            new, (source, target) if is_open else None, same, sum(pair[:3] in stored for pair in new) - same
        )

    def export(self, name: str) -> bytes:
        return terminology.export_pairs(self._store, name)


class _AliasEntries(StoredList):
    def __init__(self, home: Home, settings: Settings) -> None:
        super().__init__(home, settings)
        self._store = AliasList(home)

    @property
    def revision(self) -> str:
        return self._store.revision

    def search(self, text: str, start: int, count: int) -> tuple[int, list[tuple[int, Pair]]]:
        total, rows = self._store.search(text, start, count)
        return total, [(number, Pair("", "", name, same_as)) for number, name, same_as in rows]

    def save(self, entries: Sequence[Pair], source: str = "", target: str = "", *, replacing: int | None = None) -> int:
        self._store.save([checked(Alias(entry.source, entry.target)) for entry in entries], replacing=replacing)
        return len(entries)

    def delete(self, number: int) -> None:
        self._store.save((), replacing=number)

    def get(self, number: int) -> Pair | None:
        return Pair("", "", *alias) if (alias := self._store.get(number)) else None

    def read(self, path: Path, header_row: int | str) -> Sequence[Pair]:
        return [Pair("", "", *alias) for alias in read_aliases(path, self._max_file_mb, header_row)]

    def export(self, name: str) -> bytes:
        if Path(name).suffix.lower() not in ("", ".csv"):
            raise InputError(f"Aliases are written as csv, so name the file {Path(name).stem}.csv.")
        return aliases_as_csv(self._store.all())


def stored_lists(home: Home, settings: Settings) -> dict[str, StoredList]:
    """A user's lists, by the name of each one's command."""
    return {
        "glossary": _PairEntries(home, settings, Terms(home)),
        "corrections": _PairEntries(home, settings, Corrections(home)),
        "aliases": _AliasEntries(home, settings),
    }
