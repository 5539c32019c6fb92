"""An engine whose model runs in another server. That server batches, so a step only waits for what has ended."""

import asyncio
import threading
import time
from collections.abc import Coroutine, Sequence
from concurrent import futures
from typing import Any, TypeVar

from inference.core.catalogue import CONTROL_TOKENS
from inference.core.errors import ModelError
from inference.core.settings import Settings
from inference.engines.protocol import Decoding, Ended, Output, Prompt, Request
from inference.engines.remote.endpoint import Endpoint

Value = TypeVar("Value")

# New work joins between steps.
_STEP_SECONDS = 0.02
# Only the server can count tokens. This estimate orders the queue.
_BYTES_A_TOKEN = 4
# A job that the cache can answer does not wait longer for a server that is away.
_LOOK_SECONDS = 3


class RemoteEngine:
    name, precision, lanes = "endpoint", "as served", 1
    reserved_tokens = CONTROL_TOKENS
    capacity = step_tokens = 2**30

    def __init__(self, settings: Settings) -> None:
        self._endpoint, self._stale_seconds = Endpoint(settings), settings.probe_seconds
        self.max_rows = self._endpoint.window.size
        self.url, self.device = str(self._endpoint.url), self._endpoint.url.netloc.decode()
        self._asked: dict[Request, futures.Future[Output]] = {}
        self._loop, self._lock, self._is_closed = asyncio.new_event_loop(), threading.Lock(), False
        self._thread = threading.Thread(target=self._loop.run_forever, name="duiyi-endpoint", daemon=True)
        self._thread.start()
        try:
            self._start(self._endpoint.connect()).result()
            self.model, self.family = self._endpoint.model, self._endpoint.family
        except BaseException:
            self.close()
            raise

    @property
    def answering(self) -> str:
        return self._endpoint.answering

    @property
    def outage(self) -> str:
        return self._endpoint.outage

    def look_again(self, *, wait: bool) -> None:
        window = self._endpoint.window
        if not window.under_way and (wait or time.monotonic() - window.last_reply > self._stale_seconds):
            futures.wait([self._start(self._endpoint.probed())], _LOOK_SECONDS if wait else 0)

    def _start(self, work: Coroutine[Any, Any, Value]) -> futures.Future[Value]:
        with self._lock:
            if self._is_closed:
                work.close()
                raise ModelError("The model has been shut down.", "模型已关闭。")
            return asyncio.run_coroutine_threadsafe(work, self._loop)

    def prepare(self, prompt: Prompt, decoding: Decoding) -> Request:
        text = "".join(prompt.background) + prompt.own_part
        size = len(text.encode("utf-8", "replace")) // _BYTES_A_TOKEN + 1
        can_shrink = bool(prompt.background or prompt.preface)
        return Request([0] * size, decoding._replace(beams=1), size, text=text, can_shrink=can_shrink)

    def add(self, request: Request) -> None:
        completion = self._endpoint.complete(request.text, request.decoding, has_background=request.can_shrink)
        self._asked[request] = self._start(completion)

    def cancel(self, request: Request) -> None:
        """Close a request's connection, at which the server stops working on it."""
        if asked := self._asked.pop(request, None):
            asked.cancel()

    def step(self, requests: Sequence[Request]) -> Ended:
        futures.wait([self._asked[request] for request in requests], _STEP_SECONDS, futures.FIRST_COMPLETED)
        ended: Ended = []
        for request in [request for request in requests if self._asked[request].done()]:
            try:
                ended.append((request, self._asked.pop(request).result()))
            except ModelError as error:
                ended.append((request, error))
        # What the server cannot take yet waits in the batcher, where urgent work goes first.
        self.max_rows = self._endpoint.window.size
        return ended

    def close(self) -> None:
        with self._lock:
            if self._is_closed:
                return
            self._is_closed = True
        asyncio.run_coroutine_threadsafe(self._endpoint.close(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()
