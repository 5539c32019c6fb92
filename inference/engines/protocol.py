"""What the batcher needs from an engine. An engine has no queue: it runs what it is told to, one step at a time."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from inference.core.errors import ModelError


class Prompt(NamedTuple):
    """The model reads the preface, the instruction, the text and the ending."""

    instruction: str
    text: str
    # For models that are steered by language tokens.
    source_token: str = ""
    target_token: str = ""
    # Terms or context. Unlike the instruction, it differs from text to text.
    preface: str = ""
    ending: str = ""


class Decoding(NamedTuple):
    max_tokens: int
    beams: int = 1
    repetition_penalty: float = 1.0
    min_tokens: int = 0


@dataclass(eq=False, slots=True)
class Request:
    """A tokenised prompt."""

    tokens: list[int]
    decoding: Decoding
    # The share of the engine's capacity that it holds while it runs.
    cost: int
    # How many of the leading tokens are the instruction, which other requests have too.
    shared: int = 0
    first_output: int | None = None
    # For a classifier of pairs: which of the two texts each token belongs to.
    sides: Sequence[int] = ()
    # For an engine whose library tokenises for itself.
    text: str = ""


class Output(NamedTuple):
    text: str
    tokens: Sequence[int] = ()
    # The token limit ended it, not the model.
    cut_off: bool = False
    # From a classifier, the probability of each label. From an encoder, the vector and how many tokens went into it.
    scores: Sequence[float] = ()
    read: int = 0


class RequestError(ModelError):
    """One request cannot be served; the engine is fine."""


class OutOfMemory(RequestError):
    def __init__(self) -> None:
        super().__init__("The model ran out of memory on this text.", "模型处理这段文字时内存不足。")


class Engine(Protocol):
    name: str
    precision: str
    device: str
    # Text that the model would read as a command to itself.
    reserved_tokens: frozenset[str]
    # Limits on the running requests: the sum of their costs, the sum of their beams,
    # and the prompt tokens that join in one step.
    capacity: int
    max_rows: int
    step_tokens: int
    # How many steps may run at once, each within those limits. With several, a step ends every request in it.
    lanes: int

    def prepare(self, prompt: Prompt, decoding: Decoding) -> Request:
        """Tokenise. Any thread may call this; the other methods belong to one thread for each lane."""

    def add(self, request: Request) -> None: ...

    def step(self, requests: Sequence[Request]) -> list[tuple[Request, Output | RequestError]]:
        """Advance these added requests and return those that ended. After an exception, cancel them all."""

    def cancel(self, request: Request) -> None:
        """Forget a request, whether or not it is known."""
