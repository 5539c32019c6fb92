"""The matcher that settings ask for. Each model is loaded once for the process."""

import atexit
import os
import threading
import time
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from inference.core.errors import InputError
from inference.core.settings import Settings, load_settings
from inference.jobs.paths import Stamped, naming, read_file
from inference.matching.comparing.scores import least_exact
from inference.store.aliases import AliasList
from inference.store.home import Home

if TYPE_CHECKING:
    from inference.matching.aliases import Aliases
    from inference.matching.matcher import Matcher, Model

Table = tuple[tuple[str, str], ...]

_FRESH_SECONDS = 1
_VARIABLES = ("DUIYI_HOME", "DUIYI_LEVEL", "DUIYI_THRESHOLD", "DUIYI_ALIASES", "DUIYI_MATCH_MODEL")
_lock = threading.Lock()
_neural: dict[tuple[object, ...], "Model"] = {}
_recent: dict[str, tuple[float, "Matcher"]] = {}


@lru_cache(4)
def _trained(file: Stamped, max_file_mb: int) -> "Model":
    from inference.matching.models.trained import load_trained

    with naming(file.path.name):
        data = read_file(file.path, max_file_mb)
    return load_trained(file.path, data)


def model_for(settings: Settings) -> "Model | None":
    name = settings.match_model
    if not name:
        return None
    path = Path(name).expanduser()
    if path.is_file():
        return _trained(Stamped.of(name), settings.max_file_mb)
    if (
        not path.is_dir()
        and name.lower() != "mgeo"
        and (name.startswith((".", "/", "~")) or name.count("/") != 1 or path.suffix == ".json")
    ):
        raise InputError(f"There is no model '{name}'. Name a file from duiyi train, a folder, a hub id, or mgeo.")

    from inference.matching.models.neural import NeuralModel

    options = (settings.match_labels, settings.match_engine, settings.rerank, settings.cache)
    key = (path.absolute() if path.is_dir() else name, *options, *settings.of_scope("model").values())
    with _lock:
        if key not in _neural:
            _neural[key] = model = NeuralModel(name, settings)
            atexit.register(model.close)
        return _neural[key]


@lru_cache(4)
def _file_aliases(file: Stamped, max_file_mb: int) -> Table:
    from inference.jobs.addresses.alias_files import read_aliases

    return tuple(read_aliases(file.path, max_file_mb))


def alias_table(settings: Settings, home: Home | None = None) -> Table:
    """The stored aliases, and those of the settings' file."""
    from_file = _file_aliases(Stamped.of(settings.aliases), settings.max_file_mb) if settings.aliases else ()
    if home:
        return (*AliasList(home).all(), *from_file)
    if not Home.exists_in(settings.user_folder):
        return from_file
    with Home(settings.user_folder) as opened:
        return alias_table(settings, opened)


@lru_cache(4)
def _aliases(table: Table) -> "Aliases":
    from inference.matching.aliases import Alias, Aliases

    return Aliases(map(Alias._make, table))


def matcher_for(settings: Settings, aliases: Sequence[tuple[str, str]], *, with_model: bool = True) -> "Matcher":
    from inference.matching.matcher import Matcher

    model = model_for(settings) if with_model else None
    return Matcher(settings.level, least_exact(settings.threshold), _aliases(tuple(aliases)), model)


def recent_matcher(**given: object) -> "Matcher":
    """Reading the settings and aliases takes longer than a match, so a loop of calls does it once a second."""
    key = repr((given, [os.environ.get(name) for name in _VARIABLES]))
    made, matcher = _recent.get(key, (0.0, None))
    if not matcher or time.monotonic() - made > _FRESH_SECONDS:
        settings = load_settings(given)
        matcher = matcher_for(settings, alias_table(settings))
        if len(_recent) > 8:
            _recent.clear()
        _recent[key] = time.monotonic(), matcher
    return matcher
