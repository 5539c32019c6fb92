"""Texts in, as many texts out. Somebody is waiting for them, so nothing is stored."""

import threading
import time
from collections import deque
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from itertools import islice
from operator import itemgetter

from inference.core.errors import InputError, Untranslated
from inference.core.pair import Pair
from inference.core.segment import UNTRANSLATED, is_a_failure
from inference.core.settings import Settings
from inference.jobs.progress import Progress
from inference.jobs.translate.backgrounds import in_context, reference_text, within_context
from inference.jobs.translate.briefs import open_brief, unused_settings
from inference.jobs.translate.counting import count_segments, credit_model
from inference.jobs.translate.report import OTHERS_LISTED, Flagged, Report, notes_on_unchecked, nothing_translated
from inference.jobs.translate.terminology import glossary_file
from inference.serving.batching.inbox import Inbox
from inference.serving.batching.waiting import Priority
from inference.store.home import Home
from inference.translation.brief import Item, Result
from inference.translation.translator import Translator

INTERACTIVE_LINES = 200


class LinesJob:
    def __init__(
        self, translator: Translator, settings: Settings, lines: Sequence[str], source: str | None, target: str
    ) -> None:
        self.translator, self.lines = translator, lines
        self.source, self.target = translator.profile.source(source), translator.profile.target(target)
        self.results: list[Result | None] = [None] * len(lines)
        self._reference = reference_text(settings)
        self.settings = within_context(settings, translator.profile.family, self._reference)
        self.stop = threading.Event()
        # A server sets these: its user's open database, terms in place of the settings' file, and text to show the
        # model beside every line.
        self.home: Home | None = None
        self.terms: Sequence[Pair] = ()
        self.background = ""
        self.progress = Progress(total=len(lines), model=translator.model_name, engine=translator.engine_label)
        self.progress.counts["characters"] = sum(map(len, lines))

    def _items(self) -> Iterator[Item]:
        numbered = in_context(enumerate(self.lines), itemgetter(1), self.settings, self._reference)
        for (number, line), before, chunks in numbered:
            yield Item(number, line, "\n".join(filter(None, (self.background, before))), background=chunks)

    def run(self, inbox: Inbox | None = None) -> Generator[Sequence[Result]]:
        """Do the work, yielding the new results whenever there is progress to show."""
        priority = Priority.INTERACTIVE if len(self.lines) <= INTERACTIVE_LINES else Priority.BULK
        started, terms = time.monotonic(), self.terms or glossary_file(self.settings)
        with (
            open_brief(self.settings, self.source, self.target, terms, self.home) as brief,
            closing(
                self.translator.translate(self._items(), brief, priority=priority, stop=self.stop, inbox=inbox)
            ) as batches,
        ):
            for batch in batches:
                for result in batch:
                    self._take(result)
                self.progress.seconds = time.monotonic() - started
                yield batch
        if self.progress.flagged and self.progress.counts["skipped"] == len(self.lines):
            raise InputError(self.report.flagged[0].reason)

    def _take(self, result: Result) -> None:
        earlier, self.results[result.number] = self.results[result.number], result
        if not earlier:
            count_segments(self.progress, result.origin, 1, len(self.lines[result.number]))
            credit_model(self.progress, result.maker)
        self.progress.flagged += bool(result.flag) - bool(earlier and earlier.flag)

    def require_a_result(self) -> None:
        """Raise `Untranslated` if every line has failed."""
        tried = [result for result in self.results if result and (result.flag or result.origin != "skipped")]
        failures = [
            result.flag
            for result in tried
            if result.flag and result.flag.code in UNTRANSLATED and result.text == self.lines[result.number]
        ]
        if failures and len(failures) == len(tried) and is_a_failure(failures[0].code, len(failures)):
            raise Untranslated(nothing_translated(failures[0]))

    def cancel(self) -> None:
        self.stop.set()

    def run_to_end(self) -> None:
        deque(self.run(), maxlen=0)

    @property
    def translations(self) -> list[str]:
        """Blank where a line has not finished."""
        return [result.text if result else "" for result in self.results]

    @property
    def report(self) -> Report:
        finished = [result for result in self.results if result]
        by_risk = sorted((result for result in finished if result.risk), key=lambda result: -result.risk)
        flagged = [self._reported(result) for result in by_risk if result.flag]
        others = islice((self._reported(result) for result in by_risk if not result.flag), OTHERS_LISTED)
        notes = unused_settings(self.translator.profile, self.settings)
        return Report.of(
            self.progress, flagged, list(others), notes + notes_on_unchecked(result.unchecked for result in finished)
        )

    def _reported(self, result: Result) -> Flagged:
        place, source = f"line {result.number + 1}", self.lines[result.number]
        return Flagged.of(place, source, result.text, self.target.code, result.flag, result.risk)
