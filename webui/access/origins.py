"""Keeping other web pages out: they run in the user's browser, which can reach a server on loopback."""

import ipaddress
import re
from functools import lru_cache
from urllib.parse import urlsplit

from starlette.datastructures import Headers

from inference.core.errors import InputError
from inference.core.settings import Settings
from webui.http.errors import Refusal

# Extensions of browsers, and desktop programs that are built on one. No web page can have such an origin.
PROGRAMS = r"(?:[a-z-]+-extension|extension|tauri|app)://[^/]+|https?://tauri\.localhost"
_PROGRAM_NEEDS_A_KEY = (
    "An extension needs a key, and this server has none. Start it with --api-key KEY, and give the extension that key."
)


def _listed(setting: str) -> list[str]:
    return [entry.strip().lower().rstrip("/") for entry in setting.split(",") if entry.strip()]


@lru_cache(256)
def _name_in(address: str) -> str:
    """The name of a host, with or without a scheme and a port."""
    try:
        return (urlsplit(address if "//" in address else f"//{address}").hostname or "").rstrip(".")
    except ValueError:
        return ""


@lru_cache(256)
def _cannot_be_rebound(name: str) -> bool:
    """A foreign page poses as this server by pointing a name of its own here. It cannot do that with these."""
    try:
        return bool(ipaddress.ip_address(name))
    except ValueError:
        return name == "localhost" or name.endswith(".localhost")


class Origins:
    def __init__(self, settings: Settings, *, is_loopback: bool, has_accounts: bool) -> None:
        self._hosts = set(map(_name_in, _listed(settings.allowed_hosts))) - {""}
        self.foreign = _listed(settings.cors_origins)
        for origin in self.foreign:
            if origin != "*" and "://" not in origin:
                raise InputError(f"An origin has its scheme: write https://{origin} in --cors-origins.")
        # On a network the server has names that it cannot know, and a page that poses as it still has no key.
        self._takes_any_host = "*" in self._hosts or (has_accounts and not is_loopback and not self._hosts)
        self.admits_programs = has_accounts
        self._takes_bare_names = not is_loopback

    def check(self, headers: Headers, *, is_api: bool) -> bool:
        """Whether the request comes from the server's own page, or from no page."""
        host, origin = headers.get("host", "localhost").lower(), headers.get("origin", "").lower()
        name = _name_in(host)
        is_bare = self._takes_bare_names and name and "." not in name
        if not (self._takes_any_host or _cannot_be_rebound(name) or name in self._hosts or is_bare):
            raise Refusal("forbidden", "This server does not answer to that name. List it in --allowed-hosts.")
        site = headers.get("sec-fetch-site", "")
        if origin:
            # Behind a proxy that rewrites Host, only the browser knows that the two are one.
            if origin.partition("://")[2] == host or site == "same-origin" or (not site and self._is_listed(origin)):
                return True
            if is_api and (origin in self.foreign or "*" in self.foreign):
                return False
            if is_api and re.fullmatch(PROGRAMS, origin):
                if self.admits_programs:
                    return False
                raise Refusal("forbidden", _PROGRAM_NEEDS_A_KEY)
        elif site in ("", "none", "same-origin") or headers.get("sec-fetch-dest") == "document":
            return True  # a link from elsewhere may be followed
        raise Refusal("forbidden", "Other web pages may not use this server. The API admits those in --cors-origins.")

    def _is_listed(self, origin: str) -> bool:
        return origin.partition("://")[2] in self._hosts
