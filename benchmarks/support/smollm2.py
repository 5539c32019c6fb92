"""SmolLM2's trained weights, for what random ones cannot show. Not every machine can download them."""

import math

import torch

from inference.core.errors import DownloadError
from inference.core.settings import Settings
from inference.engines.builds import Builder
from inference.engines.checkpoint import find_checkpoint, locate_model
from inference.engines.decoder.attention import Chunk

SMOL = "HuggingFaceTB/SmolLM2-135M-Instruct"


def why_missing():
    """None if the weights are here, or could be fetched."""
    try:
        locate_model(SMOL, Settings())
    except DownloadError as error:
        return str(error)
    return None


def perplexity(rows, precision):
    settings = Settings(precision=precision, devices="cpu")
    builder = Builder(find_checkpoint(SMOL, settings), settings)
    runner = builder.load(builder.builds()[0])._runner
    losses = []
    for start in range(0, len(rows), 16):
        sentences = [builder.codec.tokenizer.encode(row["en"]) for row in rows[start : start + 16]]
        slots = [runner.cache.take(len(tokens)) for tokens in sentences]
        places = [
            (tokens, sentence_slots, at)
            for tokens, sentence_slots in zip(sentences, slots, strict=True)
            for at in range(1, len(tokens))
        ]
        logits = runner.run([Chunk(tokens[at - 1 : at], sentence_slots[:at]) for tokens, sentence_slots, at in places])
        wanted = torch.tensor([tokens[at] for tokens, _, at in places])
        losses += torch.nn.functional.cross_entropy(logits, wanted, reduction="none").tolist()
        for slot in slots:
            runner.cache.give_back(slot)
    return math.exp(sum(losses) / len(losses))
