"""One HTTP exchange with the server, and what its status means."""

import ipaddress
import json
import re
from typing import Any

import httpx

from inference.core.errors import InputError, ModelError
from inference.engines.protocol import Refused

_MAX_REPLY_BYTES = 4 * 2**20
# llama.cpp gives some of these with status 500.
_OVERFLOW = re.compile(r"context[ _](?:size|length|window)|too long|too many tokens", re.IGNORECASE)


class Trouble(Exception):
    """A fault of the connection or the server, which may pass."""

    def __init__(self, cause: str, *, is_busy: bool = False, may_be_load: bool = False, pause: float = 0) -> None:
        """The server says that it `is_busy`, or fails in a way that too many requests would explain."""
        super().__init__(cause)
        self.is_busy, self.may_be_load, self.pause = is_busy, may_be_load, pause


def base_url(given: str) -> httpx.URL:
    try:
        url = httpx.URL(given)
    except httpx.InvalidURL:
        url = httpx.URL()
    if url.userinfo:
        raise InputError("Give the endpoint's key with --endpoint-key, and not in its URL.")
    is_host = re.fullmatch(r"[\w.:-]+", url.host)
    if url.scheme not in ("http", "https") or not is_host or not 0 < (url.port or 1) < 2**16 or url.query:
        raise InputError(f"An endpoint is a URL such as http://127.0.0.1:8000/v1, not '{given.partition('?')[0]}'.")
    return url.copy_with(path=url.path.rstrip("/").removesuffix("/chat/completions") or "/v1", fragment=None)


def _is_local(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


class Wire:
    def __init__(self, url: str, key: str) -> None:
        self.url = base_url(url)
        if not re.fullmatch("[!-~]*", key):
            raise InputError("--endpoint-key may hold only letters, digits and ASCII punctuation.")
        self._headers = {"Content-Type": "application/json"} | ({"Authorization": f"Bearer {key}"} if key else {})
        self._tls = httpx.create_ssl_context()
        # One for each request at once: httpx searches a shared pool in quadratic time.
        self._clients: list[httpx.AsyncClient] = []

    def failure(self, cause: str) -> ModelError:
        return ModelError(f"The endpoint {self.url} fails: {cause}.", f"模型服务 {self.url} 出错：{cause}。")

    def _new_client(self) -> httpx.AsyncClient:
        # Redirects are not followed: the text and the key go only where the user sent them.
        may_use_proxy = not _is_local(self.url.host)
        return httpx.AsyncClient(headers=self._headers, timeout=None, verify=self._tls, trust_env=may_use_proxy)

    async def send(self, path: str, body: object) -> Any:
        client = self._clients.pop() if self._clients else self._new_client()
        content, data = json.dumps(body) if body else None, bytearray()
        try:
            async with client.stream("POST" if body else "GET", f"{self.url}/{path}", content=content) as response:
                async for piece in response.aiter_bytes():
                    data += piece
                    if len(data) > _MAX_REPLY_BYTES:
                        raise Trouble("its reply is too large")
        except httpx.HTTPError as error:
            raise Trouble(str(error).rstrip(".") or type(error).__name__) from error
        finally:
            self._clients.append(client)
        if response.status_code >= 300:
            raise self._error_of(response, " ".join(data[:300].decode(errors="replace").split()))
        try:
            return json.loads(data)
        except (ValueError, RecursionError) as error:
            raise Trouble("its reply is not JSON") from error

    def _error_of(self, response: httpx.Response, said: str) -> Exception:
        status, wait = response.status_code, response.headers.get("Retry-After", "")
        if status == 429 or (status == 503 and wait):
            pause = float(wait) if re.fullmatch(r"[0-9]{1,9}(\.[0-9]+)?", wait) else 0
            return Trouble(f"status {status}", is_busy=True, pause=pause)
        if status in (400, 413, 422) or (status == 500 and _OVERFLOW.search(said)):
            return Refused(f"The endpoint refused this text: {said}", f"模型服务拒绝了这段文字：{said}")
        if status in (401, 403):
            return self.failure(f"it does not accept the key (status {status}). Set --endpoint-key")
        if status < 500 and status != 408:
            return self.failure(f"status {status}. Check its URL, and the model's name")
        return Trouble(f"status {status}", may_be_load=status in (408, 503, 504))

    async def close(self) -> None:
        for client in self._clients:
            await client.aclose()
