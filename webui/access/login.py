"""The login form, and the cookie that it gives."""

import secrets
from urllib.parse import parse_qsl

from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from inference.core.errors import Overloaded, StorageError
from inference.core.message import Message
from inference.service.logins import LoginStore
from inference.serving.admission import Rate
from webui.access.accounts import Accounts
from webui.http.errors import Refusal, answer_to
from webui.templating import render

_SESSION_SECONDS = 14 * 86_400
_TRIES_A_MINUTE = 10
_MAX_FORM = 4096
_PAGES = {"/": "./", "/login": "./", "/docs": "docs"}
_WRONG = Message("That name, password or key is wrong.", "用户名、密码或密钥不正确。")
_TOO_OFTEN = Message("Too many wrong tries. Wait a minute.", "错误次数过多，请稍等一分钟。")


class Logins:
    def __init__(self, accounts: Accounts, sessions: LoginStore) -> None:
        self._accounts, self._sessions = accounts, sessions
        # Browsers share cookies between the ports of a host, and two servers must not log each other out.
        self._cookie = f"duiyi-{sessions.server_id}"
        self._failures = Rate(_TRIES_A_MINUTE, 60, "wrong logins a minute")

    def user_of(self, request: Request) -> str | None:
        token = request.cookies.get(self._cookie, "")
        session = self._sessions.find(token) if token else None
        return session.user if session and session.seal == self._accounts.seal(session.user, token) else None

    def route(self, request: Request, user: str | None) -> ASGIApp | None:
        """What answers the request, if that is the form's business."""
        path = request.scope["path"]
        if request.method == "POST" and path == "/login":
            return self._log_in
        if request.method == "POST" and path == "/logout":
            self._end_session(request)
            response = RedirectResponse("./", 303)
            response.delete_cookie(self._cookie)
            return response
        if request.method == "GET" and path in _PAGES and (user is None or path == "/login"):
            return self._form(_PAGES[path])
        return None

    def _end_session(self, request: Request) -> None:
        if self.user_of(request) is not None:
            self._sessions.end(request.cookies[self._cookie])

    async def _log_in(self, scope: Scope, receive: Receive, send: Send) -> None:
        request, body = Request(scope, receive), b""
        try:
            async for chunk in request.stream():
                if len(body := body + chunk) > _MAX_FORM:
                    raise Refusal("too_large", "This is not the login form.")
        except Refusal as refusal:
            return await answer_to(refusal, scope["path"])(scope, receive, send)
        return await self._answer(request, dict(parse_qsl(body.decode("utf-8", "replace"))))(scope, receive, send)

    def _answer(self, request: Request, form: dict[str, str]) -> Response:
        then = form["then"] if form.get("then") in _PAGES.values() else "./"
        name = form.get("username", "").strip().lower()
        # By name too, so that behind a proxy one person's mistakes do not lock the others out.
        caller = request.client and request.client.host, name if name in self._accounts.names else None
        try:
            self._failures.require(caller)
        except Overloaded as error:
            return self._form(then, name, _TOO_OFTEN, 429, {"Retry-After": str(error.retry_after)})
        user = self._accounts.of_login(name, form.get("password", ""))
        if user is None:
            self._failures.count(caller)
            return self._form(then, name, _WRONG)
        token, is_secure = secrets.token_urlsafe(32), request.scope["scheme"] == "https"
        try:
            self._end_session(request)
            self._sessions.begin(token, user, self._accounts.seal(user, token) or b"", _SESSION_SECONDS)
        except StorageError as error:
            return self._form(then, name, error.message, 507)
        response = RedirectResponse(then, 303)
        response.set_cookie(self._cookie, token, _SESSION_SECONDS, secure=is_secure, httponly=True, samesite="lax")
        return response

    def _form(
        self, then: str, name: str = "", problem: str = "", status: int = 401, headers: dict[str, str] | None = None
    ) -> Response:
        page = render("login.html", then=then, name=name, problem=problem, has_names=bool(self._accounts.names))
        return HTMLResponse(
            page, status, {"WWW-Authenticate": "Bearer", "Cache-Control": "no-store", **(headers or {})}
        )
