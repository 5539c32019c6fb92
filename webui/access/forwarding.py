"""Handing the first replica the requests for jobs and glossaries, which only it stores."""

from contextlib import aclosing
from urllib.parse import urlsplit

import httpx
from starlette.requests import ClientDisconnect, Request
from starlette.responses import StreamingResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from inference.core.errors import InputError
from webui.http.bodies import replaying
from webui.http.errors import Refusal, answer_to

_STORED = (
    *("/api/v1/jobs", "/api/v1/glossaries", "/v2/document", "/v2/glossaries", "/v3/glossaries"),
    *("/translate_file", "/download_file"),
)
_MAY_NAME_A_GLOSSARY = ("/v2/translate", "/api/v1/translate")
# All replicas have the same settings, so the first forwards to itself, and this ends the circle.
_MARK = b"x-duiyi-forwarded"
_OF_ONE_HOP = (b"connection", b"keep-alive", b"transfer-encoding", b"expect", b"date")


class Forwarder:
    def __init__(self, api: ASGIApp, first_replica: str) -> None:
        if urlsplit(first_replica).scheme not in ("http", "https"):
            raise InputError("first_replica must be a URL, such as http://duiyi-home.")
        self._api, self._first = api, httpx.URL(first_replica)
        # Below a client, which would keep one user's cookies for the next.
        self._transport = httpx.AsyncHTTPTransport(limits=httpx.Limits(max_keepalive_connections=0))

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request, path = Request(scope, receive), scope["path"]
        if _MARK.decode() in request.headers or not path.startswith((*_STORED, *_MAY_NAME_A_GLOSSARY)):
            return await self._api(scope, receive, send)
        try:
            if path in _MAY_NAME_A_GLOSSARY and b"glossar" not in await request.body() + scope["query_string"]:
                return await self._api(scope, replaying(await request.body(), receive), send)
            answer = await self._forwarded(request)
        except (Refusal, ClientDisconnect) as refusal:
            return await answer_to(refusal, path)(scope, receive, send)
        async with aclosing(answer):
            response = StreamingResponse(answer.aiter_raw(), answer.status_code)
            response.raw_headers = [(name, value) for name, value in answer.headers.raw if name not in _OF_ONE_HOP]
            return await response(scope, receive, send)

    async def _forwarded(self, request: Request) -> httpx.Response:
        scope = request.scope
        headers = [(name, value) for name, value in scope["headers"] if name not in _OF_ONE_HOP]
        url = self._first.copy_with(raw_path=scope["raw_path"] + b"?" + scope["query_string"])
        # A job may be waited for, so only connecting has a limit.
        limits = {"timeout": httpx.Timeout(None, connect=5).as_dict()}
        onward = httpx.Request(
            request.method, url, headers=[*headers, (_MARK, b"1")], content=request.stream(), extensions=limits
        )
        try:
            return await self._transport.handle_async_request(onward)
        except httpx.TransportError as error:
            raise Refusal("unavailable", "The replica that stores jobs and glossaries does not answer.") from error
