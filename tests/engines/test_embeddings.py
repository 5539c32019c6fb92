from contextlib import closing

import numpy as np
import pytest
import torch
from sentence_transformers import SentenceTransformer

from inference.core.errors import ModelError
from inference.core.settings import load_settings
from inference.jobs.embedding import Embedder
from tests.support.encoders import save_embedder

TEXTS = ["red cup", "a " * 100, "杯", "cup " * 9, " ", "red cup"]


@pytest.mark.parametrize("kind", ["layered", "plain", "static"])
def test_any_kind_of_model_gives_what_its_library_gives(tmp_path, kind):
    folder = save_embedder(tmp_path, kind)
    with closing(Embedder(load_settings({"embedding_model": folder, "devices": "cpu"}))) as embedder:
        outputs = embedder.embed(TEXTS)
    expected = SentenceTransformer(str(folder), device="cpu").encode(TEXTS)
    np.testing.assert_allclose([output.scores for output in outputs], expected, atol=1e-5)
    assert [at for at, output in enumerate(outputs) if output.cut_off] == ([1] if kind == "layered" else [])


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
    np.testing.assert_allclose([output.scores for output in outputs], expected, atol=1e-3)
