"""What a server offers, whichever route is asked: the models, each user's workspace, and a bound on the work."""

import asyncio
import threading
from collections.abc import AsyncGenerator, Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, aclosing, contextmanager
from dataclasses import replace
from typing import Any, TypeVar

from inference.core.errors import InputError, TooLarge
from inference.core.settings import Settings
from inference.engines.protocol import Output
from inference.jobs.embedding import Embedder
from inference.jobs.erasing import clear_cache
from inference.jobs.repository import Desk, any_desk
from inference.matching.comparing.scores import Match
from inference.matching.models.neural import NeuralModel
from inference.matching.parsing.parse import parse
from inference.service.runner import OpenWork, require_translator
from inference.service.texts import Texts, Translated, translate_texts
from inference.service.workspace import Workspace
from inference.serving.admission import Admission
from inference.serving.batching.inbox import Inbox
from inference.store.home import Home
from inference.translation.models.failover import Failover

Value = TypeVar("Value")

# A text counts once towards `max_queue`, and once more for each so many characters.
_CHARACTERS_A_TEXT = 500
# So few take the built-in matcher less time than a change of thread.
_AT_ONCE = 4


class Service:
    """Its coroutines belong to one event loop."""

    def __init__(self, desk: Desk, translator: Failover | None) -> None:
        """`desk` is that of the owner, the user with no name."""
        self.settings, self.translator = desk.settings, translator
        # For kinds of job that a higher layer adds.
        self.other_work: dict[str, OpenWork] = {}
        self.owner = Workspace(desk, translator, self.other_work)
        self.embedder = Embedder(self.settings)
        self._workspaces = {"": self.owner}
        self._desks, self._lock = ExitStack(), threading.Lock()
        self._admission = Admission(self.settings.max_queue)
        # The first kind only compute. The others wait for a model, and their number is how many can share a batch.
        self._busy = ThreadPoolExecutor(8, "duiyi-request")
        self._pairs, self._embeddings = (ThreadPoolExecutor(128, "duiyi-waiting") for _ in range(2))

    @property
    def loaded(self) -> Failover | None:
        """The translator, once its models are there."""
        return self.translator if self.translator and self.translator.loaded.is_set() else None

    @property
    def is_loading(self) -> bool:
        return self.loaded is not self.translator

    def start(self, users: Iterable[str]) -> None:
        """Take up the jobs that were under way when the server last ended."""
        self.owner.worker.start()
        for user in users:
            if (self._settings_of(user).user_folder / "jobs").is_dir():
                self.workspace(user)

    def _settings_of(self, user: str) -> Settings:
        return replace(self.settings, user=user)

    def workspace(self, user: str) -> Workspace:
        if user not in self._workspaces:
            with self._lock:
                if user not in self._workspaces:
                    desk = self._desks.enter_context(any_desk(self._settings_of(user)))
                    opened = Workspace(desk, self.translator, self.other_work)
                    opened.worker.start()
                    self._workspaces[user] = opened
        return self._workspaces[user]

    def another_connection(self) -> Home:
        """To the owner's database, for as long as the service runs."""
        return self._desks.enter_context(Home(self.owner.desk.home.folder))

    def clear_cache(self) -> None:
        clear_cache(self.settings)

    @property
    def workspaces(self) -> list[Workspace]:
        return list(self._workspaces.values())

    def stop_jobs(self) -> None:
        for workspace in self.workspaces:
            workspace.worker.stop()
        for workspace in self.workspaces:
            workspace.worker.close()

    def close(self) -> None:
        self.stop_jobs()
        self.embedder.close()
        for threads in (self._busy, self._pairs, self._embeddings):
            threads.shutdown(wait=False, cancel_futures=True)
        self._desks.close()

    def admitted(self, texts: Sequence[str], others: int = 0) -> AbstractContextManager[None]:
        """`others` is the number of characters that come with the texts."""
        settings, characters = self.settings, sum(map(len, texts)) + others
        if len(texts) > settings.max_texts:
            raise TooLarge(f"The limit is {settings.max_texts:,} texts in a request. Split it, or send a file.")
        if characters > settings.max_characters:
            raise TooLarge(f"The limit is {settings.max_characters:,} characters in a request. Send a file instead.")
        return self._admission.holding(len(texts) + characters // _CHARACTERS_A_TEXT)

    async def compute(self, work: Callable[..., Value], *arguments: Any) -> Value:
        return await asyncio.wrap_future(self._busy.submit(work, *arguments))

    async def translate(self, workspace: Workspace, asked: Texts) -> AsyncGenerator[list[Translated]]:
        """Results as they finish. By the first list, which may be empty, the request is known to be sound."""
        translator, loop, arrived = require_translator(self.translator), asyncio.get_running_loop(), asyncio.Event()
        inbox = Inbox(lambda: arrived.is_set() or loop.is_closed() or loop.call_soon_threadsafe(arrived.set))
        steps = translate_texts(translator, workspace, asked, inbox)

        def advance() -> tuple[list[Translated], bool]:
            ready: list[Translated] = []
            inbox.is_starved = False
            for batch in steps:
                ready += batch
                if inbox.is_starved:
                    return ready, False
            return ready, True

        with self.admitted(asked.texts, len(asked.background)), _ending(steps.close) as turns:
            while True:
                arrived.clear()
                turns[:] = [self._busy.submit(advance)]
                ready, is_done = await asyncio.wrap_future(turns[0])
                workspace.characters_translated += sum(len(asked.texts[own.number]) for own in ready)
                yield ready
                if is_done:
                    return
                await arrived.wait()

    async def translate_all(self, workspace: Workspace, asked: Texts) -> list[Translated]:
        async with aclosing(self.translate(workspace, asked)) as batches:
            # A later result takes the place of an earlier one.
            results = {own.number: own async for batch in batches for own in batch}
        return [results[number] for number in sorted(results)]

    async def match(self, workspace: Workspace, pairs: Sequence[tuple[str, str]], level: str | None) -> list[Match]:
        level = level or self.settings.level
        with self.admitted([a + b for a, b in pairs]):
            matcher = workspace.recent_matcher(level) or await self.compute(workspace.matcher, level)

            def work() -> list[Match]:
                return matcher.match_all([(matcher.aliases.parse(a), matcher.aliases.parse(b)) for a, b in pairs])

            if not matcher.model and len(pairs) <= _AT_ONCE:
                return work()
            threads = self._pairs if isinstance(matcher.model, NeuralModel) else self._busy
            return await asyncio.wrap_future(threads.submit(work))

    async def parse(self, addresses: Sequence[str]) -> list[dict[str, Any]]:
        def work() -> list[dict[str, Any]]:
            return [{**own.parts(), "problem": own.fault or None} for own in map(parse, addresses)]

        with self.admitted(addresses):
            return work() if len(addresses) <= _AT_ONCE else await self.compute(work)

    async def embed(self, texts: Sequence[str], dimensions: int | None = None) -> list[Output]:
        def work() -> list[Output]:
            self.embedder.load()
            if dimensions not in (None, own := self.embedder.dimensions):
                raise InputError(f"{self.embedder.name} gives vectors of {own} dimensions, and no other number.")
            return self.embedder.embed(texts)

        with self.admitted(texts):
            return await asyncio.wrap_future(self._embeddings.submit(work))


@contextmanager
def _ending(close: Callable[[], None]) -> Iterator[list[Future[Any]]]:
    """A generator cannot be closed while a thread is inside it, so that waits for the turn in the list."""
    turns: list[Future[Any]] = []
    try:
        yield turns
    finally:
        for turn in turns:
            turn.add_done_callback(lambda _: close())
