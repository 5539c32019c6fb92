"""The sessions of those who have logged in to a server."""

import hashlib
from pathlib import Path

from inference.store.home import Home
from inference.store.sessions import Session, Sessions


class LoginStore:
    def __init__(self, folder: Path) -> None:
        """It has a connection of its own, so that no request waits while a job writes."""
        self._home = Home(folder)
        self._sessions = Sessions(self._home)
        # It tells this server from others, and says nothing of its secret.
        self.server_id = hashlib.sha256(self._home.secret("sessions")).hexdigest()[:8]

    def begin(self, token: str, user: str, seal: bytes, seconds: float) -> None:
        self._sessions.begin(token, Session(user, seal), seconds)

    def find(self, token: str) -> Session | None:
        return self._sessions.find(token)

    def end(self, token: str) -> None:
        self._sessions.end(token)

    def close(self) -> None:
        self._home.close()
