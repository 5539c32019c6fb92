"""Gradio takes every caller for the same person. This ties its uploads and sessions to their users."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from cachetools import TTLCache
from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from inference.core.errors import InputError
from webui.http.bodies import parse_json, replaying
from webui.http.errors import Refusal, answer_to
from webui.http.proxies import public_root

_PREFIX = "/gradio_api/"
# All that the page uses. Among the others are a proxy and a fetcher of URLs.
_USED = ("queue/join", "queue/data", "heartbeat/", "upload", "upload_progress", "file=", "info", "app_id")
# As long as Gradio keeps an upload.
_KEPT_SECONDS = 24 * 3600


class GradioGuard:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self._uploads: TTLCache[tuple[str, str], bool] = TTLCache(200_000, _KEPT_SECONDS)
        self._sessions: TTLCache[str, str] = TTLCache(100_000, _KEPT_SECONDS)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http" and scope["state"]["prefix"]:
            # Gradio makes all its links from this header, and has no other way to learn a prefix for one request.
            MutableHeaders(scope=scope)["x-forwarded-host"] = public_root(scope).partition("://")[2]
        if scope["type"] != "http" or not scope["path"].startswith(_PREFIX):
            return await self._app(scope, receive, send)
        request, route = Request(scope, receive), scope["path"].removeprefix(_PREFIX)
        user = request.state.user
        try:
            if not route.startswith(_USED):
                raise Refusal("not_found", "There is no such route.")
            if route.startswith("file="):
                self._require_upload(user, route.removeprefix("file="))
            elif route.startswith("heartbeat/"):
                self._require_session(user, route.removeprefix("heartbeat/"))
            elif route.startswith("queue/data"):
                self._require_session(user, request.query_params.get("session_hash"))
            elif route.startswith("queue/join"):
                self._require_event(user, parse_json(body := await request.body()))
                receive = replaying(body, receive)
            elif route == "upload":
                send = self._noting_uploads(user, send)
        except (Refusal, InputError) as refusal:
            return await answer_to(refusal, scope["path"])(scope, receive, send)
        return await self._app(scope, receive, send)

    def _require_upload(self, user: str, path: object) -> None:
        if (user, str(path)) not in self._uploads or not Path(str(path)).exists():
            raise Refusal("not_found", "This file is no longer here. Upload it again.")

    def _require_session(self, user: str, session: object) -> None:
        if self._sessions.setdefault(str(session)[:100], user) != user:
            raise Refusal("forbidden", "This page belongs to another user. Load it again.")

    def _require_event(self, user: str, event: dict[str, Any]) -> None:
        self._require_session(user, event.get("session_hash"))
        for path in _paths_in(event.get("data")):
            self._require_upload(user, path)

    def _noting_uploads(self, user: str, send: Send) -> Send:
        body, is_good = b"", False

        async def noting(message: Message) -> None:
            nonlocal body, is_good
            is_good |= message.get("status") == 200
            body += message.get("body", b"")
            if is_good and message["type"] == "http.response.body" and not message.get("more_body"):
                self._uploads.update({(user, path): True for path in json.loads(body)})
            await send(message)

        return noting


def _paths_in(value: object) -> Iterator[object]:
    if isinstance(value, dict) and "path" in value:
        yield value["path"]
    for inner in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from _paths_in(inner)
