"""Every error as a status and a body, in the dialect of the path that was asked."""

from collections.abc import Mapping, Sequence
from typing import Any

from fastapi.exceptions import RequestValidationError
from pydantic import ValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.responses import JSONResponse

from inference.core.errors import (
    Busy,
    DuiyiError,
    InputError,
    NotFound,
    Overloaded,
    StillLoading,
    StorageError,
    TooLarge,
    Untranslated,
    WrongState,
)
from inference.core.message import printable
from webui.http.paths import dialect_of

_STATUS = {
    **{"no_key": 401, "wrong_key": 401, "forbidden": 403, "not_found": 404, "wrong_method": 405, "timeout": 408},
    **{"wrong_state": 409, "too_large": 413, "invalid": 422, "overloaded": 429, "gone": 499, "failed": 500},
    **{"untranslated": 500, "unavailable": 503, "storage": 507},
}
_OWN_STATUS = {
    "libretranslate": {"invalid": 400, "too_large": 400, "no_key": 400, "wrong_key": 403},
    # Its client would send a 500 again, five times, for the same answer.
    "deepl": {"untranslated": 400, "invalid": 400, "wrong_state": 400, "no_key": 403, "wrong_key": 403},
    "deeplx": {"invalid": 400},
    "openai": {"invalid": 400, "too_large": 400},
}
# The first that fits counts.
_CODES: dict[type[DuiyiError], str] = {
    NotFound: "not_found",
    TooLarge: "too_large",
    WrongState: "wrong_state",
    Busy: "wrong_state",
    InputError: "invalid",
    Overloaded: "overloaded",
    StillLoading: "unavailable",
    StorageError: "storage",
    Untranslated: "untranslated",
    DuiyiError: "failed",
}
_OPENAI_TYPES = {401: "authentication_error", 429: "rate_limit_error", 500: "server_error", 503: "server_error"}
_MAX_MESSAGE = 1500
# What a route may raise. Anything else is a fault of the program.
EXPECTED = (DuiyiError, HTTPException, RequestValidationError, ValidationError, ClientDisconnect)


class Refusal(HTTPException):
    """An HTTPException, because FastAPI lets no other through while it reads a body."""

    def __init__(self, code: str, message: str, headers: Mapping[str, str] | None = None) -> None:
        super().__init__(_STATUS[code], message, headers)
        self.code = code


def as_refusal(error: Exception) -> Refusal:
    if isinstance(error, Refusal):
        return error
    if isinstance(error, DuiyiError):
        code = next(code for kind, code in _CODES.items() if isinstance(error, kind))
        headers = {"Retry-After": str(error.retry_after)} if isinstance(error, Overloaded) else None
        return Refusal(code, error.message, headers)
    if isinstance(error, RequestValidationError | ValidationError):
        return Refusal("invalid", _problems(error.errors()))
    if isinstance(error, HTTPException):
        code = {404: "not_found", 405: "wrong_method"}.get(error.status_code, "invalid")
        return Refusal(code, error.detail, error.headers)
    if isinstance(error, ClientDisconnect):
        return Refusal("gone", "The caller has left.")
    return Refusal("failed", "The server failed. Its log says where.")


def _problems(problems: Sequence[Any]) -> str:
    def place(steps: Sequence[object]) -> str:
        named = steps[1:] if len(steps) > 1 and steps[0] in ("body", "query", "path") else steps
        return ".".join(str(step)[:40] for step in named) or "body"

    return " ".join(f"{place(problem['loc'])}: {problem['msg']}." for problem in problems[:3])


def answer_to(error: Exception, path: str) -> JSONResponse:
    return answer_in(error, dialect_of(path))


def answer_in(error: Exception, dialect: str) -> JSONResponse:
    refusal = as_refusal(error)
    status = _OWN_STATUS.get(dialect, {}).get(refusal.code, refusal.status_code)
    message, headers = printable(refusal.detail)[:_MAX_MESSAGE], dict(refusal.headers or {})
    if status == 401:
        headers["WWW-Authenticate"] = "Bearer"
    kind = _OPENAI_TYPES.get(status, "invalid_request_error")
    bodies = {
        "native": {"error": {"code": refusal.code, "message": message}},
        "libretranslate": {"error": message},
        "deepl": {"message": message},
        "deeplx": {"code": status, "message": message},
        "openai": {"error": {"message": message, "type": kind, "param": None, "code": refusal.code}},
        "page": {"detail": message},
    }
    return JSONResponse(bodies[dialect], status, headers)
