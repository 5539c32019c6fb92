"""A job goes on with the model that it began with, unless the user names another.

The default changes with a release, with a GPU's free memory, and with what can be downloaded.
"""

import logging
import threading
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace

from inference.core.catalogue import PREDECESSORS
from inference.core.errors import DuiyiError, ModelError
from inference.core.message import chinese
from inference.core.settings import Settings
from inference.jobs.translate.data import TranslationData
from inference.jobs.translate.models import load_with_fallback, loaded_translator, translator_for
from inference.translation.translator import Translator

logger = logging.getLogger(__name__)

_lock = threading.Lock()
# Models that are loaded only for jobs, by name, and how many jobs use each.
_borrowed: dict[str, Translator] = {}
_borrowers: Counter[str] = Counter()


def first_model(data: TranslationData) -> dict[str, str]:
    """The settings that name the job's model. They are empty if it has none yet, or if an endpoint ran it."""
    stored = data.plan.model_settings
    rows_by_model: Counter[str] = Counter()
    for _, _, _, model, rows, _ in data.rows.finished():
        rows_by_model[model] += rows
    makers = [model for model, _ in rows_by_model.most_common() if model]
    if not makers or stored.get("endpoint"):
        return {}
    # A fallback may have made rows too, and is not the job's model.
    defaults = [model for model in makers if model in (*PREDECESSORS, *PREDECESSORS.values())]
    model = stored.get("model") or next(iter(defaults), "")
    return {"model": model, "family": stored.get("family", "auto")} if model else {}


@contextmanager
def translator_for_job(
    settings: Settings, began_with: Mapping[str, str], server: Translator | None = None
) -> Iterator[Translator]:
    """The usual translator, which is the `server`'s if there is one, or else the job's own for as long as it runs."""
    usual = server or loaded_translator(settings)
    is_named = settings.model or settings.endpoint
    if is_named or not began_with or (usual and usual.profile.name == began_with["model"]):
        yield usual or translator_for(settings)
        return
    name = began_with["model"]
    if server:
        settings = replace(settings, fallback_model="", fallback_endpoint="")
    with _lock:
        if name not in _borrowed:
            logger.info("The job goes on with %s, which it began with", name)
            _borrowed[name] = _load(settings.changed(**began_with))
        _borrowers[name] += 1
    try:
        yield _borrowed[name]
    finally:
        with _lock:
            _borrowers[name] -= 1
            if not _borrowers[name]:
                _borrowed.pop(name).close()


def _load(settings: Settings) -> Translator:
    try:
        return load_with_fallback(settings)
    except DuiyiError as error:
        raise ModelError(
            f"This job began with {settings.model}, which cannot be loaded now. {error} "
            "To finish the job with another model, name that one with --model.",
            f"该任务开始时使用的是 {settings.model}，现在无法加载。{chinese(error.message)}"
            "如需改用其他模型完成任务，请用 --model 指定。",
        ) from error
