"""What the batcher needs from an engine. An engine has no queue: it runs what it is told to, one step at a time."""

import logging
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple, Protocol, runtime_checkable

from inference.core.errors import ModelError
from inference.core.message import Message
from inference.core.segment import NO_WORDS, Words

logger = logging.getLogger(__name__)


class Prompt(NamedTuple):
    """The model reads the background, the preface, the instruction, the text and the ending."""

    instruction: str
    text: str
    # For models that are steered by language tokens.
    source_token: str = ""
    target_token: str = ""
    # Terms or context. Unlike the instruction, it differs from text to text.
    preface: str = ""
    ending: str = ""
    # Long text that other prompts have too, in chunks that are tokenised apart. The first is only its heading.
    background: tuple[str, ...] = ()

    @property
    def own_part(self) -> str:
        return self.preface + self.instruction + self.text + self.ending


class Decoding(NamedTuple):
    max_tokens: int
    beams: int = 1
    repetition_penalty: float = 1.0
    min_tokens: int = 0
    # Only for an engine that has no beams, whose second attempt would otherwise repeat its first.
    temperature: float = 0.0


@dataclass(eq=False, slots=True)
class Request:
    """A tokenised prompt."""

    tokens: list[int]
    decoding: Decoding
    # The share of the engine's capacity that it holds while it runs.
    cost: int
    # How many of the leading tokens are the background and the instruction, which other requests have too.
    shared: int = 0
    first_output: int | None = None
    # For a classifier of pairs: which of the two texts each token belongs to.
    sides: Sequence[int] = ()
    # For an engine whose library tokenises for itself.
    text: str = ""
    # Where each chunk of the background ends.
    cuts: Sequence[int] = ()
    # The same for requests with the same background. An engine with a KV cache holds that once, outside `cost`.
    group: int | None = None
    # For an endpoint: the prompt has a background or context, so its caller can shorten it.
    can_shrink: bool = False

    @property
    def background(self) -> int:
        return self.cuts[-1] if self.cuts else 0

    @property
    def size(self) -> int:
        """The number of tokens in its own part."""
        return len(self.tokens) - self.background


REASONS = {
    "no_background": Message("It has no background.", "没有背景内容。"),
    "short": Message("Its background is shorter than attention_min_tokens.", "背景内容短于 attention_min_tokens。"),
    "few_blocks": Message("Its background has too few blocks to choose from.", "背景内容的块数太少。"),
    "exact": Message("Its whole background was there already.", "整个背景内容已在缓存中。"),
    "nothing_cached": Message("No chunk of its background has been seen elsewhere.", "背景内容中没有见过的片段。"),
    "zero_gain": Message(
        "This model has a key gain of 0, so keys cannot be moved.", "该模型有为 0 的键增益，无法移动键。"
    ),
}


class Trace(NamedTuple):
    """What was done about one request's background."""

    method: str
    # Why the method did not act: a key of `REASONS`.
    reason: str
    # Its tokens, by where their keys and values came from.
    found: Mapping[str, int]
    seconds_choosing: float
    # For each layer, how much of each stretch of the background was chosen, from 0 to 255.
    picture: Sequence[bytes]
    # Blocks, summed over layers and steps.
    chosen: int = 0
    total: int = 0
    prefetched: int = 0
    wanted: int = 0


class Output(NamedTuple):
    text: str
    tokens: Sequence[int] = ()
    # The token limit ended it, not the model.
    cut_off: bool = False
    # From a classifier, the probability of each label. From an encoder, the vector and how many tokens went into it.
    scores: Sequence[float] = ()
    read: int = 0
    trace: Trace | None = None
    # What an endpoint says has answered.
    model: str = ""
    # From the check of meaning.
    words: Words = NO_WORDS


class RequestError(ModelError):
    """One request cannot be served; the engine is fine."""


class Refused(RequestError):
    """Another server will not take it, through no fault of that server. It may take a shorter prompt."""


class OutOfMemory(RequestError):
    def __init__(self) -> None:
        super().__init__("The model ran out of memory on this text.", "模型处理这段文字时内存不足。")


class Mismatch(ModelError):
    """A tuned path does not compute what the model does."""


class WorkerLost(ModelError):
    """The process that held these requests has ended, and they can be run again."""

    def __init__(self, cause: str, *, in_step: bool = True) -> None:
        super().__init__(f"The model's worker {cause}.")
        self.cause = cause
        # Otherwise it was lost before it saw them.
        self.in_step = in_step


Ended = list[tuple[Request, Output | ModelError]]


class Stepper(Protocol):
    # Limits on the running requests: the sum of their costs, the sum of their beams,
    # and the prompt tokens that join in one step.
    capacity: int
    max_rows: int
    step_tokens: int
    # How many steps may run at once, each within those limits. With several, a step ends every request in it.
    lanes: int

    def add(self, request: Request) -> None: ...

    def step(self, requests: Sequence[Request]) -> Ended:
        """Advance these added requests and return those that ended. After an exception, cancel them all."""

    def cancel(self, request: Request) -> None:
        """Forget a request, whether or not it is known."""


class Engine(Stepper, Protocol):
    name: str
    precision: str
    device: str
    # Text that the model would read as a command to itself.
    reserved_tokens: frozenset[str]

    def prepare(self, prompt: Prompt, decoding: Decoding) -> Request:
        """Tokenise. Any thread may call this; the other methods belong to one thread for each lane."""


@runtime_checkable
class Closing(Protocol):
    """An engine that holds processes or connections."""

    def close(self) -> None: ...


@runtime_checkable
class RemoteModel(Protocol):
    """An engine whose model another server runs, and may replace."""

    @property
    def answering(self) -> str:
        """The model's name in the latest reply."""

    @property
    def outage(self) -> str:
        """Why its server does not answer, if a call has failed and it has not answered since."""

    def look_again(self, *, wait: bool) -> None:
        """Bring that up to date, before answers are taken from the cache."""


class Part(Stepper, Protocol):
    """One of the places where an engine runs requests."""

    @property
    def worker(self) -> object:
        """Parts with the same worker are lost together."""

    @property
    def is_up(self) -> bool: ...


@runtime_checkable
class Spread(Protocol):
    """An engine whose requests may run on any of its parts."""

    @property
    def parts(self) -> Sequence[Part]: ...

    @property
    def failure(self) -> ModelError | None:
        """Why no part is up, once starting them again has failed too."""

    def watch(self, changed: Callable[[], None]) -> None:
        """Have `changed` called whenever a part goes down or comes up."""


# The decoder engine with a fused attention kernel, and CUDA graphs where it runs on one device.
FUSED = "fused decoder"


@dataclass(frozen=True)
class Build:
    engine: str
    precision: str

    def __str__(self) -> str:
        return f"{self.engine} ({self.precision})"


class Loader(Protocol):
    """The ways to run one checkpoint, and how to load each."""

    @property
    def environment(self) -> str | None:
        """Everything besides the checkpoint that decides whether a build works. None where that is not known."""

    def builds(self) -> list[Build]:
        """Fastest first."""

    def has_room_for_full_precision(self) -> bool: ...

    def load(self, build: Build, probes: Sequence[Prompt] = ()) -> Engine:
        """Load a build.

        With `probes`, a tuned build is compared with the model's plain forward pass, and may raise `Mismatch`.
        """


def held_by(requests: Iterable[Request]) -> int:
    """How much of an engine's capacity some requests hold."""
    cost, backgrounds = 0, {}
    for request in requests:
        cost += request.cost
        if request.group is not None:
            backgrounds[request.group] = request.background
    return cost + sum(backgrounds.values())


def shorten_background(request: Request, room: int) -> Request:
    """The request with its background cut by its first chunks, the heading aside. The text itself is never cut."""
    if request.background > room and len(cuts := request.cuts) > 1:
        end = next((cut for cut in cuts if request.background - cut + cuts[0] <= room), cuts[-1])
        del request.tokens[cuts[0] : end]
        request.cuts = [cut - end + cuts[0] for cut in cuts if cut >= end]
        request.shared -= end - cuts[0]
        _warn_of_length(room)
    return request


@cache
def _warn_of_length(room: int) -> None:
    logger.warning("A background is cut to %d tokens. Lower --context-tokens, or raise --kv-cache-mb.", room)


def reserve_output(request: Request, capacity: int) -> Request:
    """The request with room reserved for its output, for an engine with a KV cache.

    Reserving the worst case means that a running request never waits for a slot.
    """
    beams = shorten_background(request, capacity * 3 // 4).decoding.beams
    room = (capacity - len(request.tokens)) // beams
    if room < 1:
        raise RequestError(
            "The text does not fit the KV cache; raise --kv-cache-mb.",
            "KV 缓存放不下这段文字，请调大 --kv-cache-mb。",
        )
    request.decoding = request.decoding._replace(max_tokens=min(request.decoding.max_tokens, room))
    request.cost = (
        len(request.tokens) if request.group is None else request.size
    ) + beams * request.decoding.max_tokens
    return request


def run_alone(engine: Engine, prompts: Sequence[Prompt], decoding: Decoding) -> list[Output]:
    """Answer prompts on an engine that no batcher owns."""
    requests = [engine.prepare(prompt, decoding) for prompt in prompts]
    outputs: dict[Request, Output] = {}
    running: list[Request] = []
    while len(outputs) < len(requests):
        before, running = running, [request for request in requests if request not in outputs][: engine.max_rows]
        for request in (request for request in running if request not in before):
            engine.add(request)
        for request, outcome in engine.step(running):
            if not isinstance(outcome, Output):
                raise outcome
            outputs[request] = outcome
    return [outputs[request] for request in requests]
