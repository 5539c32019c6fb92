"""A run over segments, with its progress and its report. The page, the command line and the API all use it."""

import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import replace

from inference.core.errors import InputError
from inference.core.languages import Language
from inference.core.message import Message
from inference.core.segment import Flag, Segment
from inference.core.settings import Settings
from inference.jobs.report import Report
from inference.serving.batcher import Priority
from inference.translation.run import Result
from inference.translation.translator import Translator

_TOO_LONG = Flag("too_long", Message("The translation is longer than a cell can hold.", "译文超出了单元格的容量。"))


class Job(ABC):
    def __init__(self, translator: Translator, settings: Settings, source: str | None) -> None:
        self.translator, self.settings = translator, settings
        self.source = translator.profile.source(source)
        self.report = Report(translator.profile.name, translator.engine_label)
        self.stop = threading.Event()
        self.total = 0
        self._started = time.monotonic()
        self._characters = self._characters_done = 0

    @abstractmethod
    def run(self) -> Generator[None]:
        """Do the work, yielding whenever there is progress to show."""

    def run_to_end(self) -> None:
        for _ in self.run():
            pass

    def expect(self, segments: Sequence[Segment], times: int = 1) -> None:
        """Announce work, so that progress is known before it starts."""
        self.total += times * len(segments)
        self._characters += times * sum(len(segment.text) for segment in segments)

    @property
    def progress(self) -> float:
        # By characters, because the longest segments run first.
        return self._characters_done / self._characters if self._characters else 0.0

    @property
    def seconds_left(self) -> float | None:
        return self.report.seconds * (1 / self.progress - 1) if self.report.translated and self.progress else None

    def translate(
        self,
        segments: Sequence[Segment],
        target: Language,
        results: list[Result | None],
        priority: Priority,
        prefix: str = "",
    ) -> Generator[None]:
        """Fill in `results`, one for each segment."""
        report = self.report
        batches = self.translator.translate(
            (segment.text for segment in segments),
            self.source,
            target,
            quality=self.settings.quality,
            cache=self.settings.cache,
            priority=priority,
            stop=self.stop,
        )
        earlier = len(report.flagged)
        order = []
        with closing(batches):
            for batch in batches:
                for result in batch:
                    segment = segments[result.index]
                    if segment.room and len(result.text) > segment.room:
                        result = replace(result, text=segment.text, flag=_TOO_LONG)
                    results[result.index] = result
                    report.count(result.origin)
                    self._characters_done += len(segment.text)
                    if flag := result.flag or (segment.loss if result.text != segment.text else None):
                        report.flag(prefix + segment.place, segment.text, flag, result.text, target.code)
                        order.append(result.index)
                report.seconds = round(time.monotonic() - self._started, 3)
                yield
        in_order = sorted(zip(order, report.flagged[earlier:], strict=True), key=lambda pair: pair[0])
        report.flagged[earlier:] = [flagged for _, flagged in in_order]
        _refuse_if_unreadable(results)


def _refuse_if_unreadable(results: Sequence[Result | None]) -> None:
    refusals: list[Flag] = []
    for result in results:
        if result and result.origin != "skipped":
            return
        if result and result.flag:
            refusals.append(result.flag)
    if refusals:
        raise InputError(refusals[0].reason)
