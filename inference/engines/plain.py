"""transformers' own `generate`: slow, and right for any architecture or quantised build that transformers loads."""

from typing import Any

import torch
from transformers import GenerationConfig

from inference.engines.codec import Codec
from inference.engines.protocol import Decoding
from inference.engines.whole_batch import WholeBatchEngine


class PlainEngine(WholeBatchEngine):
    def __init__(self, model: Any, codec: Codec, precision: str, device: torch.device | None = None) -> None:
        """`device` is where the inputs go, for a model whose weights are not all there."""
        self._inputs = device or model.device
        rows = 32 if self._inputs.type == "cpu" else 128
        super().__init__(
            codec, name="plain", precision=precision, device=str(self._inputs), capacity=rows * 96, max_rows=rows
        )
        self._model = model
        # Checkpoints ship sampling and length defaults, which would otherwise fill in whatever is not passed.
        shipped = model.generation_config
        model.generation_config = GenerationConfig(
            eos_token_id=codec.stop_ids,
            pad_token_id=codec.stop_ids[0] if shipped.pad_token_id is None else shipped.pad_token_id,
            decoder_start_token_id=shipped.decoder_start_token_id,
            bad_words_ids=shipped.bad_words_ids,
        )

    def _generate(self, prompts: list[list[int]], decoding: Decoding, first_output: int | None) -> list[list[int]]:
        is_decoder = not self._model.config.is_encoder_decoder
        width = max(map(len, prompts))
        tokens, mask = [], []
        for prompt in prompts:
            gap = width - len(prompt)
            # Padding repeats a token of the prompt, so that the repetition penalty sees nothing new.
            tokens.append(prompt[:1] * gap + prompt if is_decoder else prompt + prompt[:1] * gap)
            mask.append([0] * gap + [1] * len(prompt) if is_decoder else [1] * len(prompt) + [0] * gap)
        with torch.no_grad():
            outputs = self._model.generate(
                input_ids=torch.tensor(tokens, device=self._inputs),
                attention_mask=torch.tensor(mask, device=self._inputs),
                do_sample=False,
                num_beams=decoding.beams,
                repetition_penalty=decoding.repetition_penalty,
                max_new_tokens=decoding.max_tokens,
                min_new_tokens=decoding.min_tokens,
                forced_bos_token_id=first_output,
            )
        return list(outputs[:, width if is_decoder else 1 :].tolist())
