"""Loading the models behind a server that answers already."""

import logging
import threading
import time

from inference.jobs.translate.models import load_members
from inference.service.service import Service

logger = logging.getLogger(__name__)

# The first match reads the gazetteer, and loads any match model.
_WARM_UP = ("杭州市西湖区青禾路18号青禾苑3栋", "西湖区清河苑三幢")


class Loading(threading.Thread):
    def __init__(self, service: Service) -> None:
        super().__init__(name="duiyi-loading", daemon=True)
        self._service, self._since = service, time.monotonic()
        self.failure: Exception | None = None

    def run(self) -> None:
        settings, failover = self._service.settings, self._service.translator
        try:
            self._service.owner.matchers.current(settings.level).match(*_WARM_UP)
            if failover and not failover.loaded.is_set():
                failover.take(*load_members(settings, is_server=True))
                for role, member in failover.members.items():
                    role = "Model" if role == "primary" else role.title()
                    logger.info("%s: %s on %s", role, member.model_name, member.engine_label)
            if settings.preload_embeddings:
                self._service.embedder.load()
        except Exception as error:
            self.failure = error

    @property
    def seconds(self) -> int:
        return round(time.monotonic() - self._since)
