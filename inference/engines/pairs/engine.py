"""The engine of a pair classifier: one pass over each pair, on whichever runtime it is given."""

import threading
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from inference.engines.devices import naming_out_of_memory
from inference.engines.padding import alike_in_length
from inference.engines.protocol import Decoding, Ended, Output, Prompt, Request, RequestError

_PASS_TOKENS = 16
Inputs = dict[str, NDArray[np.int64]]
# From a batch to its logits.
Runtime = Callable[[Inputs], NDArray[np.float32]]


class PairEncoder:
    def __init__(self, tokenizer: Any, max_tokens: int) -> None:
        self._tokenizer, self._max_tokens, self._lock = tokenizer, max_tokens, threading.Lock()
        self.padding: int = tokenizer.pad_token_id or 0

    def encode(self, prompt: Prompt, decoding: Decoding) -> Request:
        """Tokenise a pair. A prompt's `instruction` and `text` are the two texts."""
        with self._lock:
            encoded = self._tokenizer(prompt.instruction, prompt.text, verbose=False)
        tokens = encoded["input_ids"]
        if len(tokens) > self._max_tokens:
            raise RequestError(f"The pair is over the model's {self._max_tokens} tokens.")
        return Request(tokens, decoding, len(tokens), sides=encoded.get("token_type_ids", ()))


class PairEngine:
    reserved_tokens: frozenset[str] = frozenset()
    lanes = 1

    def __init__(self, encoder: PairEncoder, run: Runtime, name: str, precision: str, device: str) -> None:
        self._encoder, self._run = encoder, run
        self.name, self.precision, self.device = name, precision, device
        self.capacity = self.step_tokens = 1024 if device == "cpu" else 32_768
        self.max_rows = self.capacity // 16

    def on(self, run: Runtime, name: str, precision: str, device: str) -> "PairEngine":
        return PairEngine(self._encoder, run, name, precision, device)

    def prepare(self, prompt: Prompt, decoding: Decoding) -> Request:
        return self._encoder.encode(prompt, decoding)

    def add(self, request: Request) -> None:
        """Do nothing, since nothing is held between steps."""

    def cancel(self, request: Request) -> None:
        """Do nothing, since nothing is held between steps."""

    def padded(self, requests: Sequence[Request]) -> Inputs:
        shape = len(requests), max(len(request.tokens) for request in requests)
        tokens = np.full(shape, self._encoder.padding, np.int64)
        mask, sides = np.zeros(shape, np.int64), np.zeros(shape, np.int64)
        for row, request in enumerate(requests):
            tokens[row, : len(request.tokens)], mask[row, : len(request.tokens)] = request.tokens, 1
            sides[row, : len(request.sides)] = request.sides
        return {"input_ids": tokens, "attention_mask": mask} | ({"token_type_ids": sides} if requests[0].sides else {})

    def probabilities(self, inputs: Inputs) -> NDArray[np.float64]:
        """A single logit gives two: against, and for."""
        with naming_out_of_memory():
            logits = self._run(inputs).astype(np.float64)
        if not np.isfinite(logits).all():
            raise RequestError("The model's scores are not numbers. Try --precision full.")
        logits = np.pad(logits, ((0, 0), (int(logits.shape[1] == 1), 0)))
        raised = np.exp(logits - logits.max(1, keepdims=True))
        return raised / raised.sum(1, keepdims=True)

    def step(self, requests: Sequence[Request]) -> Ended:
        return [
            (request, Output("", scores=row))
            for alike in alike_in_length(requests, self.device, _PASS_TOKENS)
            for request, row in zip(alike, self.probabilities(self.padded(alike)).tolist(), strict=True)
        ]
