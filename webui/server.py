"""`duiyi serve`: load the model, then serve the page."""

import socket
import sys
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

import uvicorn

from inference.core.errors import DuiyiError
from inference.core.settings import Settings
from inference.core.storage import write_whole
from inference.jobs.addresses.matchers import alias_table, matcher_for
from inference.jobs.desk import any_desk
from inference.jobs.models import translator_for
from inference.jobs.terminology import glossary_file, require_target_languages
from inference.jobs.worker import Worker


class _Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, url: str, ready_file: str, close_pages: Callable[[], None]) -> None:
        super().__init__(config)
        self._url, self._ready_file, self._close_pages = url, ready_file, close_pages

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        if self.started:
            print(f"Duiyi is ready at {self._url}", flush=True)
            if self._ready_file:
                write_whole(Path(self._ready_file), f"{self._url}\n".encode())

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._close_pages()
        await super().shutdown(sockets)


def serve(settings: Settings) -> int:
    # The port is claimed first, so that a busy one is found before minutes of downloading.
    with _claim(settings.host, settings.port) as listener, any_desk(settings) as desk:
        # A wrong glossary, alias file or match model is found now, not by the first user.
        require_target_languages(glossary_file(settings))
        matcher_for(settings, alias_table(settings, desk.home))
        translator = translator_for(settings, may_fall_back=True) if settings.translation else None
        if translator:
            print(f"Model: {translator.profile.name} on {translator.engine_label}", file=sys.stderr)
        address, port = listener.getsockname()[:2]
        if not (address.startswith("127.") or address == "::1"):
            print(
                "There is no login: anyone who can reach this address can use the page and read every job.",
                file=sys.stderr,
            )
        host = {"0.0.0.0": "127.0.0.1", "::": "[::1]"}.get(address, f"[{address}]" if ":" in address else address)

        from webui.app import create_app

        with closing(Worker(desk, translator)) as worker:
            app = create_app(translator, desk, worker)
            config = uvicorn.Config(app, log_level="warning", timeout_graceful_shutdown=3)
            worker.start()
            _Server(config, f"http://{host}:{port}", settings.ready_file, app.state.close_pages).run([listener])
    return 0


def _claim(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise DuiyiError(f"Cannot listen on {host}:{port} ({error.strerror}). Try another --port or --host.") from error
