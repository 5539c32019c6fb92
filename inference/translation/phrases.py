"""The distinct pieces of one run, on their way to the model and back.

drop duplicates -> cache -> batcher -> check (retry, else flag) -> cache
"""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Generic, TypeVar

from inference.core import metrics
from inference.core.languages import Language
from inference.core.segment import Flag
from inference.engines.protocol import Decoding, Output, Prompt, RequestError
from inference.serving.inbox import Inbox
from inference.serving.waiting import Priority, Ticket
from inference.translation.brief import Brief
from inference.translation.checks import UNUSABLE, Attempt, check
from inference.translation.decoding import first_decoding, second_decoding
from inference.translation.instruction_check import repeats_prompt
from inference.translation.junk import JunkGuard

if TYPE_CHECKING:
    from inference.translation.translator import Translator

Asker = TypeVar("Asker")

# Raising it leaves every cached answer behind.
_METHOD = 2
# A run remembers between this many and twice as many of its own answers, flagged ones included.
_REMEMBERED = 50_000


@dataclass(eq=False, slots=True)
class _Phrase(Generic[Asker]):
    key: bytes
    prompt: Prompt
    source: Language | None
    terms: Sequence[tuple[str, str]]
    askers: list[Asker]
    tickets: list[Ticket] = field(default_factory=list)
    first: Attempt | None = None


class Phrases(Generic[Asker]):
    def __init__(
        self,
        translator: "Translator",
        brief: Brief,
        priority: Priority,
        inbox: Inbox,
        answer: Callable[[Asker, Attempt, bool], None],
    ) -> None:
        """`answer` gets the asker, the attempt, and whether the model was run for it."""
        self._translator, self._brief, self._priority, self._answer = translator, brief, priority, answer
        profile, engine = translator.profile, translator.engine
        setup = (
            profile.name,
            profile.revision,
            profile.family.name,
            engine.name,
            engine.precision,
            translator.masker.style,
        )
        self._setup = hashlib.blake2b(
            repr((_METHOD, *setup, brief.quality, brief.target.code)).encode(), digest_size=16
        )
        self.guard = JunkGuard(profile.name)
        self._open: dict[bytes, _Phrase[Asker]] = {}
        self._answered: dict[bytes, Attempt] = {}
        self._answered_before: dict[bytes, Attempt] = {}
        self._new: list[_Phrase[Asker]] = []
        self._to_cache: list[tuple[_Phrase[Asker], str]] = []
        self._to_submit: list[tuple[_Phrase[Asker], Ticket]] = []
        self._to_release: list[Ticket] = []
        self._inbox = inbox

    def __len__(self) -> int:
        """How many are not answered yet."""
        return len(self._open)

    def ask(self, asker: Asker, prompt: Prompt, source: Language | None, terms: Sequence[tuple[str, str]]) -> None:
        """The targets of `terms` must be in the translation."""
        digest = self._setup.copy()
        parts = (*prompt[:6], source.code if source else "", *map("=".join, terms), *prompt.background)
        digest.update("\0".join(parts).encode("utf-8", "surrogatepass"))
        key = digest.digest()
        if known := self._answered.get(key) or self._answered_before.get(key):
            self._answer(asker, known, not self._brief.cache)
        elif key in self._open:
            self._open[key].askers.append(asker)
        else:
            self._open[key] = _Phrase(key, prompt, source, terms, [asker])
            self._new.append(self._open[key])

    def submit(self) -> None:
        cache, brief = self._translator.cache, self._brief
        new, self._new = self._new, []
        cached = cache.get([phrase.key for phrase in new]) if brief.cache and new else {}
        profile = self._translator.profile
        for phrase in new:
            if not self._take_from(cached, phrase):
                self._prepare(phrase, first_decoding(phrase.prompt.text, brief.target, brief.quality, profile))
        asked, self._to_submit = self._to_submit, []
        # Another caller may have finished a phrase while these were being tokenised.
        cached = cache.recent([phrase.key for phrase, _ in asked]) if brief.cache else {}
        asked = [(phrase, ticket) for phrase, ticket in asked if phrase.first or not self._take_from(cached, phrase)]
        for phrase, ticket in asked:
            phrase.tickets.append(ticket)
        if asked:
            self._translator.batcher.submit((ticket for _, ticket in asked), self._priority)

    def _take_from(self, cached: Mapping[bytes, str], phrase: _Phrase[Asker]) -> bool:
        if (text := cached.get(phrase.key)) is None:
            return False
        # The cache outlives releases, and may hold an answer that nothing checked for this.
        blank = self._translator.masker.style.blank
        if repeats_prompt(phrase.prompt, blank(phrase.prompt.text), blank(text), self._brief.target):
            return False
        self._close(phrase, Attempt(text, None), used_model=False)
        return True

    def _prepare(self, phrase: _Phrase[Asker], decoding: Decoding) -> None:
        try:
            request = self._translator.engine.prepare(phrase.prompt, decoding)
        except RequestError as error:
            self._settle(phrase, Attempt("", Flag("model", error.message)))
            return
        ticket = Ticket((phrase.prompt, decoding), request, lambda outcome: self._inbox.put((phrase, outcome)))
        self._to_submit.append((phrase, ticket))

    def receive(self) -> None:
        """Wait a moment for the model, and judge what it has finished."""
        if not (outcomes := self._inbox.take()):
            return
        with metrics.STAGE_SECONDS.labels("translation", "check").time():
            for phrase, outcome in outcomes:
                if isinstance(outcome, Output):
                    self._judge(phrase, outcome)
                elif isinstance(outcome, RequestError):
                    self._settle(phrase, Attempt("", Flag("model", outcome.message)))
                else:
                    raise outcome

    def _judge(self, phrase: _Phrase[Asker], output: Output) -> None:
        style, brief = self._translator.masker.style, self._brief
        attempt = check(phrase.prompt.text, output, style, phrase.source, brief.target, phrase.terms, phrase.prompt)
        if phrase.first is None:
            if not output.cut_off:
                self.guard.observe(phrase.prompt.text, attempt.text)
            if retry := second_decoding(phrase.tickets[0].task[1], attempt, brief.quality, self._translator.profile):
                phrase.first = attempt
                self._prepare(phrase, retry)
                return
        self._settle(phrase, attempt)

    def _settle(self, phrase: _Phrase[Asker], last: Attempt) -> None:
        best = min((last, phrase.first), key=_badness) if phrase.first else last
        if _badness(best) == 2:
            best = Attempt(phrase.prompt.text, (phrase.first or last).flag)
        if best.flag is None and self._brief.cache:
            # The tickets are held until the cache has the text, so that other callers find it in one or the other.
            self._to_cache.append((phrase, best.text))
        else:
            self._release(phrase)
        if len(self._answered) >= _REMEMBERED:
            self._answered_before, self._answered = self._answered, {}
        self._answered[phrase.key] = best
        self._close(phrase, best, used_model=True)

    def _close(self, phrase: _Phrase[Asker], attempt: Attempt, *, used_model: bool) -> None:
        del self._open[phrase.key]
        for repeat, asker in enumerate(phrase.askers):
            self._answer(asker, attempt, used_model and not (repeat and self._brief.cache))

    def _release(self, phrase: _Phrase[Asker]) -> None:
        self._to_release += phrase.tickets
        phrase.tickets.clear()  # they point back at the phrase, and cycles would wait for the collector

    def store(self, *, is_trusted: bool) -> None:
        """Cache what has passed, once the model is known to read its input."""
        if is_trusted and self._to_cache:
            self._translator.cache.put({phrase.key: text for phrase, text in self._to_cache})
            for phrase, _ in self._to_cache:
                self._release(phrase)
            self._to_cache.clear()
        self._translator.batcher.release(self._to_release)
        self._to_release.clear()

    def close(self) -> None:
        """Cancel whatever is still at the model."""
        for phrase in (*self._open.values(), *(phrase for phrase, _ in self._to_cache)):
            self._release(phrase)
        self.store(is_trusted=False)


def _badness(attempt: Attempt) -> int:
    return 0 if attempt.flag is None else 2 if attempt.flag.code in UNUSABLE else 1
