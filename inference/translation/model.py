"""One loaded model with all that its callers share: its masks, its cache and its batcher."""

from collections.abc import Sequence
from pathlib import Path

from inference.core.message import Message
from inference.engines.protocol import Engine, RemoteModel
from inference.serving.batching.batcher import Batcher
from inference.serving.batching.pace import Bounds
from inference.serving.cache import PhraseCache, Tier
from inference.serving.workers.pool import Pool, WorkerState
from inference.translation.checks.meaning.check import MeaningCheck
from inference.translation.checks.repeats import Answers
from inference.translation.profile import Profile
from inference.translation.text.masking import MASK_STYLES, Masker

_NO_WORKER = Message("The model does not answer: none of its workers is up.", "模型没有响应：没有可用的工作进程。")


class LoadedModel:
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
        self.meaning: MeaningCheck | None = None
        # What the user should know about how this model was loaded.
        self.warnings = list(warnings)

    @property
    def engine_label(self) -> str:
        return f"{self.engine.name} ({self.engine.precision}, {self.engine.device})"

    @property
    def model_name(self) -> str:
        return self.remote.answering if self.remote else self.profile.name

    @property
    def outage(self) -> str:
        """What to tell users while the model does not answer. Empty while it does."""
        if self.remote and (cause := self.remote.outage):
            return Message(f"The model does not answer: {cause.rstrip('.')}.", f"模型没有响应：{cause.rstrip('.')}。")
        return "" if self.batcher.is_up else _NO_WORKER

    @property
    def workers(self) -> list[WorkerState]:
        return self.engine.states() if isinstance(self.engine, Pool) else []

    def flush(self) -> None:
        self.cache.flush()

    def close(self) -> None:
        self.batcher.close()
        self.cache.close()
