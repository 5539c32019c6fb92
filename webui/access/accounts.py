"""Keys and passwords. The owner, who has `api_key` and the command line's jobs, is the user ""."""

import hashlib
import hmac
import tomllib
from dataclasses import replace
from pathlib import Path

from inference.core.errors import InputError
from inference.core.settings import Settings

_FIELDS = {"key", "password"}


def _digest(secret: str) -> bytes:
    """Secrets are looked up by this, so that the time a lookup takes says nothing about them."""
    return hashlib.sha256(secret.encode("utf-8", "replace")).digest()


class Accounts:
    def __init__(self, settings: Settings) -> None:
        self._entries = _read_users(settings) if settings.users else {}
        if settings.api_key:
            self._entries[""] = {"key": settings.api_key}
        self._by_key: dict[bytes, str] = {}
        for name, entry in self._entries.items():
            if key := entry.get("key"):
                whose = f"The key of {name}" if name else "--api-key"
                if not (key.isascii() and key.isprintable()) or key != key.strip():
                    raise InputError(f"{whose} has to fit in a header: use ASCII, with no blank at either end.")
                if self._by_key.setdefault(_digest(key), name) != name:
                    raise InputError(f"{whose} is also that of {self._by_key[_digest(key)]}. Each needs their own.")
        self.are_required = bool(self._entries)
        self.names = [name for name in self._entries if name]

    def of_key(self, key: str) -> str | None:
        return self._by_key.get(_digest(key))

    def of_login(self, name: str, secret: str) -> str | None:
        """A key needs no name."""
        password = self._entries.get(name, {}).get("password")
        if password and hmac.compare_digest(_digest(password), _digest(secret)):
            return name
        return self.of_key(secret.strip())

    def seal(self, user: str, token: str) -> bytes | None:
        """A digest that ties a session to its user's secrets.

        It changes with the user's key or password, and says nothing about them without the token.
        """
        if user not in self._entries:
            return None
        return hmac.digest(_digest(token), ascii(sorted(self._entries[user].items())).encode(), "sha256")


def _read_users(settings: Settings) -> dict[str, dict[str, str]]:
    path = Path(settings.users).expanduser()
    try:
        table = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    except UnicodeError as error:
        raise InputError(f"Cannot read {path}: save it as UTF-8.") from error
    except ValueError as error:
        raise InputError(f"Cannot read {path}: {error}") from error
    if not table:
        raise InputError(f'{path} has no users. Write [name] on one line, and key = "..." on the next.')
    users: dict[str, dict[str, str]] = {}
    for name, entry in table.items():
        is_sound = isinstance(entry, dict) and entry and entry.keys() <= _FIELDS
        if not (name and is_sound and all(isinstance(value, str) and value for value in entry.values())):
            raise InputError(
                f'In {path}, [{name}] needs key = "...", password = "..." or both, and nothing else. '
                'A name with a dot or with Chinese goes in quotes: ["li.wei"].'
            )
        if users.setdefault(replace(settings, user=name).user_folder.name, entry) is not entry:
            raise InputError(f"{path} has {name} twice. Capital letters make no difference.")
    return users
