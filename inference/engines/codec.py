"""Prompts to tokens and tokens to text, with each model's own frame and stop tokens."""

import threading
from collections.abc import Sequence
from itertools import accumulate, chain
from typing import Any

from cachetools import LRUCache
from transformers import AutoTokenizer

from inference.core.catalogue import HUNYUAN_FRAMES
from inference.core.errors import ModelError
from inference.engines.checkpoint import Checkpoint
from inference.engines.protocol import Decoding, Output, Prompt, Request, RequestError, shorten_background


class Codec:
    def __init__(self, checkpoint: Checkpoint, *, reuses: bool = True) -> None:
        """Unless it `reuses`, no two requests share keys and values."""
        self.reuses, self.revision = reuses, f"{checkpoint.folder} {checkpoint.revision}"
        self.tokenizer: Any = AutoTokenizer.from_pretrained(checkpoint.folder, trust_remote_code=False)
        self._is_encoder_decoder = checkpoint.is_encoder_decoder
        # Fast tokenizers change their own settings on each call.
        self._lock = threading.Lock()
        self._prefixes: LRUCache[str, list[int]] = LRUCache(256)
        self._chunks: LRUCache[str, list[int]] = LRUCache(2048)
        config = checkpoint.config
        positions: int = config.get("max_position_embeddings") or config.get("n_positions") or 4096
        self._context = min(positions, checkpoint.family.context_tokens or positions)

        vocabulary = self.tokenizer.get_vocab()
        steering = {token for token in vocabulary if token.startswith(">>") and token.endswith("<<")}
        steering |= set(getattr(self.tokenizer, "lang_code_to_token", {}).values())
        added = {str(token) for token in self.tokenizer.added_tokens_decoder.values() if token.special}
        self.reserved_tokens = frozenset({*self.tokenizer.all_special_tokens, *added, *steering})

        stops = [checkpoint.read_json("generation_config.json").get("eos_token_id"), config.get("eos_token_id")]
        stops += [self.tokenizer.eos_token_id, *(vocabulary.get(token) for token in checkpoint.family.stop_tokens)]
        flat = [stop for entry in stops for stop in (entry if isinstance(entry, list) else [entry])]
        self.stop_ids: list[int] = sorted({stop for stop in flat if stop is not None})
        self._unknown = None if self.tokenizer.unk_token_id in self.stop_ids else self.tokenizer.unk_token_id
        self._silent = {*map(self.tokenizer.convert_tokens_to_ids, self.reserved_tokens), *self.stop_ids}
        self._silent.discard(self._unknown)
        self._before, self._after = ("", "") if self._is_encoder_decoder else self._frame(checkpoint, vocabulary)

    def _frame(self, checkpoint: Checkpoint, vocabulary: dict[str, int]) -> tuple[str, str]:
        """The text that goes before and after a user's message."""
        if not self.tokenizer.chat_template:
            for token, frame in HUNYUAN_FRAMES.items():
                if token in vocabulary:
                    return frame
            raise ModelError(f"{checkpoint.name} has no chat template, so it cannot be told to translate.")
        marker = "DUIYI-MESSAGE"
        framed = self.tokenizer.apply_chat_template(
            [{"role": "user", "content": marker}],
            tokenize=False,
            add_generation_prompt=checkpoint.family.add_generation_prompt,
            enable_thinking=False,
        )
        if framed.count(marker) != 1:
            raise ModelError(f"The chat template of {checkpoint.name} does not show the model the user's message.")
        before, _, after = framed.partition(marker)
        return before, after

    def encode(self, prompt: Prompt, decoding: Decoding) -> Request:
        with self._lock:
            before = "" if prompt.background else self._before
            tokens = self._tokenize(before + prompt.own_part + self._after)
            shared, first_output = 0, None
            if self._is_encoder_decoder:
                steer = [self.tokenizer.convert_tokens_to_ids(prompt.source_token)] if prompt.source_token else []
                tokens = [*steer, *tokens, self.tokenizer.eos_token_id]
                if prompt.target_token:
                    first_output = self.tokenizer.convert_tokens_to_ids(prompt.target_token)
            elif not prompt.preface:
                if (start := before + prompt.instruction) not in self._prefixes:
                    # The last tokens may merge with the text that follows them.
                    self._prefixes[start] = self._tokenize(start)[:-2]
                prefix = self._prefixes[start]
                shared = len(prefix) if tokens[: len(prefix)] == prefix else 0
            request = Request(tokens, decoding, 0, shared, first_output)
            if prompt.background:
                tokens = self._add_background(request, prompt.background).tokens
        room = self._context - (2 if self._is_encoder_decoder else len(tokens))
        if len(tokens) >= self._context:
            raise RequestError(
                f"The text needs {len(tokens)} tokens, and the model reads {self._context}.",
                f"这段文字需要 {len(tokens)} 个词元，而模型最多读取 {self._context} 个。",
            )
        request.decoding = decoding._replace(max_tokens=min(decoding.max_tokens, room))
        request.cost = len(tokens) * decoding.beams
        return request

    def _add_background(self, request: Request, background: Sequence[str]) -> Request:
        chunks = []
        for text in filter(None, (self._before + background[0], *background[1:])):
            if text not in self._chunks:
                self._chunks[text] = self._tokenize(text)
            chunks.append(self._chunks[text])
        request.cuts = list(accumulate(map(len, chunks)))
        request.tokens = [*chain.from_iterable(chunks), *request.tokens]
        request.shared += request.background
        # The first leaves most prompts the same background. The second is for a long text.
        for room in (self._context - self._context // 64, self._context - request.size - request.decoding.max_tokens):
            shorten_background(request, room)
        request.group = hash((background, request.background)) if self.reuses else None
        return request

    def _tokenize(self, text: str) -> list[int]:
        # A frame already holds its beginning-of-sequence token.
        return list(self.tokenizer.encode(text, add_special_tokens=False, verbose=False))

    def decode(self, tokens: Sequence[int]) -> Output:
        """The output that ends at the first stop token. What the model could not spell shows as U+FFFD."""
        end = next((index + 1 for index, token in enumerate(tokens) if token in self.stop_ids), None)
        tokens = tokens[:end]
        spoken = [token for token in tokens if token not in self._silent]
        with self._lock:
            text = self.tokenizer.decode(spoken, clean_up_tokenization_spaces=False)
        if self._unknown is not None:
            text = text.replace(self.tokenizer.unk_token, "\ufffd")
        return Output(text, tokens, cut_off=end is None)
