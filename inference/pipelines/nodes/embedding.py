"""The node that turns a text into a vector, or says how near two texts are."""

from collections.abc import Sequence

import numpy as np

from inference.core.message import Message
from inference.pipelines.context import Context
from inference.pipelines.node import Node, Row, option
from inference.pipelines.nodes.text import COLUMN


class Embed(Node):
    type = "embed"
    title = Message("Embed", "文本向量")
    summary = Message(
        "Writes a text's vector, or how near it is in meaning to another column.",
        "写入文本的向量，或它与另一列的语义相似度。",
    )
    batches_at_once = 2

    column: str = option(help=COLUMN)
    against: str = option(
        "", Message("Write the cosine with this column instead.", "改为写入与这一列的余弦相似度。"), reads=True
    )
    output: str = option("", Message("Default: embedding, or similarity.", "默认为 embedding 或 similarity。"))

    def __post_init__(self) -> None:
        self.output = self.output or ("similarity" if self.against else "embedding")

    def load(self, context: Context) -> None:
        self._embedder = context.embedder()
        self._embedder.load()

    def run(self, rows: Sequence[Row]) -> None:
        columns = self.reads()
        filled = [row for row in rows if all(row.text(column).strip() for column in columns)]
        texts = list(dict.fromkeys(row.text(column) for row in filled for column in columns))
        vectors = dict(zip(texts, self._embedder.embed(texts, is_bulk=True), strict=True))
        for row in filled:
            one, *others = (np.asarray(vectors[row.text(column)].scores) for column in columns)
            row[self.output] = _cosine(one, others[0]) if others else one


def _cosine(one: np.ndarray, other: np.ndarray) -> float:
    return round(float(one @ other / (np.linalg.norm(one) * np.linalg.norm(other) or 1)), 3)
