"""The baseline of `benchmarks.service`: FastAPI in front of transformers, one text a call."""

import argparse
import asyncio
import gc
import itertools
import socket
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from functools import cache
from pathlib import Path

import torch
import uvicorn
from fastapi import FastAPI, Request
from pydantic import BaseModel
from transformers import AutoModel, AutoModelForSeq2SeqLM, AutoModelForSequenceClassification, AutoTokenizer

import duiyi
from benchmarks.support.harness import device

app = FastAPI()
# One call at a time with every core, which is this design's best: FastAPI's forty threads would fight over them.
_turns = ThreadPoolExecutor(1)
_calls = itertools.count(1)


class Pair(BaseModel):
    address1: str
    address2: str


@cache
def _loaded(loader, role):
    name = getattr(app.state.models, role)
    return AutoTokenizer.from_pretrained(name), loader.from_pretrained(name, dtype=torch.float32).to(device()).eval()


async def _in_turn(request, work):
    """Not for a caller who has left by then, so that a sampled run does not spoil the next."""
    async with app.state.turn:
        if not await request.is_disconnected():
            return await asyncio.wrap_future(_turns.submit(torch.inference_mode()(work)))
    return None


@app.post("/api/v1/translate")
async def translate(body: dict, request: Request):
    def work():
        tokenizer, model = _loaded(AutoModelForSeq2SeqLM, "translation")
        inputs = tokenizer(f"translate English to German: {body['texts'][0]}", return_tensors="pt").to(device())
        tokens = model.generate(**inputs, num_beams=4, max_new_tokens=2 * inputs.input_ids.shape[1] + 16)
        return {"translations": [{"text": tokenizer.decode(tokens[0], skip_special_tokens=True)}]}

    return await _in_turn(request, work)


@app.post("/v1/embeddings")
async def embed(body: dict, request: Request, clean_up: bool = False):
    def work():
        tokenizer, model = _loaded(AutoModel, "embedding")
        inputs = tokenizer(body["input"], truncation=True, max_length=128, return_tensors="pt").to(device())
        vector = model(**inputs).last_hidden_state[0].mean(0).tolist()
        if clean_up and next(_calls) % 10 == 0:
            gc.collect()
            torch.cuda.empty_cache()
        return {"data": [{"embedding": vector}]}

    return await _in_turn(request, work)


@app.post("/match")
def match(pair: Pair):
    return asdict(duiyi.match(pair.address1, pair.address2))


@app.post("/match/model")
async def classify(pair: Pair, request: Request):
    def work():
        tokenizer, model = _loaded(AutoModelForSequenceClassification, "pairs")
        inputs = tokenizer(pair.address1, pair.address2, truncation=True, max_length=128, return_tensors="pt")
        return {"scores": model(**inputs.to(device())).logits.softmax(-1)[0].tolist()}

    return await _in_turn(request, work)


def main():
    parser = argparse.ArgumentParser()
    for name in ("translation", "embedding", "pairs", "ready-file"):
        parser.add_argument(f"--{name}")
    app.state.models, app.state.turn = parser.parse_args(), asyncio.Lock()
    listener = socket.create_server(("127.0.0.1", 0), backlog=4096)
    ready = Path(app.state.models.ready_file)
    ready.with_suffix(".part").write_text(f"http://127.0.0.1:{listener.getsockname()[1]}")
    ready.with_suffix(".part").rename(ready)
    uvicorn.Server(uvicorn.Config(app, log_level="error", timeout_keep_alive=600)).run([listener])


if __name__ == "__main__":
    main()
