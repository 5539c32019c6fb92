"""What a server offers, whichever route is asked: the models, each user's workspace, and a bound on the work."""

import asyncio
import threading
from collections.abc import AsyncGenerator, Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, aclosing, closing, contextmanager, suppress
from dataclasses import replace
from typing import Any, NamedTuple, TypeVar

from inference.core.errors import DuiyiError, InputError, TooLarge
from inference.core.settings import Settings
from inference.engines.decoder.approximate.tuning import Tuning
from inference.engines.protocol import REASONS
from inference.jobs.addresses.matchers import alias_table
from inference.jobs.embedding import Embedder
from inference.jobs.erasing import clear_cache, remove_old_uploads
from inference.jobs.runtime import SERVER, Runtime
from inference.jobs.translate.backgrounds import reference_text
from inference.jobs.translate.terminology import glossary_file, require_target_languages
from inference.matching.comparing.scores import Match
from inference.matching.labels.parts import parts_of
from inference.matching.models.neural import NeuralModel
from inference.pipelines.graph.permits import Permits
from inference.pipelines.job import catalogue_of, node_settings
from inference.service.logins import LoginStore
from inference.service.texts import Texts, Translated, translate_texts
from inference.service.workspace import Workspace, any_workspace
from inference.serving.admission import Admission
from inference.serving.batching.inbox import Inbox
from inference.translation.models.failover import Failover

Value = TypeVar("Value")

# A text counts once towards `max_queue`, and once more for each so many characters.
_CHARACTERS_A_TEXT = 500
# So few take the built-in matcher less time than a change of thread.
_AT_ONCE = 4
_UPLOAD_SECONDS = 24 * 3600


class Embedding(NamedTuple):
    vector: Sequence[float]
    tokens: int
    # The text was longer than the model reads.
    is_truncated: bool


class AttentionStatus(NamedTuple):
    method: str
    # Of the latest text: for each layer, how much of each stretch of its background was chosen, from 0 to 255.
    picture: Sequence[bytes]
    # Why the method may not act on a text, by the code that the metrics have.
    reasons: Mapping[str, str]


class Service:
    """All that one server offers. Its coroutines belong to one event loop."""

    def __init__(self, settings: Settings, translator: Failover | None) -> None:
        self.settings, self.translator, self.embedder = settings, translator, Embedder(settings)
        self._runtime = Runtime(SERVER, translator, self.embedder)
        self._lock = threading.Lock()
        with ExitStack() as opened:
            # The owner is the user with no name.
            self.owner = opened.enter_context(any_workspace(settings, self._runtime))
            self.logins = opened.enter_context(closing(LoginStore(self.owner.folder)))
            # A wrong file or plug-in folder is found now, not by the first user.
            self.catalogue = catalogue_of(self._runtime, settings)
            reference_text(settings)
            require_target_languages(glossary_file(settings))
            alias_table(settings, self.owner.home)
            self._opened = opened.pop_all()
        self._workspaces = {"": self.owner}
        self._admission = Admission(self.settings.max_queue)
        # The first kind only compute. The others wait for a model, and their number is how many can share a batch.
        self._busy = ThreadPoolExecutor(8, "duiyi-request")
        self._pairs, self._embeddings = (ThreadPoolExecutor(128, "duiyi-waiting") for _ in range(2))

    @property
    def loaded(self) -> Failover | None:
        """The translator, once its models are there."""
        return self._runtime.loaded

    @property
    def is_loading(self) -> bool:
        return self.loaded is not self.translator

    @property
    def outage(self) -> str:
        """Why no model answers, if none does."""
        return self.loaded.serving.outage if self.loaded else ""

    def required_translator(self) -> Failover:
        return self._runtime.required_translator()

    @property
    def permits(self) -> Permits:
        """What an uploaded pipeline may name."""
        return Permits(node_settings(self._runtime, self.settings))

    def attention(self) -> AttentionStatus:
        trace = self.loaded.first.batcher.trace if self.loaded else None
        return AttentionStatus(Tuning.of(self.settings).name, trace.picture if trace else (), REASONS)

    def start(self, users: Iterable[str]) -> None:
        """Take up the jobs that were under way when the server last ended."""
        self.owner.runner.start()
        for user in users:
            if (self._settings_of(user).user_folder / "jobs").is_dir():
                self.workspace(user)

    def _settings_of(self, user: str) -> Settings:
        return replace(self.settings, user=user)

    def workspace(self, user: str) -> Workspace:
        if user not in self._workspaces:
            with self._lock:
                if user not in self._workspaces:
                    opened = self._opened.enter_context(any_workspace(self._settings_of(user), self._runtime))
                    opened.runner.start()
                    self._workspaces[user] = opened
        return self._workspaces[user]

    def expire(self) -> None:
        """Delete the jobs and uploads that are past their time."""
        # Gradio removes its own, but not those of a server that was killed.
        remove_old_uploads(self.settings.data_folder, _UPLOAD_SECONDS)
        for workspace in self.workspaces:
            with suppress(DuiyiError):
                workspace.expire()

    def clear_cache(self) -> None:
        clear_cache(self.settings)

    @property
    def workspaces(self) -> list[Workspace]:
        return list(self._workspaces.values())

    def stop_jobs(self) -> None:
        for workspace in self.workspaces:
            workspace.runner.stop()
        for workspace in self.workspaces:
            workspace.runner.close()

    def close(self) -> None:
        self.stop_jobs()
        self.embedder.close()
        for threads in (self._busy, self._pairs, self._embeddings):
            threads.shutdown(wait=False, cancel_futures=True)
        self._opened.close()

    def admitted(self, texts: Sequence[str], others: int = 0) -> AbstractContextManager[None]:
        """Hold a place for some texts, or refuse them.

        `others` is the number of characters that come with the texts.
        """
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
        translator, loop, arrived = self.required_translator(), asyncio.get_running_loop(), asyncio.Event()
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
                workspace.characters_translated += sum(len(asked.texts[result.number]) for result in ready)
                yield ready
                if is_done:
                    return
                await arrived.wait()

    async def translate_all(self, workspace: Workspace, asked: Texts) -> list[Translated]:
        async with aclosing(self.translate(workspace, asked)) as batches:
            # A later result takes the place of an earlier one.
            results = {result.number: result async for batch in batches for result in batch}
        return [results[number] for number in sorted(results)]

    async def match(self, workspace: Workspace, pairs: Sequence[tuple[str, str]], level: str | None) -> list[Match]:
        level = level or self.settings.level
        with self.admitted([a + b for a, b in pairs]):
            matcher = workspace.matchers.recent(level) or await self.compute(workspace.matchers.current, level)

            def work() -> list[Match]:
                return matcher.match_all([(matcher.aliases.parse(a), matcher.aliases.parse(b)) for a, b in pairs])

            if not matcher.model and len(pairs) <= _AT_ONCE:
                return work()
            threads = self._pairs if isinstance(matcher.model, NeuralModel) else self._busy
            return await asyncio.wrap_future(threads.submit(work))

    async def parse(self, addresses: Sequence[str]) -> list[dict[str, Any]]:
        def work() -> list[dict[str, Any]]:
            return [{**parsed.parts, "problem": parsed.fault or None} for parsed in map(parts_of, addresses)]

        with self.admitted(addresses):
            return work() if len(addresses) <= _AT_ONCE else await self.compute(work)

    async def embed(self, texts: Sequence[str], dimensions: int | None = None) -> list[Embedding]:
        def work() -> list[Embedding]:
            self.embedder.load()
            if dimensions not in (None, actual := self.embedder.dimensions):
                raise InputError(f"{self.embedder.name} gives vectors of {actual} dimensions, and no other number.")
            return [Embedding(output.scores, output.read, output.cut_off) for output in self.embedder.embed(texts)]

        with self.admitted(texts):
            return await asyncio.wrap_future(self._embeddings.submit(work))


@contextmanager
def _ending(close: Callable[[], None]) -> Iterator[list[Future[Any]]]:
    """Close a generator when the block ends.

    A generator cannot be closed while a thread is inside it, so that waits for the turn in the list.
    """
    turns: list[Future[Any]] = []
    try:
        yield turns
    finally:
        for turn in turns:
            turn.add_done_callback(lambda _: close())
