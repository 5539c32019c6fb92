"""A model hub on loopback, speaking enough of Hugging Face's and ModelScope's protocols for their own clients."""

import contextlib
import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlparse

COMMIT = "c0ffee" + "0" * 34


@contextlib.contextmanager
def serve_hub(repositories):
    """`repositories` maps ids to {file name: bytes}; any other is refused. Yields the URL and the files fetched."""
    fetched = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            url = urlparse(self.path)
            name = next((name for name in repositories if f"/{name}/" in url.path + "/"), None)
            if name is None:
                return self._send(b"{}", 403)
            files = repositories[name]
            wanted = parse_qs(url.query).get("FilePath", [url.path.rpartition("/")[2]])[0]
            if wanted in files:
                if self.command == "GET":
                    fetched.append(wanted)
                return self._send(files[wanted])
            digests = {file: hashlib.sha256(data).hexdigest() for file, data in files.items()}
            if url.path.endswith("/repo/files"):
                listing = [{"Path": f, "Type": "blob", "Size": len(files[f]), "Sha256": digests[f]} for f in files]
                answer = {"Code": 200, "Data": {"Files": listing}}
            elif "/tree/" in url.path:
                answer = [{"path": f, "type": "file", "size": len(files[f]), "oid": digests[f]} for f in files]
            else:
                answer = {"id": name, "sha": COMMIT, "siblings": [{"rfilename": file} for file in files]}
            return self._send(json.dumps(answer).encode())

        do_HEAD = do_GET

        def _send(self, body, status=200):
            self.send_response(status)
            self.send_header("Content-Length", str(len(body)))
            self.send_header("ETag", hashlib.sha256(body).hexdigest())
            self.send_header("X-Repo-Commit", COMMIT)
            self.end_headers()
            if self.command == "GET":
                self.wfile.write(body)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", fetched
        finally:
            server.shutdown()
