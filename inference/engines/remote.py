"""An engine whose model runs in another server. That server batches, so a step only waits for what has ended."""

import asyncio
import threading
from collections.abc import Coroutine, Sequence
from concurrent import futures
from typing import Any, TypeVar

from inference.core.catalogue import CONTROL_TOKENS, FAMILIES, served_family
from inference.core.errors import InputError, ModelError
from inference.core.settings import Settings
from inference.engines.endpoint import Endpoint
from inference.engines.protocol import Decoding, Ended, Output, Prompt, Request

Value = TypeVar("Value")

# New work joins between steps.
_STEP_SECONDS = 0.02
# Only the server can count tokens. This estimate orders the queue.
_BYTES_A_TOKEN = 4


class RemoteEngine:
    name, precision, lanes = "endpoint", "as served", 1
    reserved_tokens = CONTROL_TOKENS
    capacity = step_tokens = 2**30

    def __init__(self, settings: Settings) -> None:
        self._endpoint, self.max_rows = Endpoint(settings), settings.endpoint_concurrency
        self.url, self.device = str(self._endpoint.url), self._endpoint.url.netloc.decode()
        self._asked: dict[Request, futures.Future[Output]] = {}
        self._loop, self._lock, self._is_closed = asyncio.new_event_loop(), threading.Lock(), False
        self._thread = threading.Thread(target=self._loop.run_forever, name="duiyi-endpoint", daemon=True)
        self._thread.start()
        try:
            self._start(self._endpoint.find_model()).result()
            self.model = self._endpoint.model
            self.family = FAMILIES.get(settings.family) or served_family(self.model)
            if self.family.sentence_at_a_time:
                raise InputError(f"An endpoint serves chat models, and --family {self.family.name} is not one.")
            self._endpoint.add_generation_prompt = self.family.add_generation_prompt
            self._start(self._endpoint.agree()).result()
        except BaseException:
            self.close()
            raise

    def _start(self, work: Coroutine[Any, Any, Value]) -> futures.Future[Value]:
        with self._lock:
            if self._is_closed:
                work.close()
                raise ModelError("The model has been shut down.", "模型已关闭。")
            return asyncio.run_coroutine_threadsafe(work, self._loop)

    def prepare(self, prompt: Prompt, decoding: Decoding) -> Request:
        text = "".join(prompt.background) + prompt.own_part
        size = len(text.encode("utf-8", "replace")) // _BYTES_A_TOKEN + 1
        return Request([0] * size, decoding._replace(beams=1), size, text=text)

    def add(self, request: Request) -> None:
        self._asked[request] = self._start(self._endpoint.complete(request.text, request.decoding))

    def cancel(self, request: Request) -> None:
        """Its connection is closed, at which the server stops working on it."""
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
