"""Finished phrases in Redis, which several servers can share. When it fails, work goes on without waiting for it."""

import logging
import threading
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from inference.core import metrics
from inference.core.errors import InputError

logger = logging.getLogger(__name__)

# With the format's version. A value is the text in UTF-8.
_PREFIX = b"duiyi:v1:"
_KEPT_SECONDS = 30 * 86_400
_PATIENCE_SECONDS = 0.1
_SOCKET_SECONDS = 2
_PROBE_SECONDS = 1
_FAULTS = (redis.RedisError, OSError)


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
        while not self._closed.wait(_PROBE_SECONDS):
            if not self._is_up and self._answers():
                self._is_up = True
                metrics.REDIS_UP.set(1)
                logger.info("Redis answers again.")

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
                    found[key] = value.decode()
        return found

    def put(self, phrases: Mapping[bytes, str]) -> None:
        def write() -> None:
            with self._client.pipeline(transaction=False) as pipeline:
                for key, text in phrases.items():
                    with suppress(UnicodeEncodeError):
                        pipeline.set(_PREFIX + key, text.encode(), ex=_KEPT_SECONDS)
                # A Redis that is full or read-only still answers lookups.
                pipeline.execute(raise_on_error=False)

        self._tried(write)

    def close(self) -> None:
        self._closed.set()
        self._is_up = False
        self._readers.shutdown(wait=False)
        self._client.close()
