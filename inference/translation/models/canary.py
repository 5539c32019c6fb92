"""Mirroring a share of the translations to a candidate model, and comparing. No caller ever waits for it."""

import random
import re
import threading
import time
from collections import Counter, deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from rapidfuzz import fuzz

from inference.core import metrics
from inference.core.errors import Cancelled, DuiyiError
from inference.serving.batching.inbox import Inbox
from inference.translation.brief import Brief, Item, Result
from inference.translation.translator import ModelTranslator

# Groups that wait. What finds no room is dropped.
_MAX_WAITING = 64
_GROUP = 8
_KEPT = 500
# On shared hardware, how long the serving model must have been idle.
_QUIET_SECONDS = 0.2


class Sample(NamedTuple):
    item: Item
    result: Result
    # None unless the model ran while somebody waited.
    seconds: float | None


class Difference(NamedTuple):
    user: str
    source: str
    current: Result
    candidate: Result


@dataclass
class Side:
    flags: Counter[str] = field(default_factory=Counter)
    seconds: deque[float] = field(default_factory=lambda: deque(maxlen=_KEPT))

    def add(self, result: Result, seconds: float | None) -> None:
        self.flags.update([result.flag.code] if result.flag else [])
        self.seconds.extend([] if seconds is None else [seconds])

    def latency(self, share: float) -> float | None:
        ordered = sorted(self.seconds)
        return ordered[min(int(share * len(ordered)), len(ordered) - 1)] if ordered else None


@dataclass
class Comparison:
    # Same, different, failed and dropped.
    counts: Counter[str] = field(default_factory=Counter)
    # Of characters, summed over the texts compared.
    likeness: float = 0.0
    current: Side = field(default_factory=Side)
    candidate: Side = field(default_factory=Side)
    differences: deque[Difference] = field(default_factory=lambda: deque(maxlen=_KEPT))

    @property
    def compared(self) -> int:
        return self.counts["same"] + self.counts["different"]


def _devices(translator: ModelTranslator) -> set[str]:
    return set(re.findall(r"\b(?:cpu(?! worker)|(?:cuda|mps|xpu|npu):\d+)", translator.engine.device))


class Canary:
    def __init__(
        self, candidate: ModelTranslator, share: float, current: ModelTranslator, is_idle: Callable[[], bool]
    ) -> None:
        self.candidate, self.share = candidate, share
        self.shares_hardware = bool(_devices(candidate) & _devices(current))
        self._is_idle, self._comparison = is_idle, Comparison()
        self._changed = threading.Condition()
        self._waiting: deque[tuple[Brief, Sequence[Sample]]] = deque()
        self._closed, self._interrupt, self._inbox = threading.Event(), threading.Event(), Inbox()
        self._thread = threading.Thread(target=self._work, name="duiyi-canary", daemon=True)
        self._thread.start()

    def offer(self, brief: Brief, samples: Sequence[Sample]) -> None:
        chosen = [sample for sample in samples if sample.result.maker and random.random() < self.share]
        # The caller's database may be closed by then, and a cached answer would say nothing of latency.
        brief = replace(brief, corrections=None, cache=False, note_keys=None) if chosen else brief
        for start in range(0, len(chosen), _GROUP):
            group = chosen[start : start + _GROUP]
            with self._changed:
                if len(self._waiting) < _MAX_WAITING and self.candidate.profile.serves(brief.source, brief.target):
                    self._waiting.append((brief, group))
                    self._changed.notify()
                else:
                    self._count("dropped", len(group))

    def give_way(self) -> None:
        """Pause mirroring, since a caller has arrived."""
        if self.shares_hardware and not self._interrupt.is_set():
            self._interrupt.set()
            self._inbox.wake()

    def comparison(self) -> Comparison:
        """A copy."""
        with self._changed:
            comparison = self._comparison
            sides = (
                Side(side.flags.copy(), side.seconds.copy()) for side in (comparison.current, comparison.candidate)
            )
            return Comparison(
                comparison.counts.copy(), comparison.likeness, next(sides), next(sides), comparison.differences.copy()
            )

    def forget_texts_of(self, user: str) -> None:
        with self._changed:
            differences = self._comparison.differences
            self._comparison.differences = deque(
                (difference for difference in differences if difference.user != user), _KEPT
            )

    def _count(self, outcome: str, count: int) -> None:
        self._comparison.counts[outcome] += count
        metrics.MIRRORED.labels(outcome).inc(count)

    def _work(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._waiting or self._closed.is_set())
                self._interrupt.clear()
                if self._closed.is_set():
                    return
                brief, samples = self._waiting[0]
            if self.shares_hardware and (self._closed.wait(_QUIET_SECONDS) or not self._is_idle()):
                continue
            try:
                answers = self._mirror(brief, samples)
            except Cancelled:
                continue
            except DuiyiError:
                answers = []
            with self._changed:
                self._waiting.popleft()
                self._count("failed", len(samples) - len(answers))
                for answer, seconds in answers:
                    self._compare(brief.user, samples[answer.number], answer, seconds)

    def _mirror(self, brief: Brief, samples: Sequence[Sample]) -> list[tuple[Result, float]]:
        items, started = [sample.item._replace(number=at) for at, sample in enumerate(samples)], time.monotonic()
        self._inbox.clear()
        batches = self.candidate.translate(items, brief, stop=self._interrupt, inbox=self._inbox)
        return [(answer, time.monotonic() - started) for batch in batches for answer in batch if not answer.is_revision]

    def _compare(self, user: str, sample: Sample, answer: Result, seconds: float) -> None:
        comparison, is_same = self._comparison, sample.result.text == answer.text
        self._count("same" if is_same else "different", 1)
        shown = [text[:2000] for text in (sample.item.text, sample.result.text, answer.text)]
        comparison.likeness += fuzz.ratio(*shown[1:]) / 100
        comparison.current.add(sample.result, sample.seconds)
        comparison.candidate.add(answer, None if sample.seconds is None else seconds)
        if not is_same:
            results = sample.result._replace(text=shown[1]), answer._replace(text=shown[2])
            comparison.differences.append(Difference(user, shown[0], *results))

    def close(self) -> None:
        """The candidate itself stays loaded."""
        with self._changed:
            self._closed.set()
            self._interrupt.set()
            self._changed.notify()
        self._thread.join()
