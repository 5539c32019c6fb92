"""The distinct pieces of one run, on their way to the model and back.

drop duplicates -> cache -> batcher -> check, and weigh the meaning (retry, else flag) -> cache
"""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Generic, TypeVar

from inference.core import metrics
from inference.core.languages import Language
from inference.core.segment import UNUSABLE, Flag
from inference.engines.protocol import Decoding, Engine, Output, Prompt, Refused, RequestError
from inference.serving.batching.inbox import Inbox
from inference.serving.batching.waiting import Priority, Ticket
from inference.translation.brief import Brief
from inference.translation.cached import CachedAnswer, from_cache, to_cache
from inference.translation.checks.judging import Attempt, check
from inference.translation.checks.repeats import (
    REPEATED,
    RepeatWatch,
    are_unrelated,
    is_sentence,
)
from inference.translation.control import Control
from inference.translation.decoding import first_decoding, second_decoding
from inference.translation.model import LoadedModel
from inference.translation.profile import Profile
from inference.translation.text.masking import MaskStyle
from inference.translation.weighing import Weighed, Weighing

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
    # A text that is asked in another way rightly gets the same answer.
    is_reworded: bool
    tickets: list[Ticket] = field(default_factory=list)
    first: Attempt | None = None
    # An answer that another text has had too, while this one is asked again to see whether it comes back.
    shared_answer: str | None = None
    # The cache has an answer to it, which no longer passes.
    is_stale: bool = False


class Phrases(Generic[Asker]):
    def __init__(
        self,
        loaded: LoadedModel,
        brief: Brief,
        priority: Priority,
        inbox: Inbox,
        answer: Callable[[Asker, Attempt, bool], None],
    ) -> None:
        """`answer` gets the asker, the attempt, and whether the model was run for it."""
        self._loaded, self._brief, self._priority, self._answer = loaded, brief, priority, answer
        setup = _setup_key(loaded.profile, loaded.engine, loaded.masker.style, brief)
        self._setup = hashlib.blake2b(setup, digest_size=16)
        self.watch = RepeatWatch(is_remote=bool(loaded.remote))
        self.control = Control(loaded, brief.target, self.watch, inbox)
        self._weighing = Weighing(loaded, brief, priority, inbox)
        self._has_looked = self._has_concluded = False
        self._open: dict[bytes, _Phrase[Asker]] = {}
        self._answered: dict[bytes, Attempt] = {}
        self._answered_before: dict[bytes, Attempt] = {}
        self._new: list[_Phrase[Asker]] = []
        self._to_cache: list[tuple[_Phrase[Asker], Attempt]] = []
        self._checked_again: dict[bytes, str] = {}
        self._to_submit: list[tuple[_Phrase[Asker], Ticket]] = []
        self._to_release: list[Ticket] = []
        self._inbox = inbox

    def __len__(self) -> int:
        """How many are not answered yet."""
        return len(self._open) + self.control.is_under_way

    def ask(
        self,
        asker: Asker,
        prompt: Prompt,
        source: Language | None,
        terms: Sequence[tuple[str, str]],
        *,
        is_reworded: bool,
    ) -> None:
        """Ask for the translation of a piece. The targets of `terms` must be in the translation."""
        digest = self._setup.copy()
        parts = (*_key_parts(prompt), source.code if source else "", *map("=".join, terms), *prompt.background)
        digest.update("\0".join(parts).encode("utf-8", "surrogatepass"))
        key = digest.digest()
        if known := self._answered.get(key) or self._answered_before.get(key):
            self._answer(asker, known, not self._brief.cache)
        elif key in self._open:
            self._open[key].askers.append(asker)
        else:
            self._open[key] = _Phrase(key, prompt, source, terms, [asker], is_reworded)
            self._new.append(self._open[key])

    def submit(self) -> None:
        cache, new, self._new = self._loaded.cache, self._new, []
        for phrase in self._not_cached(new, cache.get):
            self._prepare(phrase, self._first_decoding(phrase))
        asked, self._to_submit = self._to_submit, []
        # Another caller may have finished a phrase while these were being tokenised.
        unsent = [phrase for phrase, _ in asked if not (phrase.tickets or phrase.is_stale)]
        if found := set(unsent).difference(self._not_cached(unsent, cache.recent)):
            asked, self._to_submit = [entry for entry in asked if entry[0] not in found] + self._to_submit, []
        self._weighing.submit()
        for phrase, ticket in asked:
            phrase.tickets.append(ticket)
        if asked:
            self._loaded.batcher.submit((ticket for _, ticket in asked), self._priority)
        if self.watch.wants_control and not self.control.is_under_way:
            self.control.ask(Priority.INTERACTIVE)  # it must not wait behind the texts that it is to protect

    def _not_cached(
        self, phrases: list[_Phrase[Asker]], look_up: Callable[[Sequence[bytes]], Mapping[bytes, str]]
    ) -> list[_Phrase[Asker]]:
        """The phrases that are not cached. The others are answered here."""
        if not (phrases and self._brief.cache):
            return phrases
        if (remote := self._loaded.remote) and not self._has_looked:
            self._has_looked = True
            remote.look_again(wait=self._priority is Priority.BULK)
        model = remote.answering if remote else ""
        keys = [_cache_key(phrase.key, model) for phrase in phrases]
        if not (cached := look_up(keys)):
            return phrases
        self._note_keys(list(cached))
        missing, scorer = [], self._weighing.version
        for phrase, key in zip(phrases, keys, strict=True):
            answer = from_cache(cached[key]) if key in cached else None
            if answer is None:
                missing.append(phrase)
            elif answer.is_checked and (answer.scorer == scorer if scorer else not self._weighing.is_on):
                self._close(phrase, Attempt(answer.text, None, model=model, meaning_risk=answer.risk), used_model=False)
            else:
                self._check_again(phrase, answer, model)
        return missing

    def _check_again(self, phrase: _Phrase[Asker], cached: CachedAnswer, model: str) -> None:
        """The cache outlives releases and encoders, so an answer has to pass the checks that are new to it."""

        def decide(attempt: Attempt) -> None:
            if attempt.flag:
                phrase.is_stale = True
                self._prepare(phrase, self._first_decoding(phrase))
                return
            if not (cached.is_checked and attempt.unchecked):
                self._checked_again[_cache_key(phrase.key, model)] = self._as_cached(attempt)
            self._close(phrase, attempt, used_model=False)

        passed = Attempt(cached.text, None, model=model)
        attempt = passed if cached.is_checked else self._checked(phrase, Output(cached.text, model=model))
        self._weighing.weigh(attempt, phrase.prompt.text, phrase.source, decide)

    def _as_cached(self, attempt: Attempt) -> str:
        return to_cache(attempt.text, "" if attempt.unchecked else self._weighing.version, attempt.meaning_risk)

    def _first_decoding(self, phrase: _Phrase[Asker]) -> Decoding:
        return first_decoding(phrase.prompt.text, self._brief.target, self._brief.quality, self._loaded.profile)

    def _note_keys(self, keys: Sequence[bytes]) -> None:
        if self._brief.note_keys:
            self._brief.note_keys(keys)

    def _prepare(self, phrase: _Phrase[Asker], decoding: Decoding) -> None:
        try:
            request = self._loaded.engine.prepare(phrase.prompt, decoding)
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
                if phrase is None:
                    self.control.hear(outcome)
                elif isinstance(phrase, Weighed):
                    self._weighing.hear(phrase, outcome)
                elif isinstance(outcome, Output):
                    self._judge(phrase, outcome)
                elif isinstance(outcome, RequestError):
                    flag = Flag("model", outcome.message)
                    self._settle(phrase, Attempt("", flag, is_refused=isinstance(outcome, Refused)))
                else:
                    raise outcome

    def _checked(self, phrase: _Phrase[Asker], output: Output) -> Attempt:
        style, target = self._loaded.masker.style, self._brief.target
        attempt = check(phrase.prompt.text, output, style, phrase.source, target, phrase.terms, phrase.prompt)
        return attempt._replace(flag=REPEATED) if attempt.text in self.watch.condemned else attempt

    def _judge(self, phrase: _Phrase[Asker], output: Output) -> None:
        attempt, decoding = self._checked(phrase, output), phrase.tickets[0].task[1]
        is_repeat = not output.cut_off and self._observe(phrase, attempt)
        if phrase.first is None:
            if phrase.shared_answer is not None:
                if are_unrelated(phrase.shared_answer, attempt.text):
                    self.control.condemn(phrase.shared_answer)
            elif is_repeat and self._loaded.remote and not attempt.flag and is_sentence(attempt.text):
                # A synonym gets it again, and a server's passing notice does not. The limit makes it a new task.
                phrase.shared_answer = attempt.text
                self._prepare(phrase, decoding._replace(max_tokens=decoding.max_tokens + 1))
                return
        elif attempt.text == phrase.first.text and not (attempt.flag and attempt.flag.code in UNUSABLE):
            self._settle(phrase, attempt.with_verdict(phrase.first.verdict))
            return
        if self._weighing.is_on:
            self._weighing.weigh(attempt, phrase.prompt.text, phrase.source, partial(self._retry_or_settle, phrase))
        else:
            self._retry_or_settle(phrase, attempt)

    def _retry_or_settle(self, phrase: _Phrase[Asker], attempt: Attempt) -> None:
        decoding, quality, profile = phrase.tickets[0].task[1], self._brief.quality, self._loaded.profile
        if phrase.first is None and (retry := second_decoding(decoding, attempt, quality, profile)):
            phrase.first = attempt
            self._prepare(phrase, retry)
        else:
            self._settle(phrase, attempt)

    def _observe(self, phrase: _Phrase[Asker], attempt: Attempt) -> bool:
        """Whether another text has had this answer."""
        source = phrase.prompt.text
        is_repeat = self._loaded.answers.note(source, attempt.text, _cache_key(phrase.key, attempt.model))
        is_repeat = is_repeat and not phrase.is_reworded
        is_new = attempt.text not in (phrase.shared_answer, phrase.first and phrase.first.text)
        if is_new and self.watch.observe(source, attempt.text, is_repeat=is_repeat, has_passed=not attempt.flag):
            self.control.condemn(attempt.text)
        return is_repeat

    def conclude(self) -> None:
        """End the run, once every phrase is answered. The control sentence may then be asked."""
        if not self._has_concluded and self.watch.wants_closing_control:
            self.control.ask(self._priority)
        self._has_concluded = True

    def _settle(self, phrase: _Phrase[Asker], last: Attempt) -> None:
        best = min((last, phrase.first), key=_badness) if phrase.first else last
        if best.flag and best.flag.code in UNUSABLE:
            best = (phrase.first or last)._replace(text=phrase.prompt.text)
        if best.flag is None and self._brief.cache:
            # The tickets are held until the cache has the text, so that other callers find it in one or the other.
            self._to_cache.append((phrase, best))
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
        if self._checked_again:
            self._loaded.cache.put(self._checked_again)
            self._checked_again = {}
        if is_trusted and self._to_cache:
            entries = {
                _cache_key(phrase.key, attempt.model): self._as_cached(attempt)
                for phrase, attempt in self._to_cache
                if attempt.text not in self.watch.condemned
            }
            self._note_keys(list(entries))
            self._loaded.cache.put(entries)
            for phrase, _ in self._to_cache:
                self._release(phrase)
            self._to_cache.clear()
        self._loaded.batcher.release(self._to_release)
        self._to_release.clear()

    def close(self) -> None:
        """Cancel whatever is still at the model."""
        for phrase in (*self._open.values(), *(phrase for phrase, _ in self._to_cache)):
            self._release(phrase)
        self._weighing.close()
        self.control.close()
        self.store(is_trusted=False)


def _key_parts(prompt: Prompt) -> tuple[str, ...]:
    """A prompt's texts, in the order in which stored keys have them."""
    return prompt.instruction, prompt.text, prompt.source_token, prompt.target_token, prompt.preface, prompt.ending


def _setup_key(profile: Profile, engine: Engine, style: MaskStyle, brief: Brief) -> bytes:
    """All that shapes an answer besides its prompt. The cache outlives releases, so it is spelled out here."""
    model = profile.name, profile.revision, profile.family.name, engine.name, engine.precision
    masks = f"MaskStyle(before={style.before!r}, after={style.after!r})"
    parts = [str(_METHOD), *map(repr, model), masks, repr(brief.quality), repr(brief.target.code)]
    # Users do not share answers, or one could find out what another has had translated.
    if brief.user:
        parts.append(repr(brief.user))
    return f"({', '.join(parts)})".encode()


def _cache_key(key: bytes, model: str) -> bytes:
    """A phrase's key in the cache, which has the name of the model that answers if that is an endpoint's."""
    return hashlib.blake2b(key + model.encode("utf-8", "replace"), digest_size=16).digest() if model else key


def _badness(attempt: Attempt) -> tuple[bool, float]:
    """Attempts that pass are alike, so that the later one, which was searched for more widely, is kept."""
    return (attempt.flag.code in UNUSABLE, attempt.risk) if attempt.flag else (False, 0)
