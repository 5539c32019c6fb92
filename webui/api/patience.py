"""Answers for clients that give up on a silent server."""

import asyncio
import json
from collections.abc import Coroutine
from contextlib import suppress
from typing import Any

from fastapi import Request, Response
from fastapi.responses import JSONResponse
from starlette.requests import ClientDisconnect
from starlette.types import Receive, Scope, Send

from inference.core.errors import DuiyiError
from webui.api.calls import unless_gone

# Weblate waits 5 s for DeepL and 20 s for LibreTranslate. Until the first blank, a failure can still have its status.
SILENCE_SECONDS = {"deepl": 3.0, "libretranslate": 15.0}
_Work = asyncio.Task[dict[str, Any]]
# The event loop keeps only weak references to its tasks.
_running: set[_Work] = set()


async def patiently(request: Request, work: Coroutine[Any, Any, dict[str, Any]], dialect: str) -> Response:
    """DeepL's work goes on if the caller leaves, so that a second try finds it under way, or in the cache."""
    task = asyncio.create_task(work if dialect == "deepl" else unless_gone(request, work))
    _running.add(task)
    task.add_done_callback(_forget)
    await asyncio.wait([task], timeout=SILENCE_SECONDS[dialect])
    return JSONResponse(task.result()) if task.done() else _SlowAnswer(task, min(SILENCE_SECONDS.values()))


def _forget(task: _Work) -> None:
    _running.discard(task)
    with suppress(asyncio.CancelledError):
        task.exception()  # or asyncio would log one that nobody was left to hear


class _SlowAnswer(Response):
    """Blanks, which JSON allows, until the answer is ready."""

    def __init__(self, task: _Work, pause: float) -> None:
        super().__init__()
        self._task, self._pause = task, pause

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = [(b"content-type", b"application/json"), (b"x-accel-buffering", b"no")]
        await send({"type": "http.response.start", "status": 200, "headers": headers})
        while not self._task.done():
            await send({"type": "http.response.body", "body": b" ", "more_body": True})
            await asyncio.wait([self._task], timeout=self._pause)
        # The status has gone out, so only a broken connection can still say that it failed.
        if not isinstance(self._task.exception(), DuiyiError | ClientDisconnect):
            body = json.dumps(self._task.result(), ensure_ascii=False).encode()
            await send({"type": "http.response.body", "body": body})
