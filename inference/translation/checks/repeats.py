"""Noticing a model that gives one answer to different texts: under a wrong chat template, or a server in trouble.

Synonyms rightly share an answer, so a repeat proves nothing by itself. It is a reason to ask for a control sentence,
which no text is a synonym of.
"""

import threading
from collections import Counter, OrderedDict, deque
from collections.abc import Sequence

import regex
from rapidfuzz import fuzz

from inference.core.message import Message
from inference.core.segment import Flag
from inference.translation.text.measure import weight

REPEATED = Flag(
    "repeated", Message("The model gave this same answer to unrelated texts.", "模型对不相关的文字给出了同一个回答。")
)
CONTROL_SENTENCES = {"en": "Green ladders stood behind the old lighthouse.", "zh": "旧灯塔后面立着几架绿色的梯子。"}
_TERM = regex.compile(r"\p{Han}|\w+")
_REMEMBERED = 4096
# Among a run's latest so many answers, how many may be the same before the control is asked.
_RECENT, _SUSPICIOUS = 48, 4
# And before they are flagged whatever it gets. Words have more synonyms than sentences do.
_TOO_MANY_SENTENCES, _TOO_MANY_WORDS = 16, 32
_SENTENCE_LETTERS = 20


def _terms(text: str) -> frozenset[str]:
    """The same for respellings of one phrase."""
    return frozenset(_TERM.findall(text.casefold()))


def is_sentence(answer: str) -> bool:
    return weight(answer) >= _SENTENCE_LETTERS


def are_unrelated(one: str, other: str) -> bool:
    """Whether two answers to one text have nothing in common. A server that batches may reword a little."""
    return fuzz.token_sort_ratio(one, other) < 60


class Answers:
    """A model's latest answers to all its callers, so that those who bring one text each are protected too."""

    def __init__(self) -> None:
        # For each, the first text that had it and the keys under which it is cached. The oldest goes first.
        self._uses: OrderedDict[str, tuple[str, list[bytes]]] = OrderedDict()
        self._lock = threading.Lock()

    def note(self, source: str, answer: str, cache_key: bytes) -> bool:
        """Whether another text has had this answer."""
        with self._lock:
            first_source, keys = self._uses.setdefault(answer, (source, []))
            if len(keys) < _REMEMBERED:
                keys.append(cache_key)
            if len(self._uses) > _REMEMBERED:
                self._uses.popitem(last=False)
        return source != first_source and _terms(source) != _terms(first_source)

    def cache_keys_of(self, answer: str) -> list[bytes]:
        with self._lock:
            return list(self._uses[answer][1]) if answer in self._uses else []


class RepeatWatch:
    """The answers of one run."""

    def __init__(self, *, is_remote: bool) -> None:
        """A remote model can go wrong at any moment, and one that runs here only from the start."""
        self._is_remote = is_remote
        self._recent: deque[tuple[str, str]] = deque()
        self._counts: Counter[str] = Counter()
        self._controlled: set[str] = set()
        self._has_passed_a_repeat = False
        # The model is known to read its input.
        self.is_satisfied = False
        self.wants_control = False
        # Answers that are no translation.
        self.condemned: set[str] = set()

    def observe(self, source: str, answer: str, *, is_repeat: bool, has_passed: bool) -> bool:
        """Whether the answer has just become too frequent to be believed."""
        self._recent.append((source, answer))
        self._counts[answer] += 1
        if len(self._recent) > _RECENT:
            oldest = self._recent.popleft()[1]
            self._counts[oldest] -= 1
            if not self._counts[oldest]:
                del self._counts[oldest]
                self._controlled.discard(oldest)
        self.is_satisfied |= len(self._counts) > 1
        self._has_passed_a_repeat |= is_repeat and has_passed
        if not is_repeat or self._counts[answer] < _SUSPICIOUS or answer in self.condemned:
            return False
        texts = len({_terms(text) for text, given in self._recent if given == answer})
        is_flood = texts >= (_TOO_MANY_SENTENCES if is_sentence(answer) else _TOO_MANY_WORDS)
        if is_flood or (texts >= _SUSPICIOUS and answer not in self._controlled):
            self._controlled.add(answer)
            self.wants_control = True
        return is_flood

    @property
    def wants_closing_control(self) -> bool:
        """Trouble that began with the last text has not shown as a repeat. For a few texts it would double the work."""
        if self._is_remote:
            return self._has_passed_a_repeat or len(self._recent) >= _SUSPICIOUS
        return self._has_passed_a_repeat and len(self._recent) > 1 and not self.is_satisfied

    def may_be_its_only_answer(self, answers: Sequence[str]) -> bool:
        return not self.is_satisfied and any(answer in self._counts for answer in answers)

    def has_given(self, answer: str) -> bool:
        return any(given == answer and source not in CONTROL_SENTENCES.values() for source, given in self._recent)
