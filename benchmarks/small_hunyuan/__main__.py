"""Trains a small Hunyuan on shop sentences. FOLDER gets the model, and unseen.tsv: sentences that it never saw."""

import argparse
import random
import time
from pathlib import Path

import torch
from transformers import HunYuanDenseV1ForCausalLM

from benchmarks.small_hunyuan.lessons import Lessons
from benchmarks.small_hunyuan.training import STEPS, batches, train
from benchmarks.support.shapes import hunyuan_config, shape
from benchmarks.support.tokenizer import train_tokenizer
from inference.core.catalogue import FAMILIES
from inference.engines import memory
from inference.engines.checkpoint import Checkpoint
from inference.engines.codec import Codec
from inference.engines.protocol import Decoding
from inference.engines.weights import quietly

SEED = 1
UNSEEN_ROWS = 600
_SHAPE = shape(layers=3, hidden=128, heads=4, key_heads=2, intermediate=256, head_dim=32)


def build(folder):
    started, chance = time.monotonic(), random.Random(SEED)
    torch.manual_seed(SEED)
    tokenizer = train_tokenizer("1.8B")
    model = HunYuanDenseV1ForCausalLM(hunyuan_config(_SHAPE, tokenizer))
    tokenizer.save_pretrained(folder)
    codec = Codec(Checkpoint(folder.name, folder, model.config.to_dict(), FAMILIES["hy-mt3"], revision=""))
    lessons = Lessons(chance, UNSEEN_ROWS)

    def draw_tokens():
        prompt, answer = lessons.draw()
        answer_tokens = [*tokenizer.encode(answer, add_special_tokens=False), tokenizer.eos_token_id]
        return codec.encode(prompt, Decoding(1)).tokens, answer_tokens

    def show(step, loss):
        print(f"step {step} of {STEPS}: loss {loss:.4f} after {time.monotonic() - started:.0f} s", flush=True)

    train(model, batches(draw_tokens, chance), show)
    model.to(torch.bfloat16).save_pretrained(folder)  # as the real weights are stored
    rows = [("zh", "en"), *lessons.unseen]
    (folder / "unseen.tsv").write_text("".join(f"{zh}\t{en}\n" for zh, en in rows), encoding="utf-8")


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.small_hunyuan", description=__doc__)
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    folder = parser.parse_args().folder
    memory.keep_freed_memory()
    with quietly():
        build(folder)


if __name__ == "__main__":
    main()
