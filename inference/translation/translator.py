"""`Translator`: texts in, checked translations out."""

import threading
from collections.abc import Generator, Iterable
from typing import Protocol

from inference.serving.batching.inbox import Inbox
from inference.serving.batching.waiting import Priority
from inference.translation.brief import Brief, Item, Result
from inference.translation.model import LoadedModel
from inference.translation.profile import Profile
from inference.translation.run import Run


class Translator(Protocol):
    """Texts in, checked translations out: from one model, or from a `Failover` of several."""

    @property
    def profile(self) -> Profile: ...

    @property
    def model_name(self) -> str:
        """The name of the model that answers, which at an endpoint may not be the one that was asked for."""

    @property
    def engine_label(self) -> str: ...

    @property
    def warnings(self) -> list[str]: ...

    def translate(
        self,
        items: Iterable[Item],
        brief: Brief,
        *,
        priority: Priority = Priority.BULK,
        stop: threading.Event | None = None,
        inbox: Inbox | None = None,
    ) -> Generator[list[Result]]: ...

    def flush(self) -> None: ...

    def close(self) -> None: ...


class ModelTranslator(LoadedModel):
    """A `Translator` on one model."""

    def translate(
        self,
        items: Iterable[Item],
        brief: Brief,
        *,
        priority: Priority = Priority.BULK,
        stop: threading.Event | None = None,
        inbox: Inbox | None = None,
    ) -> Generator[list[Result]]:
        """Results as they finish, in any order. An empty list now and then lets the caller show that it is alive.

        A result may be followed by a revision, which flags it.

        Work is done only while the iterator is read. Closing it, or setting `stop`, cancels what is left.
        """
        return Run(self, brief, priority, stop or threading.Event(), inbox or Inbox()).results(items)
