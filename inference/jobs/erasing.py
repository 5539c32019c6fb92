"""Removing text from where it is kept besides its job: the caches of phrases, `home/kv` and the page's uploads."""

import logging
import os
import shutil
import tempfile
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from inference.core.errors import DuiyiError, StorageError
from inference.core.settings import Settings
from inference.store.erasures import announce_erasure
from inference.store.job.database import JobDatabase
from inference.store.job.files import JobFiles
from inference.store.job_list import JobList, JobRecord
from inference.store.phrases import CACHE_FILE, erase_phrases
from inference.store.traces import Traces

logger = logging.getLogger(__name__)

UPLOADS = "uploads"


@dataclass(frozen=True)
class PhraseLedger:
    """Lists a job's phrases before they are cached. It holds only names, so an isolated node can have one too."""

    database: Path
    redis: str

    @contextmanager
    def opened(self) -> Iterator[Traces]:
        with JobDatabase(self.database) as database:
            traces = Traces(database)
            if self.redis:
                from inference.store.redis_phrases import without_secrets

                if (address := without_secrets(self.redis)) not in traces.redis_addresses():
                    traces.add_redis(address)
            yield traces


def clear_cache(settings: Settings) -> None:
    """Remove everything that is only kept to save the model's time."""
    _erase(settings, None, with_backgrounds=True)


def erase_traces(settings: Settings, jobs: JobList, record: JobRecord) -> None:
    # Without a list, the job's phrases cannot be told from the others, and all go.
    keys: list[bytes] | None = None
    uploads: list[Path] = []
    redis_addresses: list[str] = []
    with suppress(DuiyiError), jobs.open_database(record.id) as database:  # a damaged job can be deleted too
        traces = Traces(database)
        inputs = [stored.path for stored in JobFiles(database).inputs().values() if record.origin == "page"]
        keys, uploads, redis_addresses = traces.phrases(), [*inputs, *traces.uploads()], traces.redis_addresses()
    _remove_uploads(settings, uploads)
    _erase_other_redis(redis_addresses, settings, keys)
    options = record.plan.get("settings", {})
    # A block of keys and values is named by a hash, and nothing says whose text it came from.
    has_background = options.get("context") == "document" or bool(options.get("background_text"))
    if keys is None or keys or has_background:
        _erase(settings, keys, with_backgrounds=has_background)


def _erase(settings: Settings, keys: Sequence[bytes] | None, *, with_backgrounds: bool) -> None:
    """Erase some phrases from every cache, or with no `keys` all."""
    home = settings.data_folder
    # First so that no process writes back what it holds, and again for what one has read meanwhile.
    _announce(home)
    try:
        erase_phrases(home / CACHE_FILE, keys)
        if with_backgrounds:
            shutil.rmtree(home / "kv", ignore_errors=True)
        if settings.redis:
            _erase_in_redis(settings.redis, keys)
    finally:
        _announce(home)


def _announce(home: Path) -> None:
    with suppress(OSError):  # on a full disk, deleting is how room is made
        announce_erasure(home)


def _erase_in_redis(url: str, keys: Sequence[bytes] | None) -> None:
    from inference.store.redis_phrases import RedisPhrases

    with closing(RedisPhrases(url)) as phrases:
        phrases.erase(keys)


def _erase_other_redis(addresses: Sequence[str], settings: Settings, keys: Sequence[bytes] | None) -> None:
    """Erase phrases from the Redis servers that the job used and the settings do not name.

    One may be gone for good, so it cannot stop a deletion.
    """
    for address in addresses:
        from inference.store.redis_phrases import without_secrets

        if not settings.redis or address != without_secrets(settings.redis):
            try:
                _erase_in_redis(address, keys)
            except StorageError as error:
                logger.warning("%s If it still runs, empty it with: duiyi cache clear --redis URL", error)


def _remove_uploads(settings: Settings, paths: Iterable[Path]) -> None:
    """Gradio puts each in a folder of its own. Any other path is not Duiyi's to remove."""
    gradios_own = os.environ.get("GRADIO_TEMP_DIR") or Path(tempfile.gettempdir(), "gradio")
    folders = {(settings.data_folder / UPLOADS).resolve(), Path(gradios_own).resolve()}
    for path in paths:
        if path.resolve().parent.parent in folders:
            with suppress(OSError):
                path.unlink()
                path.parent.rmdir()


def remove_old_uploads(home: Path, seconds: float) -> None:
    for folder in (home / UPLOADS).glob("*"):
        with suppress(OSError):
            if folder.stat().st_mtime < time.time() - seconds:
                shutil.rmtree(folder)
