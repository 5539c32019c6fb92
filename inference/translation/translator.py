"""One loaded model with its batcher and cache, shared by every caller."""

import threading
from collections.abc import Generator, Iterable, Sequence
from pathlib import Path
from typing import Protocol

from inference.engines.protocol import Engine, RemoteModel
from inference.serving.batching.batcher import Batcher
from inference.serving.batching.inbox import Inbox
from inference.serving.batching.pace import Bounds
from inference.serving.batching.waiting import Priority
from inference.serving.cache import PhraseCache, Tier
from inference.serving.workers.pool import Pool, WorkerState
from inference.translation.brief import Brief, Item, Result
from inference.translation.checks.repeats import Answers
from inference.translation.profile import Profile
from inference.translation.run import Run
from inference.translation.text.masking import MASK_STYLES, Masker


class Translator(Protocol):
    """Texts in, checked translations out: from one model, or from a `Failover` of several."""

    @property
    def profile(self) -> Profile: ...

    @property
    def model_name(self) -> str:
        """Of the model that answers, which at an endpoint may not be the one that was asked for."""

    @property
    def engine_label(self) -> str: ...

    @property
    def warnings(self) -> list[str]: ...

    def translate(
        self,
        items: Iterable[Item],
        brief: Brief,
        *,
        priority: Priority = Priority.BULK,
        stop: threading.Event | None = None,
        inbox: Inbox | None = None,
    ) -> Generator[list[Result]]: ...

    def flush(self) -> None: ...

    def close(self) -> None: ...


class ModelTranslator:
    def __init__(
        self,
        engine: Engine,
        profile: Profile,
        *,
        mask_style: str = "braces",
        cache_size: int = 10_000,
        cache_tier: Tier | None = None,
        home: Path | None = None,
        bounds: Bounds | None = None,
        warnings: Sequence[str] = (),
    ) -> None:
        self.engine = engine
        self.profile = profile
        self.masker = Masker(MASK_STYLES[mask_style], engine.reserved_tokens)
        self.cache = PhraseCache(cache_size, cache_tier, home=home)
        self.remote = engine if isinstance(engine, RemoteModel) else None
        self.answers = Answers()
        self.batcher = Batcher(engine, bounds)
        # What the user should know about how this model was loaded.
        self.warnings = list(warnings)

    @property
    def engine_label(self) -> str:
        return f"{self.engine.name} ({self.engine.precision}, {self.engine.device})"

    @property
    def model_name(self) -> str:
        return self.remote.answering if self.remote else self.profile.name

    @property
    def workers(self) -> list[WorkerState]:
        return self.engine.states() if isinstance(self.engine, Pool) else []

    def translate(
        self,
        items: Iterable[Item],
        brief: Brief,
        *,
        priority: Priority = Priority.BULK,
        stop: threading.Event | None = None,
        inbox: Inbox | None = None,
    ) -> Generator[list[Result]]:
        """Results as they finish, in any order. An empty list now and then lets the caller show that it is alive.

        A result may be followed by a revision, which flags it.

        Work is done only while the iterator is read. Closing it, or setting `stop`, cancels what is left.
        """
        return Run(self, brief, priority, stop or threading.Event(), inbox or Inbox()).results(items)

    def flush(self) -> None:
        self.cache.flush()

    def close(self) -> None:
        self.batcher.close()
        self.cache.close()
