"""Who is logged in. Only a digest of each cookie is kept, so the database logs nobody in."""

import hashlib
import time
from typing import NamedTuple

from inference.store.home import Home


class Session(NamedTuple):
    user: str
    # Ties it to the key and password that the user had then.
    seal: bytes


def _digest(token: str) -> bytes:
    return hashlib.sha256(token.encode("utf-8", "replace")).digest()


class Sessions:
    def __init__(self, home: Home) -> None:
        self._home = home

    def begin(self, token: str, session: Session, seconds: float) -> None:
        with self._home.transaction() as connection:
            connection.execute("DELETE FROM sessions WHERE expires < ?", [time.time()])
            connection.execute(
                "INSERT INTO sessions VALUES (?, ?, ?, ?)", (_digest(token), *session, time.time() + seconds)
            )

    def find(self, token: str) -> Session | None:
        query = "SELECT user, seal FROM sessions WHERE token = ? AND expires > ?"
        return next(map(Session._make, self._home.rows(query, (_digest(token), time.time()))), None)

    def end(self, token: str) -> None:
        with self._home.transaction() as connection:
            connection.execute("DELETE FROM sessions WHERE token = ?", [_digest(token)])
