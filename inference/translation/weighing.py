"""One run's answers on their way through the check of meaning. Nothing here waits: verdicts arrive in its inbox."""

from collections.abc import Callable
from dataclasses import dataclass

from inference.core.errors import DuiyiError
from inference.core.languages import Language
from inference.core.segment import UNUSABLE
from inference.engines.protocol import Decoding, RequestError
from inference.serving.batching.inbox import Inbox
from inference.serving.batching.waiting import Outcome, Priority, Ticket
from inference.translation.brief import Brief
from inference.translation.checks.judging import Attempt
from inference.translation.checks.meaning.check import Verdict, as_prompt, verdict_of
from inference.translation.model import LoadedModel


@dataclass(eq=False, slots=True)
class Weighed:
    """An attempt that is at the encoder, and what is to be done with it afterwards."""

    attempt: Attempt
    then: Callable[[Attempt], None]


class Weighing:
    def __init__(self, loaded: LoadedModel, brief: Brief, priority: Priority, inbox: Inbox) -> None:
        self._check = None if brief.quality == "fast" else loaded.meaning
        self._style, self._target, self._priority, self._inbox = loaded.masker.style, brief.target, priority, inbox
        self.is_on = self._check is not None
        self._tickets: dict[Weighed, Ticket] = {}
        self._new: list[Ticket] = []

    @property
    def version(self) -> str:
        """Of the scorer. Empty where none runs."""
        return self._check.version if self._check and not self._check.load() else ""

    def weigh(self, attempt: Attempt, source: str, language: Language | None, then: Callable[[Attempt], None]) -> None:
        """Call `then`, now or later, with the attempt and its risk. `source` is masked, as the attempt is."""
        if self._check is None or (attempt.flag and attempt.flag.code in UNUSABLE):
            return then(attempt)
        source = self._style.blank(source)
        if reason := self._check.why_not(source, language, self._target):
            return then(attempt.with_verdict(Verdict(unchecked=reason)))
        task = as_prompt(source, self._style.blank(attempt.text), language, self._target), Decoding(0)
        try:
            request = self._check.batcher.engine.prepare(*task)
        except RequestError as error:
            return then(attempt.with_verdict(verdict_of(error)))
        weighed, inbox = Weighed(attempt, then), self._inbox
        self._tickets[weighed] = Ticket(task, request, lambda outcome: inbox.put((weighed, outcome)))
        return self._new.append(self._tickets[weighed])

    def submit(self) -> None:
        if self._check and self._new:
            new, self._new = self._new, []
            self._check.batcher.submit(new, self._priority)

    def hear(self, weighed: Weighed, outcome: Outcome) -> None:
        if self._check and (ticket := self._tickets.pop(weighed, None)):
            self._check.batcher.release([ticket])
            if isinstance(outcome, Exception) and not isinstance(outcome, DuiyiError):
                raise outcome
            weighed.then(weighed.attempt.with_verdict(verdict_of(outcome)))

    def close(self) -> None:
        if self._check and self._tickets:
            self._check.batcher.release(self._tickets.values())
        self._tickets.clear()
