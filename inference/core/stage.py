"""What loading a model is busy with, for the log and for the page."""

import logging

from inference.core.message import Message

logger = logging.getLogger(__name__)


class _Stage:
    latest: str = Message("Starting the engine", "正在启动引擎")

    def announce(self, english: str, chinese: str) -> None:
        self.latest = Message(english, chinese)
        logger.info("%s", english)


STAGE = _Stage()
