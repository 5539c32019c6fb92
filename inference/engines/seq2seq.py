"""Encoder-decoder models on CTranslate2, converted once and kept."""

from collections.abc import Sequence
from pathlib import Path

import ctranslate2
import torch

from inference.core.stage import STAGE
from inference.core.storage import whole_folder
from inference.engines.checkpoint import Checkpoint
from inference.engines.codec import Codec
from inference.engines.devices import side_by_side
from inference.engines.protocol import Decoding, Mismatch, Prompt
from inference.engines.weights import load_weights
from inference.engines.whole_batch import WholeBatchEngine

_COMPUTE_TYPES = {"int8": "int8", "fp32": "float32", "bf16": "bfloat16", "fp16": "float16"}
_BATCH_TOKENS = 2048


def convert(checkpoint: Checkpoint, precision: str, home: Path) -> Path:
    """The folder of the converted model. Its name holds the format's version."""
    folder = home / "converted" / f"v1-ct{ctranslate2.__version__.split('.')[0]}-{checkpoint.revision}-{precision}"
    if not folder.exists():
        STAGE.announce(f"Converting {checkpoint.name} for CTranslate2 (once)", f"正在转换 {checkpoint.name}（仅一次）")
        with whole_folder(folder) as draft:
            converter = ctranslate2.converters.TransformersConverter(str(checkpoint.folder))
            converter.convert(str(draft), quantization=_COMPUTE_TYPES[precision], force=True)
    return folder


class Seq2SeqEngine(WholeBatchEngine):
    def __init__(self, folder: Path, codec: Codec, precision: str, device: torch.device, threads: int) -> None:
        workers = side_by_side(threads, is_cpu=device.type == "cpu")
        # A batch cannot be interrupted, so one worker more stands by for somebody who is waiting. They share weights.
        self.lanes = workers + 1
        capacity = _BATCH_TOKENS * (1 if device.type == "cpu" else 8)
        super().__init__(
            codec,
            name="ctranslate2",
            precision=precision,
            device=str(device),
            capacity=capacity,
            max_rows=capacity // 8,
        )
        self._translator = ctranslate2.Translator(
            str(folder),
            device=device.type,
            device_index=device.index or 0,
            compute_type=_COMPUTE_TYPES[precision],
            inter_threads=self.lanes,
            intra_threads=threads // workers,
        )

    def _generate(self, prompts: list[list[int]], decoding: Decoding, first_output: int | None) -> list[list[int]]:
        tokenizer = self.codec.tokenizer
        prefix = [] if first_output is None else [tokenizer.convert_ids_to_tokens(first_output)]
        results = self._translator.translate_batch(
            [tokenizer.convert_ids_to_tokens(prompt) for prompt in prompts],
            target_prefix=[prefix] * len(prompts) if prefix else None,
            beam_size=decoding.beams,
            repetition_penalty=decoding.repetition_penalty,
            max_decoding_length=decoding.max_tokens,
            min_decoding_length=decoding.min_tokens,
            max_input_length=0,
            return_end_token=True,
        )
        return [tokenizer.convert_tokens_to_ids(result.hypotheses[0]) for result in results]

    def verify(self, checkpoint: Checkpoint, prompts: Sequence[Prompt]) -> None:
        """Score this engine's own outputs here and in transformers, and raise `Mismatch` if the two disagree."""
        model = load_weights(checkpoint, torch.float32, torch.device("cpu"))
        spell = self.codec.tokenizer.convert_ids_to_tokens
        gaps: list[float] = []
        for request, output in self.step([self.prepare(prompt, Decoding(24)) for prompt in prompts]):
            if isinstance(output, Exception):
                raise output
            words = [token for token in output.tokens if token not in self.codec.stop_ids]
            scored = self._translator.score_batch([spell(request.tokens)], [spell(words)], max_input_length=0)[0]
            labels = torch.tensor([[*words, self.codec.tokenizer.eos_token_id]])
            logits = model(input_ids=torch.tensor([request.tokens]), labels=labels).logits
            expected = logits.log_softmax(-1).gather(-1, labels[..., None]).flatten()
            gaps += (expected - torch.tensor(scored.log_probs)).abs().tolist()
        gap = sum(gaps) / len(gaps)
        if not gap < (0.05 if self.precision == "fp32" else 0.3):
            raise Mismatch(f"its log-probabilities are {gap:.2f} from the model's own, on average")
