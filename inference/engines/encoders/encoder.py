"""A BERT encoder that gives a vector for each token, in int8 on CTranslate2. It needs no torch."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import ctranslate2
import numpy as np
from tokenizers import Tokenizer

from inference.core.cores import cpu_threads
from inference.core.errors import ModelError, first_line
from inference.core.settings import Settings
from inference.core.stage import STAGE
from inference.core.storage import whole_folder
from inference.engines.checkpoint import Layout, fingerprint, locate_model

_FILES = ("config.json", "tokenizer.json", "model.safetensors")
LAYOUT = Layout((), lambda folder: next((name for name in _FILES if not (folder / name).exists()), None), _FILES)
# A longer text is read in parts of about equal length, since the encoders were trained on sentences.
_WINDOW = 200
_BATCH_TOKENS = 400

Vectors = np.ndarray[Any, np.dtype[np.float32]]


class Tokens(NamedTuple):
    ids: list[int]
    # Where each lies in the text.
    spans: list[tuple[int, int]]


class Encoder:
    def __init__(self, name: str, layers: int, settings: Settings) -> None:
        """Only the first so many `layers` are run."""
        folder = locate_model(name, settings, LAYOUT)
        threads = cpu_threads(settings)
        # How many threads may call `read` at once with profit.
        self.workers = min(threads, 4)
        try:
            converted = _converted(name, folder, layers, settings.data_folder)
            self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
            self._model = ctranslate2.Encoder(
                str(converted), compute_type="int8", inter_threads=self.workers, intra_threads=threads // self.workers
            )
        except Exception as error:
            raise ModelError(f"Cannot load {name} as an encoder: {first_line(error)}") from error
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        self._first, self._last = self._tokenizer.encode("").ids

    def tokenise(self, text: str) -> Tokens:
        encoded = self._tokenizer.encode(text.encode("utf-8", "replace").decode(), add_special_tokens=False)
        return Tokens(encoded.ids, encoded.offsets)

    def read(self, texts: Sequence[Tokens]) -> list[Vectors]:
        """For each text, which must have tokens, a row for each token."""
        parts = [np.array_split(text.ids, -(-len(text.ids) // _WINDOW)) for text in texts]
        vectors = iter(self._read_parts([part.tolist() for of_text in parts for part in of_text]))
        return [np.concatenate([next(vectors) for _ in of_text]) for of_text in parts]

    def _read_parts(self, parts: list[list[int]]) -> list[Vectors]:
        waiting = sorted(range(len(parts)), key=lambda number: -len(parts[number]))
        vectors: dict[int, Vectors] = {}
        while waiting:
            count = max(1, _BATCH_TOKENS // (len(parts[waiting[0]]) + 2))
            batch, waiting = waiting[:count], waiting[count:]
            output = self._model.forward_batch([[self._first, *parts[number], self._last] for number in batch])
            for number, padded in zip(batch, np.array(output.last_hidden_state), strict=True):
                vectors[number] = padded[1 : len(parts[number]) + 1]
        return [vectors[number] for number in range(len(parts))]


def _converted(name: str, source: Path, layers: int, home: Path) -> Path:
    """The folder of the converted encoder. Its name holds the format's version."""
    folder = home / "converted" / f"v1-ct{ctranslate2.__version__.split('.')[0]}-{fingerprint(source)}-{layers}-layers"
    if not folder.exists():
        STAGE.announce(f"Converting {name} to int8 (once)", f"正在将 {name} 转换为 int8（仅一次）")
        with whole_folder(folder) as draft:
            # It imports torch, which a start that has nothing to convert is spared.
            from inference.engines.encoders.conversion import convert

            convert(source, layers, draft)
    return folder
