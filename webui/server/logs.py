"""The server's log, as text or JSON. It never holds a user's text or a key."""

import json
import logging
import os
import sys
import traceback
from datetime import UTC, datetime
from types import SimpleNamespace

from inference.core.settings import Settings

_OWN_LOGGERS = ("inference", "webui")


class _Format(logging.Formatter):
    def __init__(self, *, as_json: bool) -> None:
        super().__init__()
        self._as_json = as_json

    def format(self, record: logging.LogRecord) -> str:
        message, trace = record.getMessage().strip(), _where(record.exc_info[1] if record.exc_info else None)
        if not self._as_json:
            return "\n".join(filter(None, (message, trace)))
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        line = {"time": time, "level": record.levelname.lower(), "logger": record.name, "message": message}
        return json.dumps(line | getattr(record, "facts", {}) | ({"trace": trace} if trace else {}))


def _where(error: BaseException | None) -> str:
    """The frames and the kind of error, but not its message, which often quotes the input."""
    parts: list[str] = []
    while error and len(parts) < 5:
        parts.insert(0, f"Traceback:\n{''.join(traceback.format_tb(error.__traceback__))}{type(error).__name__}")
        error = error.__cause__
    return "\n".join(parts)


def log_gradios_faults() -> None:
    """Have Gradio's faults go to the log. It prints them past the log, with the value that it refused."""
    import gradio.queueing

    def print_exc() -> None:
        logging.getLogger("webui.page").error("An action of the page failed", exc_info=True)

    vars(gradio.queueing)["traceback"] = SimpleNamespace(**vars(traceback) | {"print_exc": print_exc})


def set_up_log(settings: Settings) -> None:
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(_Format(as_json=settings.log_json))
    level = logging.getLevelNamesMapping()[settings.log_level.upper()]
    # Libraries stay at warnings: below that, they log URLs and bodies.
    logging.basicConfig(level=max(level, logging.WARNING), handlers=[handler], force=True)
    logging.captureWarnings(True)
    if settings.log_json:
        os.environ["HF_HUB_DISABLE_PROGRESS_BARS"] = "1"
    # These quote the bytes of a form that they cannot read.
    logging.getLogger("python_multipart").setLevel(logging.CRITICAL)
    for name in _OWN_LOGGERS:
        logging.getLogger(name).handlers.clear()
        logging.getLogger(name).setLevel(level)
