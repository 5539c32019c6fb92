"""The part shared by engines that run a padded batch from start to end in one step."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Sequence

from inference.engines.codec import Codec
from inference.engines.devices import naming_out_of_memory
from inference.engines.protocol import Decoding, Ended, Prompt, Request


class WholeBatchEngine(ABC):
    lanes = 1

    def __init__(self, codec: Codec, *, name: str, precision: str, device: str, capacity: int, max_rows: int) -> None:
        self.codec = codec
        self.name, self.precision, self.device = name, precision, device
        self.capacity = self.step_tokens = capacity
        self.max_rows = max_rows
        self.reserved_tokens = codec.reserved_tokens

    def prepare(self, prompt: Prompt, decoding: Decoding) -> Request:
        return self.codec.encode(prompt, decoding)

    def add(self, request: Request) -> None:  # noqa: B027
        """Do nothing, since nothing is held between steps."""

    def cancel(self, request: Request) -> None:  # noqa: B027
        """Do nothing, since nothing is held between steps."""

    def step(self, requests: Sequence[Request]) -> Ended:
        batches: dict[tuple[Decoding, int | None], list[Request]] = defaultdict(list)
        for request in requests:
            batches[request.decoding._replace(max_tokens=0), request.first_output].append(request)
        ended: Ended = []
        for (decoding, first_output), batch in batches.items():
            longest = max(request.decoding.max_tokens for request in batch)
            with naming_out_of_memory():
                outputs = self._generate(
                    [request.tokens for request in batch], decoding._replace(max_tokens=longest), first_output
                )
            for request, tokens in zip(batch, outputs, strict=True):
                ended.append((request, self.codec.decode(tokens[: request.decoding.max_tokens])))
        return ended

    @abstractmethod
    def _generate(self, prompts: list[list[int]], decoding: Decoding, first_output: int | None) -> list[list[int]]:
        """The new tokens for each prompt, with the stop token where there was one."""
