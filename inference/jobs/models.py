"""The translators that this process has loaded, so that each model is loaded once."""

import atexit
import threading

from inference.core.settings import Settings
from inference.translation.translator import Translator

_lock = threading.Lock()
_loaded: dict[tuple[object, ...], Translator] = {}


def translator_for(settings: Settings, *, may_fall_back: bool = False) -> Translator:
    from inference.translation.loading import load_translator

    key = (*settings.of_scope("model").values(), may_fall_back)
    with _lock:
        if key not in _loaded:
            _loaded[key] = load_translator(settings, may_fall_back=may_fall_back)
            # A worker still inside a native kernel when the interpreter ends would crash it.
            atexit.register(_loaded[key].close)
        return _loaded[key]
