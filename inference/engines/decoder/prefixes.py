"""Instructions whose keys and values stay in the cache, so that each is computed once."""

from dataclasses import dataclass

from inference.engines.decoder.kv_cache import KVCache


@dataclass(eq=False, slots=True)
class Prefix:
    tokens: tuple[int, ...]
    slots: list[int]
    users: int = 0
    computed: bool = False


class Prefixes:
    def __init__(self, cache: KVCache, allowance: int) -> None:
        self._cache = cache
        self._room = allowance
        self._kept: dict[tuple[int, ...], Prefix] = {}  # least recently used first

    def acquire(self, tokens: tuple[int, ...]) -> Prefix | None:
        """None when the allowance is held by running requests."""
        prefix = self._kept.pop(tokens, None)
        if prefix is None:
            for idle in [kept for kept in self._kept.values() if not kept.users]:
                if self._room < len(tokens):
                    self._cache.give_back(self._kept.pop(idle.tokens).slots)
                    self._room += len(idle.slots)
            if self._room < len(tokens):
                return None
            prefix = Prefix(tokens, self._cache.take(len(tokens)))
            self._room -= len(tokens)
        self._kept[tokens] = prefix
        prefix.users += 1
        return prefix

    def release(self, prefix: Prefix) -> None:
        prefix.users -= 1
