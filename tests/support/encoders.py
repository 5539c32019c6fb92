"""Small encoders with random weights: for embeddings, and for pairs of addresses."""

import json

import torch
from sentence_transformers import SentenceTransformer
from sentence_transformers.sentence_transformer import modules
from transformers import BertConfig, BertForSequenceClassification, BertModel, BertTokenizer

from tests.support.addresses import PAIRS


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


MGEO_ORDER = {"exact_match": 0, "not_match": 1, "partial_match": 2}


def save_bert(folder, labels=3, *, as_mgeo=False, favoured=None, spread=0.4, **files):
    """Its scores depend on its input, unless one output is `favoured`. Gives a function that scores as torch does."""
    folder.mkdir()
    torch.manual_seed(0)
    vocabulary = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *sorted(set(str(PAIRS)))]
    (folder / "vocab.txt").write_text("\n".join(vocabulary), "utf-8")
    names = {"id2label": dict(enumerate(labels))} if isinstance(labels, list) else {"num_labels": labels}
    sizes = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 64}
    model = BertForSequenceClassification(
        BertConfig(vocab_size=len(vocabulary), initializer_range=spread, **sizes, **names)
    ).eval()
    if favoured is not None:
        model.classifier.bias.data[favoured] = 30
    if as_mgeo:
        model.config.save_pretrained(folder)
        weights = {
            name.replace("bert.", "bert.text_encoder.", 1): weight for name, weight in model.state_dict().items()
        }
        torch.save(weights | {"bert.text_encoder.encoder.gis_extra": torch.zeros(2)}, folder / "pytorch_model.bin")
    else:
        model.save_pretrained(folder)
    for name, content in files.items():
        (folder / f"{name}.json").write_text(json.dumps(content))
    tokenizer = BertTokenizer.from_pretrained(folder)
    return lambda pair: model(**tokenizer(*pair, return_tensors="pt")).logits.softmax(-1)[0].tolist()
