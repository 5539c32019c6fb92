"""A neural classifier of pairs, which is asked only where the rules are in doubt."""

import hashlib
import json
import logging
from collections.abc import Sequence
from dataclasses import replace

from inference.core.errors import InputError, ModelError
from inference.core.settings import Settings
from inference.engines.checkpoint import cache_revision
from inference.engines.protocol import Output, Prompt
from inference.matching.comparing.evidence import Evidence
from inference.matching.comparing.scores import DOUBTFUL, VERDICTS, Chances
from inference.matching.models.labels import plain, verdict_named
from inference.serving.batching.batcher import Batcher
from inference.serving.batching.pace import Bounds
from inference.serving.batching.waiting import Priority
from inference.serving.cache import PhraseCache, second_tier

logger = logging.getLogger(__name__)

MGEO = "iic/mgeo_geographic_entity_alignment_chinese_base"
_MGEO_LABELS = ["exact_match", "not_match", "partial_match"]
# MGeo's model card gives this pair as exact, at 0.92.
_PUBLISHED = ("紫萱路363号人力社保局", "紫萱路363号市人社局")
_INTERACTIVE_PAIRS = 16


def source_of(name: str, settings: Settings) -> tuple[str, Settings]:
    """A model's full name, and settings with the hub that has it. Alibaba's models are on ModelScope alone."""
    name = MGEO if name.lower() == "mgeo" else name
    return name, replace(settings, hub="modelscope") if name.startswith(("iic/", "damo/")) else settings


class NeuralModel:
    def __init__(self, name: str, settings: Settings) -> None:
        from inference.engines.pairs.loading import read_classifier
        from inference.serving.workers.launch import pair_engine

        name, settings = source_of(name, settings)
        classifier = read_classifier(name, settings)
        self._verdicts = _verdicts(name, classifier.labels, settings.match_labels, is_mgeo=classifier.is_mgeo)
        engine = pair_engine(classifier, settings)
        self._batcher = Batcher(engine, Bounds.of(settings), "pairs")
        # The cache holds the model's own outputs, so that --match-labels need not be part of the key.
        self._setup = ("pair", cache_revision(classifier.folder, settings), engine.name, engine.precision)
        self._cache = None
        if settings.cache:
            self._cache = PhraseCache(settings.cache_size, second_tier(settings), "pairs", settings.data_folder)
        # Pairs under the threshold are doubtful. So are those just over it, which rest on a likeness or a missing part.
        self._band = (0.0, 2.0) if settings.rerank == "all" else (DOUBTFUL, 0.85)
        self.engine_label = f"{engine.name} ({engine.precision})"
        if classifier.is_mgeo and (found := self.classify([_PUBLISHED])[0]) and found.exact < 0.8:
            logger.warning(
                "%s gives exact %.2f to a pair for which MGeo's authors publish 0.92. Unless it has been trained "
                "further, its labels are in another order: see --match-labels.",
                *(name, found.exact),
            )

    def chances(self, pairs: Sequence[Evidence], scores: Sequence[float]) -> list[Chances | None]:
        is_asked = [self._band[0] <= score < self._band[1] for score in scores]
        asked = [
            (evidence.a.plain, evidence.b.plain) for evidence, wanted in zip(pairs, is_asked, strict=True) if wanted
        ]
        found = iter(self.classify(asked))
        return [next(found) if wanted else None for wanted in is_asked]

    def classify(self, pairs: Sequence[tuple[str, str]]) -> list[Chances | None]:
        """The chances of each pair, or None for one that is too long for the model (it is not cut short) or keeps
        crashing it.
        """
        if not pairs:
            return []
        keys = [hashlib.blake2b(ascii((self._setup, pair)).encode(), digest_size=16).digest() for pair in pairs]
        known = self._cache.get(list(set(keys))) if self._cache is not None else {}
        new = {key: Prompt(*pair) for key, pair in zip(keys, pairs, strict=True) if key not in known}
        if new:
            priority = Priority.INTERACTIVE if len(new) <= _INTERACTIVE_PAIRS else Priority.BULK
            outcomes = zip(new, self._batcher.read(list(new.values()), priority), strict=True)
            scored = {key: json.dumps(outcome.scores) for key, outcome in outcomes if isinstance(outcome, Output)}
            if self._cache is not None:
                self._cache.put(scored)
            known |= scored
        return [self._chances(json.loads(known[key])) if key in known else None for key in keys]

    def _chances(self, scores: Sequence[float]) -> Chances:
        shares = list(zip(self._verdicts, scores, strict=True))
        return Chances(*(sum(share for label, share in shares if label == verdict) for verdict in VERDICTS))

    def close(self) -> None:
        self._batcher.close()
        if self._cache is not None:
            self._cache.close()


def _verdicts(name: str, labels: Sequence[str], given: str, *, is_mgeo: bool) -> list[str]:
    """What each output means. Taking one for another would fail in silence, so nothing is guessed from three."""
    if len(labels) == 1:
        return ["different", "exact"]  # one score, and its complement
    if given:
        verdicts = [verdict_named(label) for label in given.split(",")]
        if len(verdicts) != len(labels) or not all(verdicts):
            raise InputError(f"--match-labels must name {len(labels)} outputs, each one of: {', '.join(VERDICTS)}.")
        return list(filter(None, verdicts))
    if list(labels) == ["LABEL_0", "LABEL_1"] and not is_mgeo:
        logger.warning("%s does not name its outputs. The second is taken as a match: see --match-labels.", name)
        return ["different", "exact"]
    verdicts = [verdict_named(label, [plain(label) for label in labels]) for label in labels]
    if not all(verdicts) or "exact" not in verdicts or (is_mgeo and sorted(labels) != _MGEO_LABELS):
        wanted = ", ".join(_MGEO_LABELS if is_mgeo else VERDICTS)
        raise ModelError(
            f"The labels of {name} are {', '.join(labels[:8])}, not {wanted}. Say what its outputs mean, "
            "in their order, with --match-labels."
        )
    return list(filter(None, verdicts))
