"""Judging translations that were made anywhere. It takes no translator."""

from collections import Counter
from collections.abc import Sequence

from inference.core.languages import Language
from inference.core.segment import UNUSABLE, Flag
from inference.serving.batching.waiting import Priority
from inference.translation.checks.judging import Attempt, check_finished
from inference.translation.checks.meaning.check import MeaningCheck, as_prompt, verdict_of
from inference.translation.text.detection import detect, script_share
from inference.translation.text.glossary import Glossary
from inference.translation.text.layout import Piece, lay_out
from inference.translation.text.masking import HOLE, MASK_STYLES, Masker

_NO_SOURCE = Flag.of("addition", "There is a translation, but no source.", "有译文，却没有原文。")
_MISSING = Flag.of("empty", "There is no translation.", "没有译文。")
_CHANGED = Flag.of("code", "The source is a number or a code, and was changed.", "原文是数字或代码，却被改动了。")
_SAMPLE = 200


class Inspector:
    def __init__(
        self, source: Language | None, target: Language, meaning: MeaningCheck | None, glossary: Glossary | None = None
    ) -> None:
        """Without a `source`, that of each text is detected."""
        self._source, self._target, self._meaning, self._glossary = source, target, meaning, glossary
        self._masker = Masker(MASK_STYLES["braces"])

    def inspect(self, pairs: Sequence[tuple[str, str]]) -> list[Attempt]:
        """For each source and its translation, the flag and the risk."""
        usual = None if self._source else _usual_language([self._words(source) for source, _ in pairs[:_SAMPLE]])
        attempts, prompts = [], {}
        for number, (source, translation) in enumerate(pairs):
            words = self._words(source)
            language = self._source or _language_of(words, usual)
            has_words = any(isinstance(part, Piece) for part in lay_out(source, self._masker, each_sentence=False))
            attempt = Attempt(translation, self._flag(source, translation, language, has_words=has_words))
            if self._meaning and has_words and not (attempt.flag and attempt.flag.code in UNUSABLE):
                attempt = attempt._replace(unchecked=self._meaning.why_not(words, language, self._target))
                if not attempt.unchecked:
                    prompts[number] = as_prompt(words, self._words(translation), language, self._target)
            attempts.append(attempt)
        outcomes = (
            self._meaning.batcher.read(list(prompts.values()), Priority.BULK) if self._meaning and prompts else []
        )
        for number, outcome in zip(prompts, outcomes, strict=True):
            attempts[number] = attempts[number].with_verdict(verdict_of(outcome))
        return attempts

    def _words(self, text: str) -> str:
        return " ".join(self._masker.hide(text)[0].replace(HOLE, " ").split())

    def _flag(self, source: str, translation: str, language: Language | None, *, has_words: bool) -> Flag | None:
        if not (source.strip() and translation.strip()):
            return _MISSING if source.strip() else _NO_SOURCE if translation.strip() else None
        if not has_words and source.split() == translation.split():
            return None
        hits = self._glossary.find(self._masker.hide(source)[0], plurals=True) if self._glossary else ()
        terms = list(dict.fromkeys((hit.source, hit.target) for hit in hits))
        flag = check_finished(source, translation, self._masker, language, self._target, terms)
        if flag and not has_words and flag.code in ("empty", "language", "echo"):
            # Those checks expect words. Quotation marks may rightly change.
            return _CHANGED if [*filter(str.isalnum, source)] != [*filter(str.isalnum, translation)] else None
        return flag


def _usual_language(texts: Sequence[str]) -> Language | None:
    """The one that nearly all are in. It speaks for those that are too short to tell."""
    sure = Counter(guess.language for guess in map(detect, texts) if guess.sure)
    if not sure:
        together = detect(" ".join(texts).lower())
        return together.language if together.sure else None
    ((language, count),) = sure.most_common(1)
    return language if count >= 0.9 * sure.total() else None


def _language_of(text: str, usual: Language | None) -> Language | None:
    guess = detect(text)
    return usual if usual and not guess.sure and script_share(text, usual.script) > 0.5 else guess.language
