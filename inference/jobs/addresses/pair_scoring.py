"""Scoring the rows of a table of pairs. A long table is shared among processes, since the work is all Python."""

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Generator, Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from functools import cached_property
from pathlib import Path

from inference.core.cores import cpu_threads
from inference.core.errors import DuiyiError
from inference.core.memory import collect_less_often
from inference.core.settings import Settings
from inference.jobs.addresses.matchers import matcher_for
from inference.matching.grouping.remembered import Decisions, Remembered
from inference.matching.matcher import Matcher
from inference.matching.parsing.address import Address

# A score, its reason, and any earlier decision on the pair.
Scores = list[tuple[float, str, bool | None]]

_BATCH = 500
# A process takes a second to start and 0.15 GB, so each has to have this many rows to do.
_ROWS_A_PROCESS = 3000
_MAX_PROCESSES = 8


class PairScorer:
    def __init__(self, settings: Settings, aliases: Sequence[tuple[str, str]], decisions: Decisions) -> None:
        self.settings, self._aliases, self._decisions = settings, aliases, decisions

    @cached_property
    def _matcher(self) -> Matcher:
        return matcher_for(self.settings, self._aliases)

    @cached_property
    def _remembered(self) -> Remembered:
        return Remembered(self._decisions, self._matcher)

    def _decision_on(self, pair: tuple[Address, Address]) -> bool | None:
        return self._remembered.between(enumerate(pair)).get((0, 1)) if self._decisions else None

    def score(self, texts: Sequence[str]) -> Scores:
        """The first text goes with the second, the third with the fourth, and so on."""
        parsed = {text: self._matcher.aliases.parse(text, once=True) for text in set(texts)}
        pairs = [(parsed[a], parsed[b]) for a, b in zip(texts[::2], texts[1::2], strict=True)]
        matches = zip(pairs, self._matcher.match_all(pairs), strict=True)
        return [(match.score, match.reason, self._decision_on(pair)) for pair, match in matches]


def scored_batches(scorer: PairScorer, texts: Sequence[str], first_row: int) -> Generator[Scores]:
    """The scores of the rows from `first_row` on, a batch at a time and in order."""
    batches = (texts[start : start + 2 * _BATCH] for start in range(2 * first_row, len(texts), 2 * _BATCH))
    count = min(cpu_threads(scorer.settings), (len(texts) // 2 - first_row) // _ROWS_A_PROCESS, _MAX_PROCESSES)
    model = scorer.settings.match_model
    if count < 2 or (model and not Path(model).is_file()):  # a neural model uses every core by itself
        yield from map(scorer.score, batches)
        return
    pool = ProcessPoolExecutor(count, multiprocessing.get_context("spawn"), _start_helper, (scorer,))
    try:
        waiting: deque[Future[Scores]] = deque()
        for batch in batches:
            waiting.append(pool.submit(_score, batch))
            if len(waiting) > 2 * count:
                yield waiting.popleft().result()
        yield from (future.result() for future in waiting)
    except BrokenProcessPool as error:
        raise DuiyiError(
            "A process that was scoring pairs has been killed, perhaps for want of memory. Resume the job.",
            "一个计算进程被终止，可能是内存不足。请继续该任务。",
        ) from error
    finally:
        pool.shutdown(cancel_futures=True)


_helpers_scorer: list[PairScorer] = []


def _start_helper(scorer: PairScorer) -> None:
    def end_with_parent() -> None:
        parent = multiprocessing.parent_process()
        assert parent
        parent.join()
        os._exit(1)

    _helpers_scorer.append(scorer)
    collect_less_often()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent answers Ctrl-C
    threading.Thread(target=end_with_parent, daemon=True).start()


def _score(texts: Sequence[str]) -> Scores:
    return _helpers_scorer[0].score(texts)
