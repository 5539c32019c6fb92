"""`duiyi serve`: serve the page and the API, load the models, and finish what is under way before ending."""

import asyncio
import ipaddress
import logging
import os
import signal
import socket
import sys
import time
from argparse import Namespace
from contextlib import ExitStack, closing, suppress
from pathlib import Path

import prometheus_client
import uvicorn
from starlette.types import ASGIApp

from inference.core.errors import DuiyiError, InputError
from inference.core.history import History
from inference.core.memory import freeze_heap
from inference.core.privacy import Access
from inference.core.settings import Settings
from inference.core.storage import write_whole
from inference.service.loading import Loading
from inference.service.service import Service
from inference.translation.models.failover import Failover
from webui.access.accounts import Accounts
from webui.access.forwarding import Forwarder
from webui.access.gate import Gate
from webui.access.login import Logins
from webui.access.origins import Origins
from webui.access.protocol import BoundedHeaders
from webui.server.housekeeping import Housekeeper
from webui.server.logs import log_gradios_faults, set_up_log

logger = logging.getLogger(__name__)

# Longer than that of common load balancers, so that the server never closes a connection that one is about to use.
_KEEP_ALIVE_SECONDS = 75
# For an open page to learn why the server ends.
_LAST_WORD_SECONDS = 1.5


class Server(uvicorn.Server):
    def __init__(self, service: Service, accounts: Accounts, origins: Origins, url: str) -> None:
        from webui.api.app import create_api
        from webui.page.app import Page
        from webui.page.panels.status import MEASURES

        log_gradios_faults()
        self._service, self._settings, self._url = service, service.settings, url
        # Set once the models are loaded, and the page has taken their languages.
        self.is_ready = False
        self.history, self.loading = History(MEASURES), Loading(service)
        self._page = Page(service, accounts, self.history, self.loading)
        logins = Logins(accounts, service.logins)
        api: ASGIApp = create_api(service, accounts)
        if self._settings.first_replica:
            api = Forwarder(api, self._settings.first_replica)
        self._gate = Gate(api, self._page.app, self._settings, accounts, origins, logins)
        super().__init__(
            uvicorn.Config(
                self._gate,
                http=BoundedHeaders,
                ws="none",
                log_config=None,
                access_log=False,
                server_header=False,
                backlog=self._settings.max_requests + 2048,
                timeout_keep_alive=_KEEP_ALIVE_SECONDS,
                timeout_graceful_shutdown=2,
            )
        )

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        if self.started and self._service.is_loading:
            self._say(f"The page is open at {self._url} while the model loads")

    async def main_loop(self) -> None:
        self.loading.start()
        while self.loading.is_alive() and not self.should_exit:
            await asyncio.sleep(0.02)
        if self.loading.failure:
            await asyncio.sleep(_LAST_WORD_SECONDS)
        elif not self.should_exit:
            self._page.settle()
            freeze_heap()
            self._gate.settle(is_loaded=True)
            self.is_ready = True
            self._say(f"Duiyi is ready at {self._url}")
            if self._settings.ready_file:
                write_whole(Path(self._settings.ready_file), f"{self._url}\n".encode(), Access())
            await super().main_loop()

    def _say(self, news: str) -> None:
        if self._settings.log_json:
            logger.info("%s", news)
        else:
            print(news, flush=True)

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        """Stop the server.

        New work is refused while the old finishes. Stored jobs are not waited for: they go on at the next start.
        """
        self._gate.is_draining, deadline = True, time.monotonic() + self._settings.drain_seconds
        self._gate.settle(is_loaded=False)
        if count := self._gate.in_flight + self._page.pastes.unstored:
            logger.info("Finishing the requests under way (%d) before stopping", count)
        while (
            (self._gate.in_flight or self._page.pastes.unstored) and time.monotonic() < deadline and not self.force_exit
        ):
            await asyncio.sleep(0.05)
        await self._page.close()
        await asyncio.to_thread(self._service.stop_jobs)
        await super().shutdown(sockets)


def serve(_: Namespace, settings: Settings) -> int:
    set_up_log(settings)
    if settings.user:
        raise InputError("--user is for the command line. To give the server users, name a file with --users.")
    accounts = Accounts(settings)
    _allow_many_connections()
    prometheus_client.disable_created_metrics()
    # The port is claimed first, so that a busy one is found before minutes of downloading.
    with _claim(settings, accounts) as listener, ExitStack() as models:
        address, port = listener.getsockname()[:2]
        origins = Origins(settings, is_loopback=_is_loopback(address), has_accounts=accounts.are_required)
        translator = models.enter_context(closing(Failover(None, settings))) if settings.translation else None
        host = {"0.0.0.0": "127.0.0.1", "::": "[::1]"}.get(address, f"[{address}]" if ":" in address else address)
        with closing(Service(settings, translator)) as service:
            server = Server(service, accounts, origins, f"http://{host}:{port}")
            service.start(accounts.names)
            # uvicorn raises the signal again once it has stopped, which would end the process with caches unwritten.
            signal.signal(signal.SIGTERM, lambda *_: setattr(server, "should_exit", True))
            try:
                with closing(Housekeeper(service, server.history)):
                    server.run([listener])
            finally:
                if server.should_exit and server.loading.is_alive():
                    # A download or a native call cannot be interrupted. Jobs have stopped, and workers end with us.
                    os._exit(130 if isinstance(sys.exception(), KeyboardInterrupt) else 0)
    if server.loading.failure:
        raise server.loading.failure
    return 0


def _is_loopback(address: str) -> bool:
    return ipaddress.ip_address(address).is_loopback


def _claim(settings: Settings, accounts: Accounts) -> socket.socket:
    host, port = settings.host, settings.port
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        address = socket.getaddrinfo(host or None, port, family, socket.SOCK_STREAM, flags=socket.AI_PASSIVE)[0][4]
        if not (accounts.are_required or _is_loopback(str(address[0]))):
            if settings.auth:
                raise InputError(
                    f"Anyone who can reach {host} could use this server and read every job. "
                    "Set --api-key or --users, or accept that with --no-auth."
                )
            logger.warning("There is no login: anyone who can reach this address can use it and read every job.")
        return socket.create_server(address, family=family)
    except (OSError, UnicodeError) as error:
        cause = getattr(error, "strerror", "not a host's name")
        raise DuiyiError(f"Cannot listen on {host}:{port} ({cause}). Try another --port or --host.") from error


def _allow_many_connections() -> None:
    """Raise the limit of open files.

    Each is an open file, and the usual limit of 1,024 is one that a process may raise for itself.
    """
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, 65_536 if hard < 0 else min(hard, 65_536)), hard))
