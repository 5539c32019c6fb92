"""A user's address matchers, which know their aliases."""

import time

from inference.core.settings import Settings
from inference.jobs.addresses.matchers import alias_table, matcher_for
from inference.matching.matcher import Matcher
from inference.store.home import Home

_FRESH_SECONDS = 1


class Matchers:
    def __init__(self, home: Home, settings: Settings) -> None:
        self._home, self._settings = home, settings
        # By level, each with the time at which its aliases were read.
        self._recent: dict[str, tuple[float, Matcher]] = {}

    def current(self, level: str) -> Matcher:
        """A matcher with the aliases as they are now."""
        settings = self._settings.changed(level=level)
        matcher = matcher_for(settings, alias_table(settings, self._home))
        self._recent[settings.level] = time.monotonic(), matcher
        return matcher

    def recent(self, level: str) -> Matcher | None:
        """A matcher that costs nothing to get, or None if the caller is to get a `current` one.

        Reading the aliases takes longer than a match, so one caller a second does it for all.
        """
        read_at, matcher = self._recent.get(level, (0.0, None))
        if matcher and time.monotonic() - read_at > _FRESH_SECONDS:
            self._recent[level] = time.monotonic(), matcher
            return None
        return matcher
