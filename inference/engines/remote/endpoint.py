"""Asking an OpenAI-compatible server: one completion, with its time limit, its retries and its back-off."""

import asyncio
import logging
import random
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from inference.core.catalogue import FAMILIES, served_family
from inference.core.errors import InputError, ModelError
from inference.core.settings import Settings
from inference.engines.protocol import Decoding, Output, Refused, RequestError
from inference.engines.remote.chat import OPTIONAL_FIELDS, PENALTIES, Reply, optional_values, read_reply, request_body
from inference.engines.remote.cuts import Cuts
from inference.engines.remote.window import Window
from inference.engines.remote.wire import Trouble, Wire

logger = logging.getLogger(__name__)

FIRST_PAUSE, _MAX_PAUSE = 0.25, 30
_PROBE_SECONDS = 30
_WATCH_SECONDS, _SILENT_SECONDS = 2, 5
_PROBE = "Say: good morning."


class Endpoint:
    """The client of one OpenAI-compatible server. Its coroutines belong to one event loop."""

    def __init__(self, settings: Settings) -> None:
        self._wire, self._timeout = Wire(settings.endpoint, settings.endpoint_key), settings.endpoint_timeout
        self.url, self._named_family = self._wire.url, FAMILIES.get(settings.family)
        if self._named_family and self._named_family.sentence_at_a_time:
            raise InputError(f"An endpoint serves chat models, and --family {settings.family} is not one.")
        # The name that is asked for, and the one in the latest reply.
        self.model = self.answering = settings.model
        self.family = served_family(self.model, self._named_family)
        self.window = Window(settings.endpoint_concurrency, self._timeout)
        # With a fallback, waiting for this server to come back would only delay the caller.
        self._is_patient = not (settings.fallback_model or settings.fallback_endpoint)
        self._quiet_until = 0.0
        self._probe: asyncio.Task[str] | None = None
        self._fields: Sequence[str] = OPTIONAL_FIELDS
        self._tokens_of_probe = 0
        # By model, since each has a context of its own.
        self._cuts: dict[str, Cuts] = {}
        # Why the server has failed a trivial request, until it answers again.
        self.outage = ""
        self._watcher: asyncio.Task[None] | None = None

    async def connect(self) -> None:
        self.model = self.model or await self._only_model()
        self.family = served_family(self.model, self._named_family)
        try:
            reply = await self._agree_on_fields()
        except (Trouble, Refused) as error:
            raise ModelError(f"The endpoint {self.url} cannot run {self.model}: {error}") from error
        self._tokens_of_probe = reply.tokens_read
        # What answers counts more than what was asked for, if its name says what it is.
        if (family := served_family(self.answering, self._named_family)).name != "chat":
            self.family = family
        if reply.is_ollama:
            self._fields = [name for name in self._fields if name not in PENALTIES]
        if self.family.repetition_penalty != 1 and not set(PENALTIES) & set(self._fields):
            logger.info(
                "The endpoint takes no repetition penalty from a request. Set %s on its side: for Ollama, "
                "PARAMETER repeat_penalty in the Modelfile.",
                self.family.repetition_penalty,
            )

    async def _only_model(self) -> str:
        try:
            names = [str(entry["id"]) for entry in (await self._send("models", None, self._timeout))["data"]]
        except (Trouble, RequestError, KeyError, TypeError) as error:
            raise ModelError(
                f"The endpoint {self.url} does not list its models ({error}). Name one with --model."
            ) from error
        if len(names) != 1:
            raise InputError(f"Name the endpoint's model with --model. It lists: {', '.join(names[:20]) or 'none'}.")
        return names[0]

    async def _agree_on_fields(self) -> Reply:
        """A strict server refuses a field that it does not know. One that takes it may still ignore it."""
        with suppress(Refused):
            return await self._ask_trivially(self._fields, self._timeout)
        reply, accepted = await self._ask_trivially([], self._timeout), []
        for name in self._fields:
            with suppress(Refused):
                await self._ask_trivially([name], self._timeout)
                accepted.append(name)
        self._fields = accepted
        return reply

    async def complete(self, text: str, decoding: Decoding, *, has_background: bool) -> Output:
        """The answer to a prompt.

        It raises `Refused` if that does not fit the server's context, however the server shows it.
        """
        if has_background and len(text.encode("utf-8", "replace")) >= self._cuts_of(self.answering).shortest_cut:
            raise _too_long()
        reply = await self._with_retries(text, decoding)
        ran_out_of_room = reply.is_cut_off and 0 < reply.tokens_written < decoding.max_tokens
        is_cut = await self._cuts_of(reply.model).has_cut(text, reply, has_background=has_background)
        if is_cut or (has_background and ran_out_of_room):
            raise _too_long()
        tokens = range(min(reply.tokens_written, decoding.max_tokens))
        return Output(reply.text, tokens, reply.is_cut_off, model=reply.model)

    def _cuts_of(self, model: str) -> Cuts:
        async def ask(prompt: str) -> Reply:
            return await self._ask(prompt, Decoding(1, repetition_penalty=self.family.repetition_penalty))

        if model not in self._cuts:
            self._cuts[model] = Cuts(ask, self._tokens_of_probe)
        return self._cuts[model]

    async def _with_retries(self, text: str, decoding: Decoding) -> Reply:
        started, pause, failures = time.monotonic(), FIRST_PAUSE, 0
        is_last_try = False
        while True:
            try:
                return await self._ask_in_turn(text, decoding)
            except Trouble as error:
                trouble = error
            if trouble.is_busy:
                # A server that answers others is only full, so its time runs from its latest answer.
                if time.monotonic() + trouble.pause > max(started, self.window.last_reply) + self._timeout:
                    raise self._wire.failure("it stays too busy")
                # Every request waits, or the others would keep the server as busy.
                self._quiet_until = max(self._quiet_until, time.monotonic() + (trouble.pause or FIRST_PAUSE))
            elif (failures := failures + 1) > self._is_patient:
                # Whether the fault lies with this text or with the server.
                if cause := await self.probed():
                    if not self._is_patient or time.monotonic() > max(started, self.window.last_reply) + self._timeout:
                        raise self._wire.failure(cause)
                elif is_last_try:
                    raise RequestError(
                        f"The endpoint failed on this text: {trouble}.", f"模型服务处理这段文字时出错：{trouble}。"
                    )
                is_last_try = not cause
            await asyncio.sleep(pause * random.uniform(0.5, 1))
            pause = min(2 * pause, _MAX_PAUSE, self._timeout / 4)

    async def _ask_in_turn(self, text: str, decoding: Decoding) -> Reply:
        async with self.window.place() as company:
            await asyncio.sleep(self._quiet_until - time.monotonic())
            sent = time.monotonic()
            try:
                reply = await self._ask(text, decoding)
            except ModelError as error:
                if not isinstance(error, RequestError):
                    self._watch(str(error))
                raise
            except Trouble as trouble:
                company = max(company, self.window.under_way)
                if trouble.is_busy or trouble.may_be_load:
                    self.window.was_too_full(company)
                # Ollama and llama.cpp give a bare 503 when their queue is full. Alone, it is a failure.
                trouble.is_busy |= trouble.may_be_load and company > 1 and not isinstance(trouble, _TimedOut)
                if not trouble.is_busy:
                    self._watch(str(trouble))
                raise
            self.window.timed(time.monotonic() - sent, company)
            return reply

    def _watch(self, cause: str) -> None:
        """After a failure, find out whether the server is away, and then keep asking until it is back."""

        async def watch(failed: float) -> None:
            await asyncio.sleep(_WATCH_SECONDS)
            while self.window.last_reply < failed:
                probe = asyncio.ensure_future(self.probed())
                # One that takes the request and stays silent is away too.
                await asyncio.wait([probe], timeout=_SILENT_SECONDS)
                if self.window.last_reply < failed:
                    self.outage = (probe.result() if probe.done() else "") or cause
                    await probe
                    await asyncio.sleep(_WATCH_SECONDS)

        if not self._watcher or self._watcher.done():
            self._watcher = asyncio.create_task(watch(time.monotonic()))

    async def probed(self) -> str:
        """Why a trivial request fails, if it does. Those who ask together share one."""

        async def probe() -> str:
            try:
                async with self.window.place():
                    await self._ask_trivially(self._fields, min(self._timeout, _PROBE_SECONDS))
            except (Trouble, ModelError) as error:
                return str(error)
            return ""

        if not self._probe or self._probe.done():
            self._probe = asyncio.create_task(probe())
        return await asyncio.shield(self._probe)

    async def _ask_trivially(self, fields: Sequence[str], seconds: float) -> Reply:
        decoding = Decoding(2, repetition_penalty=self.family.repetition_penalty)
        values = optional_values(self.family, decoding, even_unused=True)
        return await self._chat(_PROBE, decoding, {name: values[name] for name in fields}, seconds)

    async def _ask(self, text: str, decoding: Decoding) -> Reply:
        values = optional_values(self.family, decoding)
        accepted = {name: value for name, value in values.items() if name in self._fields}
        return await self._chat(text, decoding, accepted, self._timeout)

    async def _chat(self, text: str, decoding: Decoding, optional: dict[str, object], seconds: float) -> Reply:
        body = request_body(self.model, self.family, text, decoding) | optional
        reply = read_reply(await self._send("chat/completions", body, seconds))
        self.window.heard()
        self.outage = ""
        self.answering = reply.model or self.model
        return reply._replace(model=self.answering)

    async def _send(self, path: str, body: object, seconds: float) -> Any:
        try:
            async with self.window.time_limit(seconds):
                return await self._wire.send(path, body)
        except TimeoutError as error:
            raise _TimedOut(f"no answer within {seconds:g} s", may_be_load=True) from error

    async def close(self) -> None:
        others = asyncio.all_tasks() - {asyncio.current_task()}
        for task in others:
            task.cancel()
        await asyncio.gather(*others, return_exceptions=True)
        await self._wire.close()


class _TimedOut(Trouble):
    """Unlike a refusal at the door, it is held against the text, which may be what stalls the server."""


def _too_long() -> Refused:
    return Refused("The text does not fit the endpoint's context.", "这段文字超出了模型服务的上下文长度。")
