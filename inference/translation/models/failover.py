"""Which model serves: the primary, its fallback while it fails, or a canary that has been promoted."""

import logging
import threading
import time
from collections import Counter
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing, contextmanager
from itertools import chain

from inference.core import metrics
from inference.core.errors import DuiyiError, ModelError, StillLoading, WrongState
from inference.core.languages import Language
from inference.core.message import Message
from inference.core.settings import Settings
from inference.engines.protocol import Decoding, Output
from inference.serving.batching.inbox import Inbox
from inference.serving.batching.waiting import Priority
from inference.serving.breaker import Breaker
from inference.translation.brief import Brief, Item, Result
from inference.translation.models.canary import Canary, Sample
from inference.translation.models.self_check import probes
from inference.translation.profile import Profile
from inference.translation.translator import ModelTranslator

logger = logging.getLogger(__name__)

_WATCH_SECONDS = 0.1
_DOWN = Message("None of its workers is up.", "它没有可用的工作进程。")

# One that cannot be loaded yet is given as the function that loads it. That needs a fallback.
Primary = ModelTranslator | Callable[[], ModelTranslator]


class Failover:
    def __init__(
        self,
        primary: Primary | None,
        settings: Settings,
        fallback: ModelTranslator | None = None,
        candidate: ModelTranslator | None = None,
    ) -> None:
        """With no primary, it is empty until it takes its models."""
        self.primary: ModelTranslator | None = None
        self.fallback: ModelTranslator | None = None
        self.canary: Canary | None = None
        self.breaker, self._settings = Breaker(settings.breaker_rate, settings.breaker_seconds), settings
        self._lock, self.loaded, self._closed = threading.Lock(), threading.Event(), threading.Event()
        self._users: Counter[ModelTranslator] = Counter()
        self._inboxes: set[Inbox] = set()
        self._retired: list[ModelTranslator] = []
        self._asked: set[tuple[Language | None, Language]] = set()
        self._is_plain = True
        if primary:
            self.take(primary, fallback, candidate)

    def take(self, primary: Primary, fallback: ModelTranslator | None, candidate: ModelTranslator | None) -> None:
        self._load, self.fallback = None if isinstance(primary, ModelTranslator) else primary, fallback
        if isinstance(primary, ModelTranslator):
            self._lead(primary)
        else:
            self.breaker.open(Message("It did not answer at the start.", "启动时它没有响应。"))
        if candidate:
            self.canary = Canary(candidate, self._settings.canary_share, self.first, lambda: not self._inboxes)
        self._is_plain = not (fallback or candidate)
        if not self._is_plain:
            threading.Thread(target=self._watch, name="duiyi-failover", daemon=True).start()
        self.loaded.set()

    @property
    def first(self) -> ModelTranslator:
        if not (translator := self.primary or self.fallback):
            raise StillLoading
        return translator

    @property
    def serving(self) -> ModelTranslator:
        return self.fallback if self.fallback and self.breaker.cause else self.first

    @property
    def profile(self) -> Profile:
        return self.first.profile

    @property
    def model_name(self) -> str:
        return self.first.model_name

    @property
    def engine_label(self) -> str:
        return self.first.engine_label

    @property
    def warnings(self) -> list[str]:
        return self.first.warnings

    @property
    def members(self) -> dict[str, ModelTranslator]:
        """The loaded models, by role."""
        canary = self.canary
        roles = {"primary": self.primary, "fallback": self.fallback, "canary": canary and canary.candidate}
        return {role: translator for role, translator in roles.items() if translator}

    def _lead(self, translator: ModelTranslator) -> None:
        if self.primary and self.primary is not translator:
            self.primary.batcher.on_outcome = None
            self._retired.append(self.primary)
        self.primary = translator
        translator.batcher.on_outcome = self.breaker.record if self.fallback else None

    def _stand_in(self, brief: Brief) -> ModelTranslator | None:
        return self.fallback if self.fallback and self.fallback.profile.serves(brief.source, brief.target) else None

    def _choose(self, brief: Brief) -> ModelTranslator:
        return (self.breaker.cause and self._stand_in(brief)) or self.first

    def translate(
        self,
        items: Iterable[Item],
        brief: Brief,
        *,
        priority: Priority = Priority.BULK,
        stop: threading.Event | None = None,
        inbox: Inbox | None = None,
    ) -> Generator[list[Result]]:
        if self._is_plain:
            return self.first.translate(items, brief, priority=priority, stop=stop, inbox=inbox)
        return self._translate(iter(items), brief, priority, stop, inbox or Inbox())

    def _translate(
        self, unread: Iterator[Item], brief: Brief, priority: Priority, stop: threading.Event | None, inbox: Inbox
    ) -> Generator[list[Result]]:
        """Translate in stretches, each on one model. What a stretch leaves unanswered goes to the next."""
        unanswered: dict[int, tuple[Item, float]] = {}
        more, stand_in = True, self._stand_in(brief)

        def feed(translator: ModelTranslator) -> Iterator[Item]:
            nonlocal more
            while more and self._choose(brief) is translator:
                if (item := next(unread, None)) is None:
                    more = False
                else:
                    unanswered[item.number] = item, time.monotonic()
                    yield item

        while more or unanswered:
            with self._using(brief, stand_in if unanswered else None, inbox) as translator:
                may_leave = stand_in is not None and translator is not stand_in
                items = chain([item for item, _ in unanswered.values()], feed(translator))
                try:
                    with closing(translator.translate(items, brief, priority=priority, stop=stop, inbox=inbox)) as run:
                        for batch in run:
                            done = [
                                result
                                for result in batch
                                if not (may_leave and result.flag and result.flag.code == "model")
                            ]
                            new = [
                                (*unanswered.pop(result.number), result) for result in done if not result.is_revision
                            ]
                            self._mirror(brief, priority, new, translator)
                            yield done
                            if may_leave and self.breaker.cause:
                                break
                except ModelError as error:
                    if not may_leave or self._closed.is_set():
                        raise
                    self.breaker.open(error.message)
                inbox.clear()

    @contextmanager
    def _using(self, brief: Brief, chosen: ModelTranslator | None, inbox: Inbox) -> Iterator[ModelTranslator]:
        with self._lock:
            translator = chosen or self._choose(brief)
            self._users[translator] += 1
            self._inboxes.add(inbox)
            self._asked.add((brief.source, brief.target))
        if canary := self.canary:
            canary.give_way()
        try:
            yield translator
        finally:
            with self._lock:
                self._users -= Counter([translator])
                self._inboxes.discard(inbox)

    def _mirror(
        self, brief: Brief, priority: Priority, done: list[tuple[Item, float, Result]], by: ModelTranslator
    ) -> None:
        if done and by is self.primary and (canary := self.canary):
            now, is_timed = time.monotonic(), priority is Priority.INTERACTIVE
            samples = [
                Sample(item, result, now - asked if is_timed and result.origin == "translated" else None)
                for item, asked, result in done
            ]
            canary.offer(brief, samples)

    def _watch(self) -> None:
        opened: float | None = None
        while not self._closed.wait(_WATCH_SECONDS):
            with self._lock:
                drained = [old for old in self._retired if not self._users[old]]
                self._retired = [old for old in self._retired if old not in drained]
            while drained:
                drained.pop().close()
            if self.fallback and not self.first.batcher.is_up:
                self.breaker.open(_DOWN)
            metrics.ON_FALLBACK.set(bool(self.breaker.cause))
            if not (self.fallback and self.breaker.cause):
                opened = None
            elif opened is None:
                logger.warning(
                    "%s takes over. The primary model is out: %s", self.fallback.profile.name, self.breaker.cause
                )
                opened = time.monotonic()
                with self._lock:
                    for inbox in self._inboxes:
                        inbox.wake()
            elif time.monotonic() - opened > self._settings.probe_seconds:
                if self._has_recovered():
                    logger.info("%s serves again", self.profile.name)
                    self.breaker.close()
                opened = time.monotonic() if self.breaker.cause else None

    def _has_recovered(self) -> bool:
        try:
            if not self.primary and self._load:
                loaded = self._load()
                with self._lock:
                    self._lead(loaded)
            primary = self.first
            if not primary.batcher.is_up:
                return False
            prompts = probes(primary.profile, "braces")
            outcomes = primary.batcher.read(prompts, Priority.INTERACTIVE, Decoding(24))
        except DuiyiError:
            return False
        answers = {outcome.text.strip() if isinstance(outcome, Output) else "" for outcome in outcomes}
        return "" not in answers and len(answers) >= min(len(prompts), 2)

    def promote(self) -> None:
        """New work goes to the candidate. The old model finishes what it holds, and is then unloaded."""
        with self._lock:
            canary = self._require_canary()
            profile = canary.candidate.profile
            if lacking := sorted(
                {
                    f"{source.code if source else 'auto'} → {target.code}"
                    for source, target in self._asked
                    if not profile.serves(source, target)
                }
            ):
                raise WrongState(
                    f"{profile.name} cannot translate {', '.join(lacking)}, which callers have asked for.",
                    f"{profile.name} 不支持已有调用方使用的 {'、'.join(lacking)}。",
                )
            if not canary.candidate.batcher.is_up:
                raise WrongState(f"{profile.name} has no worker up.", f"{profile.name} 没有可用的工作进程。")
            self.canary = None
            self._lead(canary.candidate)
            self.breaker.close()
        canary.close()
        logger.info("%s now serves. To keep it after a restart, make it the --model.", profile.name)

    def dismiss(self) -> None:
        with self._lock:
            canary, self.canary = self._require_canary(), None
        canary.close()
        canary.candidate.close()

    def _require_canary(self) -> Canary:
        if not self.canary:
            raise WrongState(
                "There is no canary. Start with --canary-model.", "没有候选模型。请用 --canary-model 启动。"
            )
        return self.canary

    def flush(self) -> None:
        for translator in self.members.values():
            translator.flush()

    def close(self) -> None:
        self._closed.set()
        if self.canary:
            self.canary.close()
        for translator in (*self.members.values(), *self._retired):
            translator.close()
