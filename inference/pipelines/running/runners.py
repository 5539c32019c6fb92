"""One loaded version of a node, in this process, and the few kinds of error that it may end in."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, Protocol

from inference.core.errors import Cancelled, DuiyiError, ModelError, StorageError
from inference.engines.protocol import OutOfMemory, RequestError
from inference.pipelines.context import Context
from inference.pipelines.graph.catalogue import Kind, describe
from inference.pipelines.node import Row


class Runner(Protocol):
    def run(self, rows: Sequence[Row]) -> Iterator[Sequence[Row]]:
        """Lists of rows that are done, which may be copies, until all are.

        A `RequestError` may be one row's fault. After any other `ModelError` the node can do no row.
        """

    def device_share(self) -> float:
        """The memory in use of the fullest device, if it runs in another process."""

    def close(self) -> None: ...


class LocalRunner:
    def __init__(self, kind: Kind, options: Mapping[str, Any], context: Context) -> None:
        try:
            self._node = kind.node_class(**options)
            self._node.load(context)
        except DuiyiError:
            raise
        except (Exception, SystemExit) as error:
            raise ModelError(describe(error)) from error

    def run(self, rows: Sequence[Row]) -> Iterator[Sequence[Row]]:
        left = dict.fromkeys(rows)
        with _classified():
            for done in self._node.run(rows) or ():
                yield [row for row in ([done] if isinstance(done, Row) else done) if left.pop(row, True) is None]
        yield list(left)

    def device_share(self) -> float:
        return 0

    def close(self) -> None:
        """Models stay loaded for the next job."""


@contextmanager
def _classified() -> Iterator[None]:
    try:
        yield
    except (Cancelled, StorageError, ModelError):
        raise
    except (Exception, SystemExit) as error:
        # By name, since only an engine imports torch.
        if isinstance(error, MemoryError) or type(error).__name__ == "OutOfMemoryError":
            raise OutOfMemory from error
        raise RequestError(error.message if isinstance(error, DuiyiError) else describe(error)) from error
