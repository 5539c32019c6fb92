"""The process that runs jobs: where they come from, and the models that it has loaded for them all."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any, TypeVar

from inference.core.errors import InputError
from inference.jobs.embedding import Embedder
from inference.translation.models.failover import Failover

Shared = TypeVar("Shared")
# Origins, as they are stored. The page and the API are both the server's.
SERVER, COMMAND, PYTHON = "page", "command", "python"


@dataclass
class Runtime:
    origin: str = COMMAND
    # Without these, a command's job loads its own. A server without a translator does not translate.
    translator: Failover | None = None
    embedder: Embedder | None = None
    _shared: dict[Hashable, Any] = field(default_factory=dict)

    @property
    def is_server(self) -> bool:
        return self.origin == SERVER

    @property
    def loaded(self) -> Failover | None:
        """The translator, once its models are there."""
        return self.translator if self.translator and self.translator.loaded.is_set() else None

    def required_translator(self) -> Failover:
        if not self.translator:
            raise no_translation()
        return self.translator

    def shared(self, key: Hashable, make: Callable[[], Shared]) -> Shared:
        """An object that a kind of job keeps for all its jobs in this process."""
        value: Shared = self._shared[key] if key in self._shared else self._shared.setdefault(key, make())
        return value


def no_translation() -> InputError:
    return InputError("This server runs without translation.", "本服务未启用翻译。")
