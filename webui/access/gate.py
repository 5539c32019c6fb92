"""The one way in. Every request is checked here before the API or the page sees it."""

import asyncio
import logging
import time
from contextlib import ExitStack, suppress

from starlette.datastructures import Headers
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import ClientDisconnect, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from inference.core import metrics
from inference.core.errors import DuiyiError, Overloaded, StillLoading
from inference.core.settings import Settings
from inference.serving.admission import Admission, Rate
from webui.access.accounts import Accounts
from webui.access.login import Logins
from webui.access.origins import PROGRAMS, Origins
from webui.http import paths
from webui.http.errors import Refusal, answer_to, as_refusal
from webui.http.proxies import follow_proxy

logger = logging.getLogger(__name__)

_MB = 2**20
# The page's own limits are lower, and say more. Its uploads are limited file by file.
_PAGE_BODY_MB = 32
_UNANSWERED = 499
_SMALL_BODY = 2**16
_FILES_AT_ONCE = 5
_SILENCE_SECONDS = 60
_LOADING_SECONDS = 600
_NO_KEY = "This server needs a key. Send the header Authorization: Bearer KEY."
_ANOTHER_USER = (
    "This server was started by another user of this machine, and has no key. "
    "To share its page and jobs, start it with --api-key, --users or --no-auth."
)
_SOON = {"Retry-After": "5"}
_HEADERS = [
    (b"x-content-type-options", b"nosniff"),
    (b"content-security-policy", b"frame-ancestors 'self'"),
    (b"referrer-policy", b"same-origin"),
]


class Gate:
    def __init__(
        self, api: ASGIApp, page: ASGIApp, settings: Settings, accounts: Accounts, origins: Origins, logins: Logins
    ) -> None:
        self._api, self._page, self._settings = api, page, settings
        self._accounts, self._origins, self._logins = accounts, origins, logins
        self._rate = Rate(settings.max_rate, 1, "requests a second")
        self._requests = Admission(settings.max_requests)
        largest = max(settings.max_file_mb + 1, settings.max_body_mb, _PAGE_BODY_MB)
        # Of large bodies. LibreTranslate's key comes within one, so callers not yet known have a budget apart.
        self._bytes = [Admission(_FILES_AT_ONCE * largest * _MB) for _ in range(2)]
        self.is_draining, self._is_loading, self._has_settled = False, True, asyncio.Event()
        self._to_api: ASGIApp = self._serve
        if origins.foreign or origins.admits_programs:
            self._to_api = CORSMiddleware(
                self._serve,
                origins.foreign,
                ["*"],
                ["*"],
                allow_origin_regex=PROGRAMS if origins.admits_programs else None,
                expose_headers=["Retry-After", "Content-Disposition"],
            )

    @property
    def in_flight(self) -> int:
        return self._requests.load

    def settle(self, *, is_loaded: bool) -> None:
        """Note that loading has ended, or will not."""
        self._is_loading &= not is_loaded
        self._has_settled.set()

    async def _once_loaded(self, scope: Scope, receive: Receive, send: Send) -> None:
        """A caller who comes early waits, so that a script need not know about loading."""
        with suppress(TimeoutError):
            await asyncio.wait_for(self._has_settled.wait(), 0 if scope["path"] == paths.READY else _LOADING_SECONDS)
        refusal = _shutting_down() if self.is_draining else Refusal("unavailable", str(StillLoading()), _SOON)
        await (answer_to(refusal, scope["path"]) if self._is_loading else self._api)(scope, receive, send)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._page(scope, receive, send)
        if scope["type"] != "http":
            return await send({"type": "websocket.close"})
        state, headers = scope.setdefault("state", {}), Headers(scope=scope)
        follow_proxy(scope, headers)
        state["is_api"] = paths.is_api(scope["path"])
        try:
            state["is_own_origin"] = self._origins.check(headers, is_api=state["is_api"])
        except Refusal as refusal:
            return await answer_to(refusal, scope["path"])(scope, receive, send)
        return await (self._to_api if state["is_api"] else self._serve)(scope, receive, send)

    async def _serve(self, scope: Scope, receive: Receive, send: Send) -> None:
        request, path, is_api = Request(scope), scope["path"], scope["state"]["is_api"]
        is_work, started, status = is_api and path not in paths.OPERATIONS, time.monotonic(), _UNANSWERED

        async def send_on(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status, message["headers"] = message["status"], [*message.get("headers", ()), *_HEADERS]
                # Weblate turns an engine off for half an hour at either, though the cause passes in seconds.
                if status in (429, 503) and request.headers.get("user-agent", "").startswith("Weblate/"):
                    message["status"] = 502
            await send(message)

        with ExitStack() as stack:
            if is_work:
                stack.callback(lambda: _record(scope, status, time.monotonic() - started))
            try:
                receive = self._limited(request, receive, stack)
                app = self._admitted(request, stack, is_work=is_work)
            except (Refusal, DuiyiError) as refusal:
                app = answer_to(refusal, path)
            try:
                await app(scope, receive, send_on)
            except ClientDisconnect:
                return  # a tab that is closed or reloaded while it sends leaves nobody to answer
            except asyncio.CancelledError:
                if not self.is_draining:
                    raise
                if status == _UNANSWERED:  # the shutdown has waited as long as it may
                    await answer_to(_shutting_down(), path)(scope, receive, send_on)

    def _admitted(self, request: Request, stack: ExitStack, *, is_work: bool) -> ASGIApp:
        path, state = request.scope["path"], request.scope["state"]
        key = request.headers.get("authorization", "").partition(" ")[2].strip() or request.headers.get("x-api-key")
        user = self._accounts.of_key(key) if key else None
        if not self._accounts.are_required:
            user = ""
            if self._settings.auth and paths.holds_stored_data(path) and state["connection"].is_another_users:
                raise Refusal("forbidden", _ANOTHER_USER)
        elif user is None and state["is_own_origin"]:
            user = self._logins.user_of(request)
        state["user"] = user
        # The page loads a hundred files at once and then polls, so a low rate is not held against it.
        if (is_work or user is None) and path not in paths.HEALTH:
            is_known = self._accounts.are_required and user is not None
            self._rate.require(caller := user if is_known else request.client and (request.client.host,))
            self._rate.count(caller)
        if self.is_draining and (is_work or path == paths.READY):
            raise _shutting_down()
        if self._accounts.are_required and (answer := self._logins.route(request, user)):
            return answer
        if user is None and not paths.guards_itself(path):
            raise Refusal("wrong_key", "The key is wrong.") if key else Refusal("no_key", _NO_KEY)
        if is_work:
            stack.enter_context(self._requests.holding())
            stack.enter_context(metrics.IN_FLIGHT.track_inprogress())
        if self._is_loading and paths.needs_models(path):
            return self._once_loaded
        return self._api if state["is_api"] else self._page

    def _limited(self, request: Request, receive: Receive, stack: ExitStack) -> Receive:
        path, settings = request.scope["path"], self._settings
        if path in paths.UPLOADS:
            stated, limit = settings.max_file_mb, (settings.max_file_mb + 1) * _MB
        elif path.endswith("/upload") and not request.scope["state"]["is_api"]:
            return receive
        else:
            stated = settings.max_body_mb if request.scope["state"]["is_api"] else _PAGE_BODY_MB
            limit = stated * _MB

        def check(size: int) -> None:
            if size > limit:
                raise Refusal("too_large", f"The request is over the limit of {stated} MB.")

        check(int(request.headers.get("content-length", 0)))
        size, is_whole = 0, False

        async def limited() -> Message:
            nonlocal size, is_whole
            if is_whole:
                return await receive()  # only to learn that the caller has left
            try:
                async with asyncio.timeout(_SILENCE_SECONDS):
                    message = await receive()
            except TimeoutError:
                raise Refusal("timeout", "The rest of the request did not arrive.", {"Connection": "close"}) from None
            check(size := size + (length := len(message.get("body", b""))))
            if size > _SMALL_BODY:
                try:
                    stack.enter_context(self._bytes[request.state.user is None].holding(length))
                except Overloaded as error:
                    raise as_refusal(error) from error
            is_whole = not message.get("more_body")
            return message

        return limited


def _shutting_down() -> Refusal:
    return Refusal("unavailable", "The server is shutting down.", _SOON | {"Connection": "close"})


def _record(scope: Scope, status: int, seconds: float) -> None:
    """The route's pattern, never the path or the query: those can hold a key or a text."""
    route = getattr(scope.get("route"), "path", "none")
    metrics.REQUESTS.labels(route, status).inc()
    metrics.REQUEST_SECONDS.labels(route).observe(seconds)
    level = logging.WARNING if status in (500, 507) else logging.DEBUG
    if logger.isEnabledFor(level):
        facts = {"method": scope["method"], "route": route, "status": status, "ms": round(seconds * 1000, 1)}
        logger.log(
            level, "%s %s %s %s ms", *facts.values(), extra={"facts": facts | {"user": scope["state"].get("user")}}
        )
