"""The encoders for which Duiyi has a scorer."""

from typing import NamedTuple

# The risk from which a translation is flagged. Every scorer is scaled to it.
THRESHOLD = 0.5


class KnownEncoder(NamedTuple):
    # How many of its layers are run. In LaBSE, the last ones serve the sentence and blur its words.
    layers: int
    scorer_file: str
    # Its vocabulary and width, by which a copy in a folder is known.
    shape: tuple[int, int]


LIGHT_ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
# The better first.
ENCODERS = {
    "sentence-transformers/LaBSE": KnownEncoder(9, "labse.safetensors", (501_153, 768)),
    LIGHT_ENCODER: KnownEncoder(12, "minilm.safetensors", (250_037, 384)),
}
