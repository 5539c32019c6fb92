"""What the author of a node sees. The built-in nodes use nothing else of the scheduler."""

import re
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import MISSING, dataclass, field, fields
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, dataclass_transform

from inference.core.message import Message, printable

if TYPE_CHECKING:
    from inference.pipelines.context import Context

COLUMN_OPTIONS = ("column", "columns")


class Attachment(NamedTuple):
    """A value that becomes a file beside the output. Its cell shows the name."""

    name: str
    data: bytes


class RowFlag(NamedTuple):
    node: str
    # Empty where it is about the whole row.
    column: str
    code: str
    reason: str


class Row:
    """A node's own copy of the columns that it reads. What it sets counts once it is done with the row."""

    __slots__ = ("_node", "_values", "branch", "changes", "failure", "flags", "is_dropped", "number", "place")

    def __init__(self, number: int, place: str, values: Mapping[str, Any], flags: Sequence[RowFlag], node: str) -> None:
        self.number, self.place, self._values, self.flags, self._node = number, place, values, flags, node
        self.changes: dict[str, Any] = {}
        self.branch = self.failure = ""
        self.is_dropped = False

    def __getitem__(self, column: str) -> Any:
        """An empty text where no earlier node has set it."""
        return self.changes[column] if column in self.changes else self._values[column]

    def __setitem__(self, column: str, value: Any) -> None:
        self.changes[column] = _storable(value)

    def text(self, column: str) -> str:
        return value if isinstance(value := self[column], str) else str(value)

    def flag(self, code: str, reason: str, column: str = "") -> None:
        """Ask a person to look at it. It goes on to the next nodes."""
        self.flags = (*self.flags, RowFlag(self._node, printable(column), printable(code), _text(reason)))

    def is_flagged(self, column: str) -> bool:
        return any(flag.column == column for flag in self.flags)

    def clear_flags(self, column: str) -> None:
        if self.flags:
            self.flags = tuple(flag for flag in self.flags if flag.column != column)

    def fail(self, reason: str) -> None:
        """Give up on the row. It goes to the node's fallback, or else is flagged and goes no further."""
        self.failure = _text(reason) or "It failed."

    def drop(self) -> None:
        """Leave it out of the output."""
        self.is_dropped = True

    def without_inputs(self) -> "Row":
        self._values = {}
        return self


def _text(value: object) -> str:
    return Message(printable(value), printable(value.zh)) if isinstance(value, Message) else printable(value)


def _storable(value: Any) -> Any:
    if value is None:
        return ""
    if isinstance(value, str):
        return _text(value)
    if type(value) in (int, float, bool):
        return value
    if isinstance(value, Attachment):
        return Attachment(printable(value.name), bytes(value.data))
    if numpy := sys.modules.get("numpy"):
        if isinstance(value, numpy.ndarray) and value.dtype.kind in "biuf":
            return numpy.array(value, order="C")
        if isinstance(value, numpy.bool_ | numpy.integer | numpy.floating):
            return value.item()
    raise TypeError(f"A value is text, a number, a NumPy array of numbers or an Attachment, not {type(value).__name__}")


def option(
    default: Any = MISSING,
    help: str = "",
    *,
    choices: Sequence[str] = (),
    reads: bool = False,
    check: Callable[[str], str] | None = None,
) -> Any:
    """Declare an option of a node.

    With `reads` it names columns of the row. `check` gives a text as it is to be kept, or raises `ValueError`.
    """
    metadata = {"help": help, "choices": tuple(choices), "reads": reads, "check": check}
    if isinstance(default, list):
        return field(default_factory=default.copy, metadata=metadata)
    return field(default=default, metadata=metadata)


@dataclass_transform(kw_only_default=True, eq_default=False, field_specifiers=(option,))
class Node:
    """A step of a pipeline. Its annotated attributes are its options."""

    # What a graph file calls it. By default the class's name: SpeakAloud is speak_aloud.
    type: ClassVar[str]
    # For the page. By default its type, and the first line of its docstring.
    title: ClassVar[str]
    summary: ClassVar[str]
    # It gets the whole table in one call.
    needs_all_rows: ClassVar[bool] = False
    # If it has any, it sets each row's `branch` to one of them.
    branches: ClassVar[tuple[str, ...]] = ()
    # The most rows in a batch, unless the graph says, and how many batches it can work on at once.
    largest_batch: ClassVar[int] = 256
    batches_at_once: ClassVar[int] = 1

    def __init_subclass__(cls) -> None:
        declared = vars(cls)
        cls.type = declared.get("type") or re.sub("(?<=[a-z0-9])(?=[A-Z])", "_", cls.__name__).lower()
        cls.title = declared.get("title") or cls.type
        cls.summary = declared.get("summary") or (cls.__doc__ or "").strip().partition("\n")[0]
        dataclass(cls, kw_only=True, eq=False)

    def reads(self) -> list[str]:
        """The columns that it reads.

        By default, the columns in the options `column` and `columns`, and in those made with `reads`.
        """
        specs = fields(self)  # type: ignore[arg-type]
        named = [
            getattr(self, spec.name) for spec in specs if spec.metadata.get("reads") or spec.name in COLUMN_OPTIONS
        ]
        return [name for value in named for name in ([value] if isinstance(value, str) else value or ()) if name]

    def writes(self) -> list[str]:
        """The columns that it writes. By default, the column in the option `output`."""
        return [output] if (output := getattr(self, "output", "")) else []

    def seconds_a_batch(self) -> float:
        """What a dynamic batch is sized for. 0 is as many rows as there are."""
        return 1

    def load(self, context: "Context") -> None:
        """Called once, in the process that runs it, before any row."""

    def run(self, rows: Sequence[Row]) -> Iterable[Sequence[Row]] | None:
        """Changes the rows. It may yield lists of those that are done, so that they need not wait for the rest."""
        raise NotImplementedError
