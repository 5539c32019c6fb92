"""One caller's texts on their way through the path.

corrections -> mask, find terms, split -> phrases -> join, unmask -> put the formatting right
"""

import logging
import threading
from collections import deque
from collections.abc import Generator, Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import islice

from inference.core import metrics
from inference.core.errors import Cancelled
from inference.core.languages import Language
from inference.core.message import Message
from inference.core.pair import Pair
from inference.core.segment import UNUSABLE, Flag, risk_of
from inference.core.tags import TAG, has_tags, is_pair, is_sound
from inference.serving.batching.inbox import Inbox
from inference.serving.batching.waiting import Priority
from inference.translation.brief import Brief, Item, Maker, Result
from inference.translation.checks.judging import Attempt
from inference.translation.checks.repeats import REPEATED
from inference.translation.model import LoadedModel
from inference.translation.phrases import Phrases
from inference.translation.text.detection import detect
from inference.translation.text.formatting import (
    Removal,
    html_nests,
    loosen_tags,
    place_tags,
    remove_tags,
    space_tags,
)
from inference.translation.text.layout import Kept, Layout, Piece, Terms, join, lay_out
from inference.translation.text.mixed import Stretch, stretches
from inference.translation.text.routing import route

logger = logging.getLogger(__name__)

# Texts are read this many at a time, while fewer pieces than this are at the model. So a job of any size holds a
# bounded part of the queue, and the batcher still has enough to sort by length.
_WINDOW = 1024
# Repeats add no pieces, so they need a bound of their own.
_MAX_WAITING = 16 * _WINDOW
_MAX_CONTEXT = 2000
_PLACED = Flag(
    "formatting",
    Message(
        "Bold, links or fields were placed by their position in the source. Check the words between the tags.",
        "加粗、链接或域是按原文中的位置放置的，请检查标签之间的文字。",
    ),
)
_CROSSED = Flag("formatting", Message("HTML tags are out of order.", "HTML 标签的顺序有误。"))

_NOT_MERGED = Flag(
    "not_merged",
    Message(
        "The model cannot merge translations of a text this long, so the first was kept.",
        "模型无法合并这么长的文本的译文，已保留第一个。",
    ),
)


@dataclass(slots=True)
class _Text:
    item: Item
    # The tags that the model is not shown, after it has failed to keep them. None at the first attempt.
    removal: Removal | None
    shown: str
    layout: Layout
    source: Language | None
    attempts: list[Attempt | None]
    unanswered: int
    used_model: bool


class Run:
    def __init__(
        self, model: LoadedModel, brief: Brief, priority: Priority, stop: threading.Event, inbox: Inbox
    ) -> None:
        self._profile, self._masker = model.profile, model.masker
        self._brief, self._stop = brief, stop
        self._maker = Maker(model.model_name, model.engine_label)
        self._phrases: Phrases[tuple[_Text, int]] = Phrases(model, brief, priority, inbox, self._answer)
        self._style = self._masker.visible(brief.style)
        self._background: tuple[tuple[str, ...], tuple[str, ...]] = (), ()
        self._waiting = 0
        self._again: deque[tuple[Item, Removal | None]] = deque()
        self._ready: list[Result] = []
        # Results that may turn out to be what the model says to everything.
        self._held: list[Result] = []
        # The latest results, each with the model's answers in it and its source.
        self._finished: deque[tuple[list[str], str, Result]] = deque(maxlen=_MAX_WAITING)

    def results(self, items: Iterable[Item]) -> Generator[list[Result]]:
        unread, phrases, more = iter(items), self._phrases, True
        try:
            while more or phrases:
                if self._stop.is_set():
                    raise Cancelled
                if more and len(phrases) < _WINDOW and self._waiting < _MAX_WAITING:
                    window = list(islice(unread, _WINDOW))
                    more = len(window) == _WINDOW
                    with metrics.STAGE_SECONDS.labels("translation", "prepare").time():
                        self._start_all(window)
                else:
                    phrases.receive()
                phrases.submit()
                while self._again:
                    while self._again:
                        self._start(*self._again.popleft())
                    phrases.submit()
                if not (more or phrases):
                    phrases.conclude()
                ready = self._take_ready(is_all_answered=not (more or self._waiting))
                for flag in (result.flag for result in ready if result.flag):
                    metrics.FLAGS.labels(flag.code).inc()
                yield ready
                if phrases.control.failure:
                    raise phrases.control.failure
        finally:
            phrases.close()
            del self._phrases  # they point back here, and a cycle for each request would bring periodic collections

    def _take_ready(self, *, is_all_answered: bool) -> list[Result]:
        phrases = self._phrases
        while phrases.control.newly_condemned:
            self._take_back(phrases.control.newly_condemned.pop())
        if is_all_answered and phrases and not phrases.control.failure:
            return []  # the last results complete a file, so they wait for the control sentence
        is_trusted = phrases.watch.is_satisfied or is_all_answered
        phrases.store(is_trusted=is_trusted)
        if is_trusted or len(self._held) > _MAX_WAITING:
            self._ready, self._held = self._held + self._ready, []
        ready, self._ready = self._ready, []
        if phrases.control.failure:
            # Left unanswered, these go to a fallback, or are there to be resumed.
            return [result for result in ready if result.is_revision or result.flag is not REPEATED]
        return ready

    def _take_back(self, answer: str) -> None:
        """Flag the results that hold it, whether or not the caller has had them."""
        wrong = {
            result.number: result._replace(text=source_text, flag=REPEATED, risk=1.0)
            for outputs, source_text, result in self._finished
            if answer in outputs
        }
        for waiting in (self._ready, self._held):
            waiting[:] = [result if result.is_revision else wrong.pop(result.number, result) for result in waiting]
        self._ready += (result._replace(is_revision=True) for result in wrong.values())

    def _start_all(self, items: Sequence[Item]) -> None:
        lookup = self._brief.corrections
        corrections = lookup([item.text for item in items]) if lookup else {}
        for position, item in enumerate(items):
            if not (position in corrections and self._correct(item, corrections[position])):
                self._start(item, None)

    def _correct(self, item: Item, corrections: Sequence[Pair]) -> bool:
        stated, core = self._brief.source, item.text.strip()
        fitting = [pair for pair in corrections if not stated or pair.source_language in ("", stated.code)]
        if not fitting:
            return False
        pair = next((pair for pair in fitting if pair.source.split() == core.split()), fitting[0])
        text, flag = pair.target, None
        if pair.source.split() != core.split():  # the same words, formatted otherwise
            text = remove_tags(text, Removal.ALL) if has_tags(pair.source) else text
            if has_tags(core):
                text, flag = space_tags(core, place_tags(core, text, Removal.ALL)), _PLACED
        self._ready.append(
            Result(
                item.number,
                item.text.replace(core, text, 1),
                "cached",
                flag,
                stated,
                risk=risk_of(flag),
                is_correction=True,
            )
        )
        return True

    def _start(self, item: Item, removal: Removal | None) -> None:
        profile, brief, style = self._profile, self._brief, self._masker.style
        text = item.text
        if has_tags(text):
            text = remove_tags(text, removal) if removal else loosen_tags(text)
        terms = Terms.PROMPTED if profile.takes_terms else Terms.WRITTEN_IN if removal else Terms.MASKED
        each_sentence = profile.family.sentence_at_a_time
        layout: Layout = []
        may_be_mixed = not (brief.source or item.candidates)
        for stretch in stretches(text, self._masker, brief.target) if may_be_mixed else [Stretch(text, False)]:
            if stretch.is_kept:
                layout.append(Kept(stretch.text))
            else:
                layout += lay_out(
                    stretch.text, self._masker, each_sentence=each_sentence, glossary=brief.glossary, terms=terms
                )
        pieces = [part for part in layout if isinstance(part, Piece)]
        source = brief.source
        if pieces and not source:
            source, refusal = route(style.blank(" ".join([piece.masked for piece in pieces])), brief.target, profile)
            if refusal:
                self._ready.append(Result(item.number, item.text, "skipped", refusal, source, risk=risk_of(refusal)))
                return
        elif len(layout) == 1 and isinstance(layout[0], Kept):
            source = brief.target
        if source == brief.target:
            self._ready.append(Result(item.number, item.text, "skipped", None, source))
            return
        if item.candidates and pieces and (len(pieces) > 1 or each_sentence):
            self._ready.append(
                Result(item.number, item.candidates[0], "skipped", _NOT_MERGED, source, risk=risk_of(_NOT_MERGED))
            )
            return
        entry = _Text(item, removal, text, layout, source, [None] * len(pieces), len(pieces), used_model=bool(removal))
        self._waiting += 1
        if not pieces:
            self._finish(entry)
        context = self._masker.visible(item.context[-_MAX_CONTEXT:]) if item.context else ""
        background = self._visible(item.background) if item.background and pieces else ()
        for position, piece in enumerate(pieces):
            language = self._language_of(piece, source) if may_be_mixed and len(pieces) > 1 else source
            prompt = profile.prompt(piece.masked, language, brief.target, piece.terms, context, self._style, background)
            if item.candidates:
                candidates = [self._masker.masked_like(candidate, piece.spans) for candidate in item.candidates]
                prompt = profile.refining(piece.masked, candidates, source, brief.target)
            self._phrases.ask((entry, position), prompt, language, piece.terms, is_reworded=bool(removal))

    def _language_of(self, piece: Piece, of_text: Language | None) -> Language | None:
        """A long text may change its language on the way, which matters to a model that has to be told."""
        if not self._profile.needs_source:
            return of_text
        found, is_sure = detect(self._masker.style.blank(piece.masked), only_if_sure=True)
        return found if is_sure and found and found.code in self._profile.sources else of_text

    def _visible(self, chunks: tuple[str, ...]) -> tuple[str, ...]:
        if chunks != self._background[0]:
            self._background = chunks, tuple(self._masker.visible(chunk) + "\n" for chunk in chunks)
        return self._background[1]

    def _answer(self, asker: tuple[_Text, int], attempt: Attempt, used_model: bool) -> None:
        entry, position = asker
        entry.attempts[position] = attempt
        entry.used_model |= used_model or attempt.flag is not None
        entry.unanswered -= 1
        if not entry.unanswered:
            self._finish(entry)

    def _finish(self, entry: _Text) -> None:
        self._waiting -= 1
        item, removal = entry.item, entry.removal
        if (item.background or item.context) and any(attempt and attempt.is_refused for attempt in entry.attempts):
            self._again.append((_with_less_background(item), removal))
            return
        outputs, flags, flag = [], [], None
        highest = meaning_risk = 0.0
        unchecked = ""
        for attempt in filter(None, entry.attempts):
            outputs.append(attempt.text)
            meaning_risk, unchecked = max(meaning_risk, attempt.meaning_risk), unchecked or attempt.unchecked
            if attempt.flag:
                flags.append(attempt.flag)
                flag, highest = (attempt.flag, attempt.risk) if attempt.risk > highest else (flag, highest)
        text = join(entry.layout, outputs, self._masker.style, self._brief.target)
        lost_masks = flag and any(flag.code == "placeholder" for flag in flags)
        is_tagged = has_tags(item.text)
        has_failed = lost_masks or (is_tagged and not removal and not _has_same_tags(item.text, text))
        if has_failed and (simpler := self._simplify(entry)):
            self._again.append((item, simpler))
            return
        if text == entry.shown or (flag and sum(flag.code in UNUSABLE for flag in flags) == len(outputs)):
            text = item.text
        elif is_tagged:
            if removal:
                text = TAG.sub(lambda tag: "" if removal.takes(tag[0]) or tag[0] not in item.text else tag[0], text)
                text, flag = place_tags(item.text, text, removal), flag or _PLACED
            text = space_tags(item.text, text)
        elif not flag and "</" in text and html_nests(item.text) and not html_nests(text):
            flag = _CROSSED
        origin = "translated" if entry.used_model else "cached" if outputs or text != item.text else "skipped"
        watch = self._phrases.watch
        if watch.condemned and not watch.condemned.isdisjoint(outputs):
            text, flag = item.text, REPEATED
        maker = self._maker_of(entry) if outputs else None
        result = Result(
            item.number, text, origin, flag, entry.source, maker, False, risk_of(flag, meaning_risk), unchecked
        )
        self._finished.append((outputs, item.text, result))
        (self._held if watch.may_be_its_only_answer(outputs) else self._ready).append(result)

    def _maker_of(self, entry: _Text) -> Maker:
        named = next((attempt.model for attempt in entry.attempts if attempt and attempt.model), self._maker.model)
        return self._maker if named == self._maker.model else self._maker._replace(model=named)

    def _simplify(self, entry: _Text) -> Removal | None:
        """The next way to ask, with fewer masks: without pairs and with terms written in, then without any tag."""
        tags = TAG.findall(entry.item.text) if has_tags(entry.item.text) else []
        has_terms = any(isinstance(part, Piece) and part.masks_terms for part in entry.layout)
        if entry.removal is None and any(map(is_pair, tags)):
            return Removal.PAIRS
        if entry.removal is None and has_terms and not self._profile.takes_terms and not tags:
            return Removal.ALL
        return Removal.ALL if entry.removal is not Removal.ALL and not all(map(is_pair, tags)) else None


def _with_less_background(item: Item) -> Item:
    """The item with the later half of its background, which is nearer to the text."""
    _warn_of_overflow()
    if item.background:
        return item._replace(background=item.background[(len(item.background) + 1) // 2 :])
    lines = item.context[-_MAX_CONTEXT:].split("\n")
    return item._replace(context="\n".join(lines[(len(lines) + 1) // 2 :]))


@cache
def _warn_of_overflow() -> None:
    logger.warning("Some prompts are too long for the endpoint, and get less background. Lower --context-tokens.")


def _has_same_tags(source: str, text: str) -> bool:
    return sorted(TAG.findall(source)) == sorted(TAG.findall(text)) and is_sound(text)
