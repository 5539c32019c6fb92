"""uvicorn's fast HTTP parser, which on its own would gather a request's headers without end."""

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

# The parser takes a URL of up to 64 KB, and one client sends its text there.
_MAX_HEAD = 128 * 1024


class BoundedHeaders(HttpToolsProtocol):
    _head_size, _is_in_body = 0, False

    def data_received(self, data: bytes) -> None:
        was_in_head = not self._is_in_body
        self._head_size += len(data) * was_in_head
        super().data_received(data)
        if self._head_size > _MAX_HEAD and not self.transport.is_closing():
            self.send_400_response("The URL and headers are over the limit of 128 KB.")

    def on_headers_complete(self) -> None:
        self._head_size, self._is_in_body = 0, True
        super().on_headers_complete()

    def on_message_complete(self) -> None:
        self._is_in_body = False
        super().on_message_complete()
