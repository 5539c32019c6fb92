"""A scripted OpenAI-compatible server on loopback."""

import contextlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support.servers import german


class Scripted(ThreadingHTTPServer):
    """`fault(text, body)` may give a status, a body and headers in place of the translation."""

    request_queue_size = 256

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url, self.names = f"http://127.0.0.1:{self.server_port}", ["tencent/Hy-MT2-7B"]
        self.fault, self.bodies, self.keys, self.at_once, self.most = lambda *_: None, [], set(), [], 0

    def handle_error(self, *_):
        """A client that has timed out has hung up."""


class Handler(BaseHTTPRequestHandler):
    protocol_version, wbufsize = "HTTP/1.1", -1

    def do_GET(self):
        self.reply(
            *(200, {"data": [{"id": name} for name in self.server.names]}) if self.path == "/v1/models" else (404, {})
        )

    def do_POST(self):
        server, body = self.server, json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        text = body["messages"][0]["content"].rpartition("\n")[2]
        server.bodies.append(body), server.keys.add(self.headers["Authorization"]), server.at_once.append(self)
        server.most = max(server.most, len(server.at_once))
        answer = server.fault(text, body) or (200, completion(german(text)))
        server.at_once.remove(self)
        if answer == "hang up":
            self.close_connection = True
        else:
            self.reply(*answer)

    def reply(self, status, body, headers=()):
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for header in (("Content-Length", len(data)), *headers):
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass


def completion(text, reason="stop", read=0, **fields):
    usage = {"completion_tokens": 3, "prompt_tokens": read}
    return {"choices": [{"message": {"content": text}, "finish_reason": reason}], "usage": usage, **fields}


@contextlib.contextmanager
def scripted_endpoint():
    with Scripted() as scripted:
        threading.Thread(target=scripted.serve_forever, args=[0.02]).start()
        try:
            yield scripted
        finally:
            scripted.shutdown()


def asked(server, words=""):
    """The bodies of the requests whose prompt has these words."""
    return [body for body in server.bodies if words in body["messages"][0]["content"]]
