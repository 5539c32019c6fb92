from contextlib import closing

import numpy as np
import pytest
import torch
from sentence_transformers import SentenceTransformer
from sentence_transformers.sentence_transformer import modules
from transformers import BertConfig, BertModel, BertTokenizer

from inference.core.errors import ModelError
from inference.core.settings import load_settings
from inference.jobs.embedding import Embedder

TEXTS = ["red cup", "a " * 100, "杯", "cup " * 9, " ", "red cup"]


def save_embedder(folder, kind="layered"):
    """Random weights. The layered kind has all that a hand-written mean of the last layer would get wrong."""
    torch.manual_seed(0)
    (encoder := folder / "encoder").mkdir(parents=True)
    (encoder / "vocab.txt").write_text("[PAD]\n[UNK]\n[CLS]\n[SEP]\n[MASK]\nred\ncup\na\nquery\n:")
    sizes = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 16}
    BertModel(BertConfig(vocab_size=10, initializer_range=0.5, **sizes)).save_pretrained(encoder)
    if kind == "plain":
        return encoder
    if kind == "static":
        parts = [modules.StaticEmbedding(BertTokenizer.from_pretrained(encoder), embedding_dim=8)]
    else:
        parts = [modules.Transformer(str(encoder), max_seq_length=32), modules.Pooling(16, "cls")]
        parts += [modules.Dense(16, 8), modules.Normalize()]
    model = SentenceTransformer(modules=parts, prompts={"query": "query: "}, default_prompt_name="query", device="cpu")
    model.save(str(folder / "model"), create_model_card=False)
    return folder / "model"


@pytest.mark.parametrize("kind", ["layered", "plain", "static"])
def test_any_kind_of_model_gives_what_its_library_gives(tmp_path, kind):
    folder = save_embedder(tmp_path, kind)
    with closing(Embedder(load_settings({"embedding_model": folder, "devices": "cpu"}))) as embedder:
        outputs = embedder.embed(TEXTS)
    expected = SentenceTransformer(str(folder), device="cpu").encode(TEXTS)
    np.testing.assert_allclose([own.scores for own in outputs], expected, atol=1e-5)
    assert [at for at, own in enumerate(outputs) if own.cut_off] == ([1] if kind == "layered" else [])


def test_a_model_without_its_pooling_is_refused(tmp_path):
    folder = save_embedder(tmp_path)
    (folder / "1_Pooling").rename(folder / "elsewhere")
    with pytest.raises(ModelError, match="1_Pooling is missing"):
        Embedder(load_settings({"embedding_model": folder})).embed(["cup"])


@pytest.mark.gpu
@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
def test_on_a_gpu(tmp_path):
    from inference.engines.memory import device_memory

    folder = save_embedder(tmp_path)
    with closing(Embedder(load_settings({"embedding_model": folder, "devices": "cuda"}))) as embedder:
        outputs = embedder.embed(TEXTS)
        assert device_memory()[0][0] > 0
    expected = SentenceTransformer(str(folder), device="cpu").encode(TEXTS)
    np.testing.assert_allclose([own.scores for own in outputs], expected, atol=1e-3)
