"""uvicorn's fast HTTP parser, which on its own would gather a request's headers, or wait for them, without end."""

import asyncio

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from webui.access.neighbours import Connection

# The parser takes a URL of up to 64 KB, and one client sends its text there.
_MAX_HEAD = 128 * 1024
_HEAD_SECONDS = 60.0


class BoundedHeaders(HttpToolsProtocol):
    _head_size, _is_in_body = 0, False
    _deadline: asyncio.TimerHandle | None = None

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        ends = (transport.get_extra_info(name) for name in ("peername", "sockname"))
        self.app_state = {**self.app_state, "connection": Connection(*ends)}
        self._await_head()

    def connection_lost(self, exc: Exception | None) -> None:
        self._stop_waiting()
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        self._head_size += 0 if self._is_in_body else len(data)
        super().data_received(data)
        if self._head_size > _MAX_HEAD and not self.transport.is_closing():
            self.send_400_response("The URL and headers are over the limit of 128 KB.")
        elif self._head_size:
            self._await_head()

    def on_headers_complete(self) -> None:
        self._head_size, self._is_in_body = 0, True
        self._stop_waiting()
        super().on_headers_complete()

    def on_message_complete(self) -> None:
        self._is_in_body = False
        super().on_message_complete()

    def _await_head(self) -> None:
        self._deadline = self._deadline or self.loop.call_later(_HEAD_SECONDS, self.transport.close)

    def _stop_waiting(self) -> None:
        if self._deadline:
            self._deadline.cancel()
        self._deadline = None
