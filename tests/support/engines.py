"""Short ways to load and drive real engines."""

import queue

import torch
from transformers import AutoModelForCausalLM

from inference.core.languages import all_languages
from inference.core.settings import load_settings
from inference.engines.builds import Builder
from inference.engines.checkpoint import find_checkpoint
from inference.engines.protocol import Decoding, Prompt
from inference.serving.batching.batcher import Batcher
from inference.serving.batching.waiting import Priority, Ticket
from inference.translation.profile import describe

INSTRUCTION = "Translate the following text into German. Give only the translation:\n\n"
TEXTS = [
    "Red cup",
    "The kettle switches itself off as soon as the water inside has come to the boil, so you can leave the room.",
    "这款背包可以装下15寸电脑。",
    "We ship on Monday.",
    "Thank you!",
    "Wash the filter by hand and let it dry.",
]
PROMPTS = [Prompt(INSTRUCTION if index % 3 else "Say this in French: ", text) for index, text in enumerate(TEXTS)]
DECODINGS = [Decoding(20), Decoding(16, 1, 1.3), Decoding(14, 4, 1.05), Decoding(12, 2, 1.0, 8)]
TASKS = [(prompt, decoding) for prompt in PROMPTS for decoding in DECODINGS]


def builder_for(model, **given):
    settings = load_settings({"model": str(model), "devices": "cpu", **given})
    return Builder(find_checkpoint(str(model), settings), settings)


def load_engine(model, probes=(), **given):
    builder = builder_for(model, **given)
    return builder.load(builder.builds()[0], probes)


def prompts_for(model, texts):
    """What Duiyi asks this model, for the English of Chinese texts."""
    profile, languages = describe(builder_for(model).checkpoint, ()), all_languages()
    return [profile.prompt(text, languages["zh"], languages["en"]) for text in texts]


def stop_often(engine, chance):
    """Random weights seldom write their stop token. With many, sequences and beams end at different times."""
    vocabulary = range(len(engine.codec.tokenizer))
    engine.codec.stop_ids = chance.sample(vocabulary, len(vocabulary) // 20)


def run_tasks(engine, tasks):
    """Outcomes in order, through a batcher."""
    batcher, done = Batcher(engine), queue.SimpleQueue()
    tickets = [
        Ticket(task, engine.prepare(*task), lambda outcome, at=at: done.put((at, outcome)))
        for at, task in enumerate(tasks)
    ]
    batcher.submit(tickets, Priority.BULK)
    outcomes = dict(done.get(timeout=300) for _ in tasks)
    batcher.close()
    return [outcomes[at] for at in range(len(tasks))]


def generated_alone(model, codec, prompt, decoding):
    tokens = torch.tensor([codec.encode(prompt, decoding).tokens], device=model.device)
    output = model.generate(
        input_ids=tokens,
        attention_mask=torch.ones_like(tokens),
        do_sample=False,
        num_beams=decoding.beams,
        repetition_penalty=decoding.repetition_penalty,
        max_new_tokens=decoding.max_tokens,
        min_new_tokens=decoding.min_tokens,
        eos_token_id=codec.stop_ids,
    )
    return output[0, tokens.shape[1] :].tolist()


def require_same_tokens(engine, model, tasks, codec=None):
    """As transformers' own `generate` gives for each task alone, in one process."""
    plain = AutoModelForCausalLM.from_pretrained(model, dtype=torch.float32)
    outputs = run_tasks(engine, tasks)
    expected = [generated_alone(plain, codec or engine.codec, *task) for task in tasks]
    assert [list(output.tokens) for output in outputs] == expected
    return outputs
