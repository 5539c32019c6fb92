"""One caller's texts on their way through the path.

lay out -> drop duplicates -> cache -> batcher -> check (retry, else flag) -> cache -> join
"""

import queue
import threading
from collections.abc import Generator, Hashable, Iterable
from dataclasses import dataclass, field
from itertools import islice
from typing import TYPE_CHECKING

from inference.core.errors import Cancelled
from inference.core.languages import Language
from inference.core.segment import Flag
from inference.engines.protocol import Decoding, Output, Prompt, RequestError
from inference.serving.batcher import Outcome, Priority, Ticket
from inference.translation.checks import UNUSABLE, Attempt, check
from inference.translation.decoding import first_decoding, second_decoding
from inference.translation.junk import JunkGuard
from inference.translation.layout import Layout, Piece, join, lay_out
from inference.translation.routing import route

if TYPE_CHECKING:
    from inference.translation.translator import Translator

# Texts are read this many at a time, while fewer pieces than this are at the model. So a job of any size holds a
# bounded part of the queue, and the batcher still has enough to sort by length.
_WINDOW = 1024
_HEARTBEAT_SECONDS = 0.2


@dataclass(frozen=True, slots=True)
class Result:
    index: int
    text: str
    # "translated", "cached" or "skipped".
    origin: str
    flag: Flag | None = None
    source: Language | None = None


@dataclass(slots=True)
class _Text:
    index: int
    layout: Layout
    source: Language | None
    attempts: list[Attempt | None]
    unanswered: int
    used_model: bool = False


@dataclass(eq=False, slots=True)
class _Phrase:
    """A distinct piece that is at the model."""

    key: Hashable
    prompt: Prompt
    source: Language | None
    waiting: list[tuple[_Text, int]] = field(default_factory=list)
    tickets: list[Ticket] = field(default_factory=list)
    first: Attempt | None = None


class Run:
    def __init__(
        self,
        translator: "Translator",
        source: Language | None,
        target: Language,
        quality: str,
        cache: bool,
        priority: Priority,
        stop: threading.Event,
    ) -> None:
        self._translator = translator
        self._source, self._target, self._quality = source, target, quality
        self._use_cache, self._priority, self._stop = cache, priority, stop
        profile, engine = translator.profile, translator.engine
        self._setup = (profile.name, profile.revision, engine.name, engine.precision, quality, target.code)
        self._guard = JunkGuard(profile.name)
        self._open: dict[Prompt, _Phrase] = {}
        # Flagged attempts are never cached, and the LRU forgets; a job still pays for each phrase once.
        self._answered: dict[Prompt, Attempt] = {}
        self._to_cache: list[tuple[_Phrase, str]] = []
        self._to_submit: list[tuple[_Phrase, Ticket]] = []
        self._outcomes: queue.SimpleQueue[tuple[_Phrase, Outcome]] = queue.SimpleQueue()
        self._ready: list[Result] = []

    def results(self, texts: Iterable[str]) -> Generator[list[Result]]:
        unread = enumerate(texts)
        more = True
        try:
            while more or self._open:
                if self._stop.is_set():
                    raise Cancelled
                if more and len(self._open) < _WINDOW:
                    window = list(islice(unread, _WINDOW))
                    more = len(window) == _WINDOW
                    for index, text in window:
                        self._start(index, text)
                else:
                    self._receive()
                self._submit()
                if not more and not self._open:
                    self._guard.conclude()
                if self._guard.satisfied or not (more or self._open or self._guard.suspicious):
                    self._store()
                ready, self._ready = self._ready, []
                yield ready
        finally:
            held = [*self._open.values(), *(phrase for phrase, _ in self._to_cache)]
            self._translator.batcher.release(ticket for phrase in held for ticket in phrase.tickets)

    def _start(self, index: int, text: str) -> None:
        profile, masker = self._translator.profile, self._translator.masker
        layout = lay_out(text, masker, each_sentence=profile.family.sentence_at_a_time)
        pieces = [part.masked for part in layout if isinstance(part, Piece)]
        if not pieces:
            self._ready.append(Result(index, text, "skipped"))
            return
        source, refusal = route(masker.style.blank(" ".join(pieces)), self._source, self._target, profile)
        if refusal or source == self._target:
            self._ready.append(Result(index, text, "skipped", refusal, source))
            return
        entry = _Text(index, layout, source, [None] * len(pieces), len(pieces))
        for position, piece in enumerate(pieces):
            prompt = profile.prompt(piece, source, self._target)
            if prompt in self._answered:
                self._answer(entry, position, self._answered[prompt], used_model=not self._use_cache)
                continue
            if prompt in self._open:
                self._open[prompt].waiting.append((entry, position))
                continue
            phrase = self._open[prompt] = _Phrase((self._setup, prompt), prompt, source, [(entry, position)])
            if not self._take_from_cache(phrase):
                self._ask(phrase, first_decoding(piece, self._target, self._quality, profile.family.repetition_penalty))

    def _take_from_cache(self, phrase: _Phrase) -> bool:
        cached = self._translator.cache.get(phrase.key) if self._use_cache else None
        if cached is not None:
            self._close(phrase, Attempt(cached, None), used_model=False)
        return cached is not None

    def _ask(self, phrase: _Phrase, decoding: Decoding) -> None:
        try:
            request = self._translator.engine.prepare(phrase.prompt, decoding)
        except RequestError as error:
            self._settle(phrase, Attempt("", Flag("model", error.message)))
            return
        ticket = Ticket((phrase.prompt, decoding), request, lambda outcome: self._outcomes.put((phrase, outcome)))
        self._to_submit.append((phrase, ticket))

    def _submit(self) -> None:
        asked, self._to_submit = self._to_submit, []
        # Another caller may have finished a phrase while this window was being tokenised.
        asked = [(phrase, ticket) for phrase, ticket in asked if phrase.first or not self._take_from_cache(phrase)]
        for phrase, ticket in asked:
            phrase.tickets.append(ticket)
        if asked:
            self._translator.batcher.submit((ticket for _, ticket in asked), self._priority)

    def _receive(self) -> None:
        try:
            outcomes = [self._outcomes.get(timeout=_HEARTBEAT_SECONDS)]
        except queue.Empty:
            return
        outcomes += [self._outcomes.get() for _ in range(self._outcomes.qsize())]
        for phrase, outcome in outcomes:
            if isinstance(outcome, RequestError):
                self._settle(phrase, Attempt("", Flag("model", outcome.message)))
            elif isinstance(outcome, Output):
                self._judge(phrase, outcome)
            else:
                raise outcome

    def _judge(self, phrase: _Phrase, output: Output) -> None:
        attempt = check(phrase.prompt.text, output, self._translator.masker.style, phrase.source, self._target)
        if phrase.first is None:
            if not output.cut_off:
                self._guard.observe(phrase.prompt.text, attempt.text)
            if retry := second_decoding(phrase.tickets[0].task[1], attempt, self._quality):
                phrase.first = attempt
                self._ask(phrase, retry)
                return
        self._settle(phrase, attempt)

    def _settle(self, phrase: _Phrase, last: Attempt) -> None:
        best = min((last, phrase.first or last), key=_badness)
        if _badness(best) == 2:
            best = Attempt(phrase.prompt.text, (phrase.first or last).flag)
        if best.flag is None and self._use_cache:
            # The tickets are held until the cache has the text, so that other callers find it in one or the other.
            self._to_cache.append((phrase, best.text))
        else:
            self._translator.batcher.release(phrase.tickets)
        self._answered[phrase.prompt] = best
        self._close(phrase, best, used_model=True)

    def _store(self) -> None:
        for phrase, text in self._to_cache:
            self._translator.cache.put(phrase.key, text)
            self._translator.batcher.release(phrase.tickets)
        self._to_cache.clear()

    def _close(self, phrase: _Phrase, attempt: Attempt, *, used_model: bool) -> None:
        del self._open[phrase.prompt]
        for repeat, (entry, position) in enumerate(phrase.waiting):
            self._answer(entry, position, attempt, used_model=used_model and not (repeat and self._use_cache))

    def _answer(self, entry: _Text, position: int, attempt: Attempt, *, used_model: bool) -> None:
        entry.attempts[position] = attempt
        entry.used_model |= used_model or attempt.flag is not None
        entry.unanswered -= 1
        if not entry.unanswered:
            attempts = [attempt for attempt in entry.attempts if attempt]
            text = join(
                entry.layout, [attempt.text for attempt in attempts], self._translator.masker.style, self._target
            )
            origin = "translated" if entry.used_model else "cached"
            flagged = [attempt.flag for attempt in attempts if attempt.flag]
            worst = max(flagged, key=lambda flag: flag.code in UNUSABLE, default=None)
            self._ready.append(Result(entry.index, text, origin, worst, entry.source))


def _badness(attempt: Attempt) -> int:
    return 0 if attempt.flag is None else 2 if attempt.flag.code in UNUSABLE else 1
