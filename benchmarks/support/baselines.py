"""transformers' `generate`, as people call it. The recipe is batches of 16 in input order, 4 beams, full precision."""

import torch
from transformers import (
    AutoConfig,
    AutoModelForCausalLM,
    AutoModelForSeq2SeqLM,
    ContinuousBatchingConfig,
    GenerationConfig,
    LogitsProcessorList,
)

from benchmarks.support.harness import device, measure

BATCH = 16


def _batches(prompts, size, by_length):
    order = sorted(range(len(prompts)), key=lambda index: len(prompts[index])) if by_length else range(len(prompts))
    return [order[start : start + size] for start in range(0, len(prompts), size)]


def _forcing(lengths, beams, prompt_width, stop):
    """Ends each row's output at exactly its length, as a model that knew the answer would."""
    ends = torch.tensor(lengths, device=device()).repeat_interleave(beams) + prompt_width - 1

    def force(tokens, scores):
        due = ends <= tokens.shape[1]
        scores[due] = -1e4
        scores[:, stop] = torch.where(due, 0.0, -torch.inf)
        return scores

    return LogitsProcessorList([force])


class Generator:
    """A model as transformers loads it, in full precision."""

    def __init__(self, folder, stop_ids=None):
        self._is_decoder = not AutoConfig.from_pretrained(folder).is_encoder_decoder
        loader = AutoModelForCausalLM if self._is_decoder else AutoModelForSeq2SeqLM
        self._model = loader.from_pretrained(folder, dtype=torch.float32).to(device())
        self._stop_ids = stop_ids or [self._model.config.eos_token_id]

    def run(self, prompts, *, by_length=False, lengths=None, **decoding):
        """Measures lists of tokens going through `generate`. With `lengths`, each output is forced to its own."""
        decoding = {"do_sample": False, "eos_token_id": self._stop_ids, "pad_token_id": self._stop_ids[0]} | decoding

        def work():
            outputs = {}
            for batch in _batches(prompts, BATCH, by_length):
                forced = [lengths[index] for index in batch] if lengths else None
                written = self._generate([prompts[index] for index in batch], forced, decoding)
                outputs.update(zip(batch, written, strict=True))
            return [outputs[index] for index in range(len(prompts))]

        self._generate(prompts[:1], [2], decoding)
        return measure(work, len(prompts))

    def _generate(self, prompts, lengths, decoding):
        width = max(map(len, prompts))
        start = width if self._is_decoder else 1

        def padded(row):
            gap = [0] * (width - len(row))
            return gap + row if self._is_decoder else row + gap

        forcing = _forcing(lengths, decoding.get("num_beams", 1), start, self._stop_ids[0]) if lengths else None
        return self._model.generate(
            input_ids=torch.tensor([padded(prompt) for prompt in prompts], device=device()),
            attention_mask=torch.tensor([padded([1] * len(prompt)) for prompt in prompts], device=device()),
            max_new_tokens=max(lengths) if lengths else 2 * width + 16,
            logits_processor=forcing,
            **decoding,
        )[:, start:].tolist()


def generate_batch(folder, prompts, lengths):
    """transformers' continuous batching, through its manager, so that each row has its own length.

    It is greedy, in half precision on a GPU, and drops the repetition penalty.
    """
    on_gpu = device() == "cuda"
    model = AutoModelForCausalLM.from_pretrained(folder, dtype=torch.bfloat16 if on_gpu else torch.float32).to(device())
    sizes = ContinuousBatchingConfig() if on_gpu else ContinuousBatchingConfig(num_blocks=64, max_batch_tokens=512)
    config = GenerationConfig(do_sample=False, eos_token_id=-1, max_new_tokens=max(lengths))
    with model.continuous_batching_context_manager(config, continuous_batching_config=sizes) as manager:

        def run(prompts, lengths):
            for prompt, length in zip(prompts, lengths, strict=True):
                manager.add_request(prompt, max_new_tokens=length)
            outputs = [manager.get_result(timeout=300).generated_tokens for _ in prompts]
            assert sorted(map(len, outputs)) == sorted(lengths)
            return outputs

        run(prompts[:1], [2])
        return measure(lambda: run(prompts, lengths), len(prompts))
