"""A model of embeddings, loaded when it is first needed."""

import atexit
import logging
import threading
import time
from collections.abc import Sequence

from inference.core.cores import on_passing_thread
from inference.core.errors import DuiyiError, ModelError
from inference.core.memory import freeze_heap
from inference.core.settings import Settings
from inference.engines.protocol import Output, Prompt
from inference.serving.batching.batcher import Batcher
from inference.serving.batching.pace import Bounds
from inference.serving.batching.waiting import Priority

logger = logging.getLogger(__name__)

_INTERACTIVE_TEXTS = 64
# Without this, each waiting caller would sit through a failing download of its own.
_REST_SECONDS = 30
_loaded: dict[tuple[object, ...], "Embedder"] = {}


class Embedder:
    def __init__(self, settings: Settings) -> None:
        self.name, self._settings = settings.embedding_model, settings
        self._lock = threading.Lock()
        self._batcher: Batcher | None = None
        self._failure: tuple[float, str] | None = None
        self.dimensions = 0

    def load(self) -> Batcher:
        with self._lock:
            if self._batcher is None:
                if self._failure and time.monotonic() - self._failure[0] < _REST_SECONDS:
                    raise ModelError(self._failure[1])
                try:
                    self._batcher = on_passing_thread(self._load)
                except DuiyiError as error:
                    self._failure = time.monotonic(), error.message
                    raise ModelError(error.message) from error
                freeze_heap()
            return self._batcher

    def _load(self) -> Batcher:
        from inference.engines.encoders.embedding import EmbeddingEngine

        logger.info("Loading %s", self.name)
        engine = EmbeddingEngine(self.name, self._settings)
        self.dimensions = engine.dimensions
        return Batcher(engine, Bounds.of(self._settings), "embedding")

    def embed(self, texts: Sequence[str], *, is_bulk: bool = False) -> list[Output]:
        priority = Priority.BULK if is_bulk or len(texts) > _INTERACTIVE_TEXTS else Priority.INTERACTIVE
        outputs = []
        for outcome in self.load().read([Prompt("", text) for text in texts], priority):
            if not isinstance(outcome, Output):
                raise outcome
            outputs.append(outcome)
        return outputs

    def close(self) -> None:
        if self._batcher:
            self._batcher.close()


def embedder_for(settings: Settings) -> Embedder:
    """The process's one embedder for the settings' model and device."""
    new = Embedder(settings)
    embedder = _loaded.setdefault((settings.embedding_model, *settings.of_scope("model").values()), new)
    if embedder is new:
        atexit.register(new.close)
    return embedder
