"""The address at which a caller behind a proxy sees this server."""

import re

from starlette.datastructures import Headers
from starlette.types import Scope

_PREFIX = re.compile(r"(?:/[\w~-][\w.~-]*)*", re.ASCII)


def follow_proxy(scope: Scope, headers: Headers) -> None:
    """These headers count from anyone, unlike X-Forwarded-For: a caller who lies spoils only their own links."""
    if headers.get("x-forwarded-proto", "").startswith("https"):
        scope["scheme"] = "https"
    prefix = headers.get("x-forwarded-prefix", "").rstrip("/")
    scope["state"]["prefix"] = prefix if _PREFIX.fullmatch(prefix) else ""
    if scope["path"] in ("/docs", "/openapi.json"):  # FastAPI makes their links from this
        scope["root_path"] = scope["state"]["prefix"]


def public_root(scope: Scope) -> str:
    headers = Headers(scope=scope)
    host = headers.get("x-forwarded-host", "").partition(",")[0].strip() or headers.get("host", "localhost")
    return f"{scope['scheme']}://{host}{scope['state']['prefix']}"
