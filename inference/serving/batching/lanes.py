"""The threads that run a batcher's steps: what each holds, which are free, and what each one's share is."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from inference.engines.protocol import Engine, Part, Request, Spread, Stepper
from inference.serving.batching.waiting import Priority, Work


@dataclass(eq=False)
class Lane:
    """One thread's turn at the engine, or at one of its parts."""

    part: Stepper
    # The same, where it can be lost.
    supervised: Part | None
    # The lanes of this part, itself included.
    beside: Sequence["Lane"]
    budget: int
    running: dict[Request, Work] = field(default_factory=dict)
    good_steps: int = 0
    steps_without_bulk: int = 0

    @property
    def is_up(self) -> bool:
        return self.supervised is None or self.supervised.is_up

    @property
    def free_beside(self) -> int:
        return _working(self.beside) - sum(bool(lane.running) for lane in self.beside)

    def holds(self, priority: Priority) -> list[Work]:
        return [work for work in self.running.values() if work.priority is priority]

    def load(self, priority: Priority) -> int:
        return sum(work.request.size for work in self.holds(priority))


def _working(lanes: Sequence[Lane]) -> int:
    """How many lanes take bulk work.

    The last of several is not counted: it is kept for interactive work that finds bulk work in the others.
    """
    return max(len(lanes) - 1, 1)


class Lanes:
    def __init__(self, engine: Engine) -> None:
        parts = engine.parts if isinstance(engine, Spread) else [None]
        self._by_part: list[list[Lane]] = []
        for supervised in parts:
            part: Stepper = supervised or engine
            beside: list[Lane] = []
            beside += (Lane(part, supervised, beside, part.capacity) for _ in range(part.lanes))
            self._by_part.append(beside)
        self._all = [lane for beside in self._by_part for lane in beside]

    def __iter__(self) -> Iterator[Lane]:
        return iter(self._all)

    def __len__(self) -> int:
        return len(self._all)

    @property
    def free(self) -> int:
        return sum(max(beside[0].free_beside, 0) for beside in self._by_part if beside[0].is_up)

    def at_worker_of(self, lane: Lane) -> list[Work]:
        """The work that is lost with this lane's."""
        if not lane.supervised:
            return []
        together = (other for other in self if other.supervised and other.supervised.worker is lane.supervised.worker)
        return [work for other in together for work in other.running.values()]

    def fair_share(self, lane: Lane, priority: Priority, waiting: int) -> float:
        """The waiting tokens that this lane should take, so that work goes to the least loaded. Negative: none."""
        if not lane.is_up:
            return -1
        if len(self._by_part) == 1:
            return waiting if lane.running else waiting / max(self.free, 1)
        up = [beside for beside in self._by_part if beside[0].is_up or beside is lane.beside]
        total = waiting + sum(other.load(priority) for beside in up for other in beside)
        return total / sum(map(_working, up)) - lane.load(priority)
