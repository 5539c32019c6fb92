"""transformers' `generate`, as people call it. The recipe is batches of 16 in input order, 4 beams, full precision."""

import torch
from transformers import (
    AutoModelForCausalLM,
    AutoModelForSeq2SeqLM,
    ContinuousBatchingConfig,
    GenerationConfig,
    LogitsProcessorList,
)

from benchmarks.harness import device, measure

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


def generate(folder, prompts, *, beams, by_length, lengths=None, repetition_penalty=1.0):
    """Runs token lists through a decoder, forced to `lengths`, or with no lengths through an encoder-decoder."""
    loader = AutoModelForCausalLM if lengths else AutoModelForSeq2SeqLM
    model = loader.from_pretrained(folder, dtype=torch.float32).to(device())
    stop = model.config.eos_token_id

    def run(batch, limit=None):
        rows = [prompts[index] for index in batch]
        width = max(map(len, rows))
        pad = (
            (lambda row, fill: [fill] * (width - len(row)) + row)
            if lengths
            else (lambda row, fill: row + [fill] * (width - len(row)))
        )
        forced = [lengths[index] for index in batch] if lengths else None
        return model.generate(
            input_ids=torch.tensor([pad(row, 0) for row in rows], device=device()),
            attention_mask=torch.tensor([pad([1] * len(row), 0) for row in rows], device=device()),
            do_sample=False,
            num_beams=beams,
            repetition_penalty=repetition_penalty,
            max_new_tokens=limit or (max(forced) if forced else 2 * width + 16),
            logits_processor=_forcing(forced, beams, width, stop) if forced else None,
        )[:, width if lengths else 1 :].tolist()

    def work():
        outputs = {}
        for batch in _batches(prompts, BATCH, by_length):
            outputs.update(zip(batch, run(batch), strict=True))
        return [outputs[index] for index in range(len(prompts))]

    run([0], limit=2)
    return measure(work, len(prompts))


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
