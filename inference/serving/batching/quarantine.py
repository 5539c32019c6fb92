"""Finding the one input that keeps crashing workers, among the many that were beside it.

A model that crashes on every input is not taken for this: its workers fail their warm-up, and never come up.
"""

import math

from cachetools import LRUCache

from inference.engines.protocol import Prompt, RequestError
from inference.serving.batching.waiting import Work

# The most requests that a worker may hold with one that has so many strikes. One loss is usually no input's fault.
_COMPANY = (math.inf, math.inf, 16, 1)


def company(strikes: int) -> float:
    return _COMPANY[min(strikes, len(_COMPANY) - 1)]


class Quarantine:
    def __init__(self) -> None:
        self._guilty: LRUCache[Prompt, bool] = LRUCache(1000)

    def refusal(self, prompt: Prompt) -> RequestError | None:
        return _crashes() if self._guilty and prompt in self._guilty else None

    def strike(self, work: Work) -> RequestError | None:
        """A worker was lost while it ran this. Gives an error if it was made to run alone."""
        was_alone = company(work.strikes) == 1
        work.strikes += 1
        if not was_alone:
            return None
        for prompt in {ticket.task[0] for ticket in work.tickets}:
            self._guilty[prompt] = True
        return _crashes()


def _crashes() -> RequestError:
    return RequestError(
        "This text keeps crashing or stalling the model, so it was set aside.",
        "这段文字反复导致模型崩溃或卡住，已被隔离。",
    )
