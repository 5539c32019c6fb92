"""`MeaningCheck`: which encoder runs, which texts it can judge, and what its answer comes to."""

import atexit
import logging
import threading
from collections.abc import Sequence
from typing import NamedTuple

from inference.core.errors import DuiyiError, InputError
from inference.core.languages import Language
from inference.core.message import Message, sentences
from inference.core.segment import Flag
from inference.core.settings import Settings
from inference.engines.checkpoint import locate_model, read_json
from inference.engines.protocol import Output, Prompt
from inference.serving.batching.batcher import Batcher
from inference.serving.batching.pace import Bounds
from inference.translation.checks.meaning.encoders import ENCODERS, LIGHT_ENCODER, THRESHOLD
from inference.translation.text.detection import detect

logger = logging.getLogger(__name__)

_NOT_CHECKED = Message("Meaning was not checked.", "未检查语义。")


class Verdict(NamedTuple):
    risk: float = 0.0
    flag: Flag | None = None
    # Why the meaning was not checked, if it should have been.
    unchecked: str = ""


class _Loaded(NamedTuple):
    batcher: Batcher
    # It changes whenever the risks would.
    version: str
    languages: frozenset[str]


_lock = threading.Lock()
# Or why it cannot be loaded. Each translation would otherwise wait for another failing download.
_loaded: dict[tuple[object, ...], _Loaded | str] = {}


class MeaningCheck:
    def __init__(self, settings: Settings, names: Sequence[str]) -> None:
        """The first of `names` that can be loaded is used. All checks of a process share it."""
        self._settings, self._names = settings, names
        self._encoder: _Loaded | None = None
        self._failure = ""

    def load(self) -> str:
        """Load it, unless that has been tried. Gives why meaning cannot be checked, or nothing if it can."""
        for name in () if self._encoder or self._failure else self._names:
            outcome = _shared(name, self._settings)
            if isinstance(outcome, _Loaded):
                self._encoder = outcome
                break
            if name == self._names[-1]:
                self._failure = sentences(_NOT_CHECKED, outcome)
        return self._failure

    @property
    def batcher(self) -> Batcher:
        assert self._encoder, "it has to be loaded"
        return self._encoder.batcher

    @property
    def version(self) -> str:
        return self._encoder.version if self._encoder else ""

    def why_not(self, source: str, source_language: Language | None, target: Language) -> str:
        """Why it cannot judge a translation of this text. Empty if it can."""
        if self.load() or not self._encoder:
            return self._failure
        unknown = None if target.code in self._encoder.languages else target
        if source_language and source_language.code not in self._encoder.languages:
            # A few words of English are often taken for a rare language.
            unknown = unknown or (source_language if source_language.script != "Latn" or detect(source).sure else None)
        if unknown is None:
            return ""
        return sentences(
            _NOT_CHECKED, Message(f"The encoder does not know {unknown.english}.", f"编码器不支持{unknown.chinese}。")
        )


def meaning_check(settings: Settings, *, is_light: bool = False) -> MeaningCheck | None:
    """None where the settings turn it off. A small translator gets the light encoder, which does not slow it much."""
    if settings.meaning_model == "none":
        return None
    usual = [LIGHT_ENCODER] if is_light else list(ENCODERS)
    return MeaningCheck(settings, usual if settings.meaning_model in ("", "auto") else [settings.meaning_model])


def as_prompt(source: str, translation: str, source_language: Language | None, target: Language) -> Prompt:
    return Prompt(source, translation, source_language.code if source_language else "", target.code)


def verdict_of(outcome: Output | DuiyiError) -> Verdict:
    if not isinstance(outcome, Output):
        return Verdict(unchecked=sentences(_NOT_CHECKED, outcome.message))
    risk, words = round(outcome.scores[0], 3), outcome.words
    if outcome.scores[0] < THRESHOLD:
        return Verdict(min(risk, THRESHOLD - 0.001))
    sides = [side for side in words if side]
    listed = Message(f"Look at: {' / '.join(map(', '.join, sides))}", f"请看：{' / '.join(map('、'.join, sides))}")
    reason = sentences(Message("The meaning may differ.", "意思可能有出入。"), listed if sides else "")
    return Verdict(risk, Flag("meaning", reason, words))


def _shared(name: str, settings: Settings) -> _Loaded | str:
    key = name, settings.data_folder, settings.offline, settings.hub, settings.hf_endpoint
    with _lock:
        if key not in _loaded:
            try:
                _loaded[key] = _load(name, settings)
            except InputError:
                raise
            except DuiyiError as error:
                logger.warning("%s", error)
                _loaded[key] = error.message
        return _loaded[key]


def _load(name: str, settings: Settings) -> _Loaded:
    # These import numpy and CTranslate2.
    from inference.engines.encoders.encoder import LAYOUT, Encoder
    from inference.translation.checks.meaning.engine import MeaningEngine
    from inference.translation.checks.meaning.scorer import scorer_for

    config = read_json(locate_model(name, settings, LAYOUT) / "config.json")
    shape = config.get("vocab_size"), config.get("hidden_size")
    known = next((known for known, encoder in ENCODERS.items() if encoder.shape == shape), None)
    if known is None:
        raise InputError(
            f"Meaning cannot be checked with {name}. Name {' or '.join(ENCODERS)}, a copy of one, or none."
        )
    scorer = scorer_for(known)
    batcher = Batcher(
        MeaningEngine(Encoder(name, ENCODERS[known].layers, settings), scorer), Bounds.of(settings), "meaning"
    )
    # A lane that is inside a native kernel when the interpreter ends would crash it.
    atexit.register(batcher.close)
    return _Loaded(batcher, scorer.version, frozenset(scorer.allowances))
