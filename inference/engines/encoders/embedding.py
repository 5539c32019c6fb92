"""A sentence-transformers model, run by that library, so that its pooling, prompts and limits are the model's own."""

import copy
import json
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from sentence_transformers import SentenceTransformer

from inference.core.cores import cpu_threads
from inference.core.errors import ModelError, first_line
from inference.core.settings import Settings
from inference.engines import devices
from inference.engines.checkpoint import Layout, locate_model, missing_file
from inference.engines.memory import keep_freed_memory
from inference.engines.padding import alike_in_length
from inference.engines.protocol import Decoding, Ended, Output, Prompt, Request, RequestError
from inference.engines.weights import quietly

# No tokenizer packs more characters than this into a token, on average over a text.
_CHARACTERS_A_TOKEN = 64
_PASS_TOKENS = 200


def _missing_module(folder: Path) -> str | None:
    if not (folder / "modules.json").exists():
        return missing_file(folder)  # the library gives a plain encoder mean pooling
    try:
        for module in json.loads((folder / "modules.json").read_text(encoding="utf-8")):
            module_folder, kind = folder / module["path"], module["type"].rpartition(".")[2]
            if kind == "Transformer" and (missing := missing_file(module_folder)):
                return missing
            if kind != "Normalize" and not module_folder.is_dir():
                return str(module["path"])
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        return "a readable modules.json"
    return None


_LAYOUT = Layout(("onnx/*", "openvino/*", "eval/*"), _missing_module)


class EmbeddingEngine:
    name, precision, lanes = "sentence-transformers", "fp32", 1
    reserved_tokens: frozenset[str] = frozenset()

    def __init__(self, name: str, settings: Settings) -> None:
        folder, device = locate_model(name, settings, _LAYOUT), devices.choose_device(settings)
        keep_freed_memory()
        devices.use_threads(cpu_threads(settings), is_asked=bool(settings.threads))
        try:
            with quietly():
                self._model: Any = SentenceTransformer(
                    str(folder), device=str(device), trust_remote_code=False, local_files_only=True
                ).float()
            self.dimensions: int = self._encode(["a"]).shape[1]
        except Exception as error:
            cause = first_line(error)
            raise ModelError(f"Cannot load {name} as a model of embeddings: {cause}") from error
        self.device = str(device)
        self.capacity = self.step_tokens = 2048 if device.type == "cpu" else 32_768
        self.max_rows = self.capacity // 16
        self.max_tokens = int(min(self._model.max_seq_length or 2**20, 2**20))
        self._prompt = self._model.prompts.get(self._model.default_prompt_name or "") or ""
        # Its own copy: a fast tokenizer changes its settings on each call, and the model's is busy on another thread.
        self._tokenizer, self._lock = copy.deepcopy(self._model.tokenizer), threading.Lock()

    def _encode(self, texts: list[str]) -> Any:
        with devices.naming_out_of_memory():
            return self._model.encode(texts, batch_size=len(texts), show_progress_bar=False)

    def prepare(self, prompt: Prompt, decoding: Decoding) -> Request:
        text = prompt.text.strip()[: self.max_tokens * _CHARACTERS_A_TOKEN]
        with self._lock:
            if callable(self._tokenizer):
                tokens = self._tokenizer(self._prompt + text, verbose=False)["input_ids"]
            else:
                tokens = self._tokenizer.encode(self._prompt + text, add_special_tokens=False).ids
        tokens = tokens[: self.max_tokens + 1]
        return Request(tokens, decoding, len(tokens), text=prompt.text)

    def add(self, request: Request) -> None:
        """Do nothing, since nothing is held between steps."""

    def cancel(self, request: Request) -> None:
        """Do nothing, since nothing is held between steps."""

    def step(self, requests: Sequence[Request]) -> Ended:
        ended: Ended = []
        for alike in alike_in_length(requests, self.device, _PASS_TOKENS):
            vectors = self._encode([request.text for request in alike]).astype("<f4")
            for request, vector in zip(alike, vectors, strict=True):
                read = len(request.tokens)
                output = Output("", cut_off=read > self.max_tokens, scores=vector, read=min(read, self.max_tokens))
                is_sound = np.isfinite(vector).all()
                ended.append((request, output if is_sound else RequestError("The model's output is not a number.")))
        return ended
