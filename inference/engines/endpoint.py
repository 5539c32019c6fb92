"""Speaking to an OpenAI-compatible server: one completion, with its time limit, its retries and its back-off."""

import asyncio
import ipaddress
import json
import logging
import random
import re
import time
from typing import Any

import httpx

from inference.core.errors import InputError, ModelError
from inference.core.settings import Settings
from inference.engines.protocol import Decoding, Output, Refused, RequestError

logger = logging.getLogger(__name__)

_MAX_REPLY_BYTES = 4 * 2**20
_FIRST_PAUSE, _MAX_PAUSE = 0.25, 30
_PROBE_SECONDS = 30
_PROBE = ("Say: good morning.", Decoding(2, repetition_penalty=1.05))
_THOUGHT = re.compile(r"\A\s*<think>.*?</think>\s*", re.DOTALL)


class _Trouble(Exception):
    """It may pass."""

    def __init__(self, cause: str, *, is_busy: bool = False, pause: float = 0) -> None:
        super().__init__(cause)
        self.is_busy, self.pause = is_busy, pause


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


class Endpoint:
    """Its coroutines belong to one event loop."""

    def __init__(self, settings: Settings) -> None:
        self.url, self.model, self._timeout = base_url(settings.endpoint), settings.model, settings.endpoint_timeout
        if not re.fullmatch("[!-~]*", settings.endpoint_key):
            raise InputError("--endpoint-key may hold only letters, digits and ASCII punctuation.")
        self._headers = {"Authorization": f"Bearer {settings.endpoint_key}"} if settings.endpoint_key else {}
        # With a fallback, waiting for this server to come back would only delay the caller.
        self._is_patient = not (settings.fallback_model or settings.fallback_endpoint)
        self._tls = httpx.create_ssl_context()
        # One for each request at once: httpx searches a shared pool in quadratic time.
        self._clients: list[httpx.AsyncClient] = []
        self._quiet_until = 0.0
        self._probe: asyncio.Task[str] | None = None
        # Fields beyond OpenAI's own. Each kind of server knows some of them.
        self._extras = ["repetition_penalty", "repeat_penalty", "chat_template_kwargs", "add_generation_prompt"]
        self.add_generation_prompt = True

    async def find_model(self) -> None:
        if self.model:
            return
        try:
            names = [str(entry["id"]) for entry in (await self._send("models", None, self._timeout))["data"]]
        except (_Trouble, RequestError, KeyError, TypeError) as error:
            raise ModelError(
                f"The endpoint {self.url} does not list its models ({error}). Name one with --model."
            ) from error
        if len(names) != 1:
            raise InputError(f"Name the endpoint's model with --model. It lists: {', '.join(names[:20]) or 'none'}.")
        self.model = names[0]

    async def agree(self) -> None:
        """A strict server refuses a request for a field that it does not know."""
        try:
            if await self._accepts(self._extras):
                return
            await self._ask(*_PROBE, [], self._timeout)
            self._extras = [name for name in self._extras if await self._accepts([name])]
        except (_Trouble, Refused) as error:
            raise ModelError(f"The endpoint {self.url} cannot run {self.model}: {error}") from error
        if not {"repetition_penalty", "repeat_penalty"} & set(self._extras):
            logger.info("The endpoint takes no repetition penalty")

    async def _accepts(self, extras: list[str]) -> bool:
        try:
            await self._ask(*_PROBE, extras, self._timeout)
        except Refused:
            return False
        return True

    async def complete(self, text: str, decoding: Decoding) -> Output:
        deadline, pause, failures = time.monotonic() + self._timeout, _FIRST_PAUSE, 0
        is_last_try = False
        while True:
            await asyncio.sleep(self._quiet_until - time.monotonic())
            try:
                return await self._ask(text, decoding, self._extras, self._timeout)
            except _Trouble as error:
                trouble = error
            if trouble.is_busy and time.monotonic() + trouble.pause < deadline:
                # Every request waits, or the others would keep the server as busy.
                self._quiet_until = max(self._quiet_until, time.monotonic() + (trouble.pause or pause))
            elif trouble.is_busy:
                raise self._failure("it stays too busy")
            elif (failures := failures + 1) > self._is_patient:
                # Whether the fault lies with this text or with the server.
                if cause := await self._probed():
                    if not self._is_patient or time.monotonic() > deadline:
                        raise self._failure(cause)
                elif is_last_try:
                    raise RequestError(
                        f"The endpoint failed on this text: {trouble}.", f"模型服务处理这段文字时出错：{trouble}。"
                    )
                is_last_try = not cause
            await asyncio.sleep(pause * random.uniform(0.5, 1))
            pause = min(2 * pause, _MAX_PAUSE, self._timeout)

    def _failure(self, cause: str) -> ModelError:
        return ModelError(f"The endpoint {self.url} fails: {cause}.", f"模型服务 {self.url} 出错：{cause}。")

    async def _probed(self) -> str:
        """Why a trivial request fails too. Requests that fail together share one."""

        async def probe() -> str:
            try:
                await self._ask(*_PROBE, self._extras, min(self._timeout, _PROBE_SECONDS))
            except (_Trouble, ModelError) as error:
                return str(error)
            return ""

        if not self._probe or self._probe.done():
            self._probe = asyncio.create_task(probe())
        return await asyncio.shield(self._probe)

    async def _ask(self, text: str, decoding: Decoding, extras: list[str], seconds: float) -> Output:
        known = {
            "repetition_penalty": decoding.repetition_penalty,  # vLLM and SGLang
            "repeat_penalty": decoding.repetition_penalty,  # llama.cpp
            "chat_template_kwargs": {"enable_thinking": False},
            "add_generation_prompt": self.add_generation_prompt,
        }
        body = {
            "model": self.model,
            "messages": [{"role": "user", "content": text}],
            "max_tokens": decoding.max_tokens,
            "temperature": decoding.temperature,
            "stream": False,
            **{name: known[name] for name in extras},
        }
        reply = await self._send("chat/completions", body, seconds)
        try:
            choice = reply["choices"][0]
            written = _THOUGHT.sub("", choice["message"]["content"] or "").encode("utf-8", "replace").decode()
            count = min(int((reply.get("usage") or {}).get("completion_tokens") or 0), decoding.max_tokens)
            return Output(written, range(count), cut_off=choice.get("finish_reason") == "length")
        except (KeyError, IndexError, TypeError, ValueError, AttributeError, OverflowError) as error:
            raise _Trouble("its reply is not a chat completion") from error

    async def _send(self, path: str, body: object, seconds: float) -> Any:
        # Redirects are not followed: the text and the key go only where the user sent them.
        client = (
            self._clients.pop()
            if self._clients
            else httpx.AsyncClient(
                headers=self._headers, timeout=None, verify=self._tls, trust_env=not _is_local(self.url.host)
            )
        )
        content, data = json.dumps(body) if body else None, bytearray()
        try:
            async with (
                asyncio.timeout(seconds),
                client.stream(
                    "POST" if body else "GET",
                    f"{self.url}/{path}",
                    content=content,
                    headers={"Content-Type": "application/json"},
                ) as response,
            ):
                async for piece in response.aiter_bytes():
                    data += piece
                    if len(data) > _MAX_REPLY_BYTES:
                        raise _Trouble("its reply is too large")
        except TimeoutError as error:
            raise _Trouble(f"no answer within {seconds:g} s") from error
        except httpx.HTTPError as error:
            raise _Trouble(str(error).rstrip(".") or type(error).__name__) from error
        finally:
            self._clients.append(client)
        return self._read(response, bytes(data))

    def _read(self, response: httpx.Response, data: bytes) -> Any:
        status, wait = response.status_code, response.headers.get("Retry-After", "")
        if status == 429 or (status == 503 and wait):
            raise _Trouble(
                f"status {status}",
                is_busy=True,
                pause=float(wait) if re.fullmatch(r"[0-9]{1,9}(\.[0-9]+)?", wait) else 0,
            )
        if status in (400, 413, 422):
            said = " ".join(data[:300].decode(errors="replace").split())
            raise Refused(f"The endpoint refused this text: {said}", f"模型服务拒绝了这段文字：{said}")
        if status in (401, 403):
            raise self._failure(f"it does not accept the key (status {status}). Set --endpoint-key")
        if 300 <= status < 500 and status != 408:
            raise self._failure(f"status {status}. Check its URL, and the model's name")
        try:
            if status < 300:
                return json.loads(data)
        except (ValueError, RecursionError) as error:
            raise _Trouble("its reply is not JSON") from error
        raise _Trouble(f"status {status}")

    async def close(self) -> None:
        others = asyncio.all_tasks() - {asyncio.current_task()}
        for task in others:
            task.cancel()
        await asyncio.gather(*others, return_exceptions=True)
        for client in self._clients:
            await client.aclose()
