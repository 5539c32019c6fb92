"""The metrics of the last few minutes, for a server that has no Prometheus."""

from collections import deque
from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

from inference.core.metrics import REGISTRY

SECONDS_APART = 2
KEPT = 150


class Moment(NamedTuple):
    time: float
    # By the name of a sample, its labels and values.
    samples: dict[str, list[tuple[dict[str, str], float]]]

    @classmethod
    def now(cls, time: float) -> "Moment":
        samples: dict[str, list[tuple[dict[str, str], float]]] = {}
        for family in REGISTRY.collect():
            for sample in family.samples:
                # Of all the buckets, only those of requests are drawn.
                if not sample.name.endswith(("_created", "stage_seconds_bucket", "size_bucket")):
                    samples.setdefault(sample.name, []).append((sample.labels, sample.value))
        return cls(time, samples)

    def total(self, name: str, **labels: str) -> float:
        return sum(
            value for sample_labels, value in self.samples.get(name, ()) if labels.items() <= sample_labels.items()
        )


class Span(NamedTuple):
    before: Moment
    after: Moment

    def rise(self, name: str, **labels: str) -> float:
        return self.after.total(name, **labels) - self.before.total(name, **labels)

    def rate(self, name: str, **labels: str) -> float:
        return self.rise(name, **labels) / max(self.after.time - self.before.time, 1e-3)

    def mean(self, name: str, **labels: str) -> float | None:
        count = self.rise(f"{name}_count", **labels)
        return self.rise(f"{name}_sum", **labels) / count if count else None

    def quantile(self, name: str, share: float) -> float | None:
        """A quantile of a histogram, found as Prometheus does it: along a straight line within the bucket."""
        counts: dict[float, float] = {}
        for moment, sign in ((self.after, 1), (self.before, -1)):
            for labels, value in moment.samples.get(f"{name}_bucket", ()):
                counts[float(labels["le"])] = counts.get(float(labels["le"]), 0) + sign * value
        wanted = share * max(counts.values(), default=0)
        for (low, below), (high, count) in pairwise([(0.0, 0.0), *sorted(counts.items())]):
            if count >= wanted > below:
                return low if high == float("inf") else low + (high - low) * (wanted - below) / (count - below)
        return None


# What is drawn as one line.
Measure = Callable[[Span], float | None]


class History:
    """The recent values of some measures.

    Only the drawn values are kept, so that the garbage collector has nothing to walk.
    """

    def __init__(self, measures: dict[str, Measure]) -> None:
        self._measures = measures
        self._last: Moment | None = None
        self._values: dict[str, deque[float | None]] = {name: deque(maxlen=KEPT) for name in measures}

    def add(self, moment: Moment) -> None:
        if self._last:
            for name, measure in self._measures.items():
                self._values[name].append(measure(Span(self._last, moment)))
        self._last = moment

    @property
    def latest(self) -> Moment:
        return self._last or Moment(0, {})

    def __getitem__(self, name: str) -> list[float | None]:
        return list(self._values[name].copy())
