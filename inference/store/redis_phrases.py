"""Finished phrases in Redis, which several servers can share. When it fails, work goes on without waiting for it."""

import logging
import threading
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import islice
from typing import Any
from urllib.parse import urlsplit

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from inference.core import metrics
from inference.core.errors import InputError, StorageError

logger = logging.getLogger(__name__)

# With the version of the keys. A value is the text in UTF-8, after the mark of its own version if that is not 1.
_PREFIX = b"duiyi:v1:"
# It is not UTF-8, so a server that knows only version 1 finds nothing, where it would misread the text.
_VERSION_2 = b"\xff"
# Tells the other servers to drop what they hold in memory.
_ERASURES = b"duiyi:v1:erased"
_AT_ONCE = 1000
_KEPT_SECONDS = 30 * 86_400
_PATIENCE_SECONDS = 0.1
_SOCKET_SECONDS = 2
_PROBE_SECONDS = 1
_FAULTS = (redis.RedisError, OSError)


def without_secrets(url: str) -> str:
    parts = urlsplit(url)
    query = "&".join(option for option in parts.query.split("&") if option.startswith("db="))
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}" + (f"?{query}" if query else "")


class RedisPhrases:
    name, write_seconds = "redis", 0.1

    def __init__(self, url: str) -> None:
        try:
            self._client: Any = redis.Redis.from_url(
                url, socket_timeout=_SOCKET_SECONDS, socket_connect_timeout=_SOCKET_SECONDS, retry=Retry(NoBackoff(), 0)
            )
            self._is_up = self._answers()
        except (ValueError, TypeError) as error:
            # Not the URL itself: it may hold a password.
            raise InputError("--redis must be a URL such as redis://127.0.0.1:6379/0.") from error
        self._address, self._erased = without_secrets(url), threading.Event()
        metrics.REDIS_UP.set(self._is_up)
        if not self._is_up:
            logger.warning("Going on without Redis until it answers (%s).", self._fault)
        # A socket's time-out covers neither looking up a name nor a server that dribbles, so lookups wait from outside.
        self._readers = ThreadPoolExecutor(8, "duiyi-redis")
        self._closed = threading.Event()
        threading.Thread(target=self._watch, name="duiyi-redis", daemon=True).start()

    def _answers(self) -> bool:
        try:
            self._client.get(_PREFIX)
        except _FAULTS as error:
            self._fault = type(error).__name__
            return False
        return True

    def _watch(self) -> None:
        while not self._closed.is_set():
            with suppress(*_FAULTS, ValueError, AttributeError):  # the last two if it is closed meanwhile
                self._listen()
            if not self._closed.wait(_PROBE_SECONDS) and not self._is_up and self._answers():
                self._is_up = True
                metrics.REDIS_UP.set(1)
                logger.info("Redis answers again.")

    def _listen(self) -> None:
        with self._client.pubsub(ignore_subscribe_messages=True) as news:
            if self._is_up:
                news.subscribe(_ERASURES)
            while self._is_up:
                if news.get_message(timeout=_PROBE_SECONDS):
                    self._erased.set()

    def has_news(self) -> bool:
        """Whether any server has erased something since the last call."""
        if has_news := self._erased.is_set():
            self._erased.clear()
        return has_news

    def _tried(self, call: Callable[[], Any]) -> Any:
        if self._is_up:
            try:
                return call()
            except _FAULTS as error:
                was_up, self._is_up = self._is_up, False
                metrics.REDIS_UP.set(0)
                if was_up:
                    logger.warning("Going on without Redis until it answers (%s).", type(error).__name__)
        return None

    def get(self, keys: Sequence[bytes]) -> dict[bytes, str]:
        names = [_PREFIX + key for key in keys]
        patience = _PATIENCE_SECONDS * (1 + len(keys) / 100)
        values = self._tried(lambda: self._readers.submit(self._client.mget, names).result(patience))
        found = {}
        for key, value in zip(keys, values or (), strict=False):
            if isinstance(value, bytes):
                with suppress(UnicodeDecodeError):
                    found[key] = value.removeprefix(_VERSION_2).decode()
        return found

    def put(self, phrases: Mapping[bytes, str]) -> None:
        def write() -> None:
            with self._client.pipeline(transaction=False) as pipeline:
                for key, text in phrases.items():
                    with suppress(UnicodeEncodeError):
                        pipeline.set(_PREFIX + key, _VERSION_2 + text.encode(), ex=_KEPT_SECONDS)
                # A Redis that is full or read-only still answers lookups.
                pipeline.execute(raise_on_error=False)

        self._tried(write)

    def forget(self, keys: Sequence[bytes]) -> None:
        self._tried(lambda: self._client.delete(*(_PREFIX + key for key in keys)))

    def erase(self, keys: Sequence[bytes] | None) -> None:
        """Erase some phrases, or with None all of Duiyi's. Unlike a lookup, this fails aloud."""
        try:
            self._announce()
            if keys is None:
                names = self._client.scan_iter(_PREFIX + b"*", _AT_ONCE)
            else:
                names = (_PREFIX + key for key in keys)
            while some := list(islice(names, _AT_ONCE)):
                self._client.delete(*some)
            self._announce()
        except _FAULTS as error:
            cause = type(error).__name__
            raise StorageError(
                f"Cannot remove the text from Redis at {self._address} ({cause}).",
                f"无法从 Redis（{self._address}）中删除文字（{cause}）。",
            ) from error

    def _announce(self) -> None:
        with suppress(redis.exceptions.NoPermissionError):  # Redis gives a new user no channels
            self._client.publish(_ERASURES, b"")

    def close(self) -> None:
        self._closed.set()
        self._is_up = False
        self._readers.shutdown(wait=False)
        self._client.close()
