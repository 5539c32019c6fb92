"""The version of a node that is in use. A changed plug-in is taken up between batches, and is on trial at first."""

import logging
from collections.abc import Callable

from inference.core.errors import Cancelled, DuiyiError
from inference.core.message import Message, chinese
from inference.pipelines.context import Context
from inference.pipelines.graph.catalogue import Catalogue, Kind, describe
from inference.pipelines.graph.model import Step, outline_of
from inference.pipelines.running.isolated import IsolatedRunner
from inference.pipelines.running.runners import LocalRunner, Runner

logger = logging.getLogger(__name__)


class Versions:
    def __init__(self, step: Step, context: Context, catalogue: Catalogue, note: Callable[[str, str], None]) -> None:
        """`note` is given the node's id and something that its user should know, from any thread."""
        self._step, self._context, self._catalogue, self._note = step, context, catalogue, note
        # A plug-in need not be safe for threads.
        self.at_once = 1 if step.kind.source else step.node.batches_at_once
        self._newest = step.kind
        self.runner = self._load(step.kind)
        # Kept until the new version has done a batch.
        self.former: Runner | None = None

    def _load(self, kind: Kind) -> Runner:
        if self._step.isolate:
            return IsolatedRunner(kind, self._step.options, self._context, self.at_once)
        return LocalRunner(kind, self._step.options, self._context)

    def refresh(self) -> None:
        step = self._step
        if not step.kind.source or (kind := self._catalogue.kinds().get(step.kind.name)) in (None, self._newest):
            return
        assert kind
        self._newest = kind
        try:
            node = kind.node_class(**step.options)
            if outline_of(node) != step.outline or not set(node.reads()) <= set(step.reads):
                raise DuiyiError("It has other columns or branches.", "它的列或分支与原来不同。")
            runner = self._load(kind)
        except Cancelled:
            raise
        except Exception as error:
            self._refuse(error)
        else:
            if self.former:
                self.runner.close()
            self.former, self.runner = self.former or self.runner, runner

    def confirm(self) -> None:
        if self.former:
            self.former.close()
            self.former = None
            logger.info("The new version of the plug-in %s is in use", self._step.kind.name)
            self._note(self._step.id, Message("Its plug-in changed during the run.", "运行期间，它的插件已更新。"))

    def revert(self, error: Exception) -> None:
        assert self.former
        self.runner.close()
        self.runner, self.former = self.former, None
        self._refuse(error)

    def _refuse(self, error: Exception) -> None:
        cause = error.message if isinstance(error, DuiyiError) else describe(error)
        logger.warning("The new version of the plug-in %s fails, so the old one goes on", self._step.kind.name)
        reason = Message(
            f"A new version of its plug-in failed, so the old one went on. {cause}",
            f"插件的新版本出错，已继续使用旧版本。{chinese(cause)}",
        )
        self._note(self._step.id, reason)

    def close(self) -> None:
        for runner in filter(None, (self.runner, self.former)):
            runner.close()
