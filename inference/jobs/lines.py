"""Texts in, as many texts out."""

from collections.abc import Generator, Sequence

from inference.core.segment import Segment
from inference.core.settings import Settings
from inference.jobs.job import Job
from inference.serving.batcher import Priority
from inference.translation.run import Result
from inference.translation.translator import Translator

# Up to this many lines, somebody is taken to be waiting for them.
_INTERACTIVE_LINES = 200


class LinesJob(Job):
    def __init__(
        self, translator: Translator, settings: Settings, lines: Sequence[str], source: str | None, target: str
    ) -> None:
        super().__init__(translator, settings, source)
        self.target = translator.profile.target(target)
        self.lines = lines
        self.results: list[Result | None] = [None] * len(lines)
        self._segments = [Segment(f"line {number}", line) for number, line in enumerate(lines, 1)]
        self.expect(self._segments)

    def run(self) -> Generator[None]:
        priority = Priority.INTERACTIVE if len(self.lines) <= _INTERACTIVE_LINES else Priority.BULK
        return self.translate(self._segments, self.target, self.results, priority)

    @property
    def translations(self) -> list[str]:
        """Blank where a line has not finished."""
        return [result.text if result else "" for result in self.results]
