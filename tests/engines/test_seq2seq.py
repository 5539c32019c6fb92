"""Encoder-decoder families: T5 with real weights, the others with random ones."""

import io
import json

import pytest
import sentencepiece
import torch
import transformers

from inference.core.languages import all_languages
from inference.engines import seq2seq
from inference.engines.protocol import Decoding, Mismatch, Prompt
from inference.translation.profile import describe
from tests.conftest import T5
from tests.support.engines import TEXTS, builder_for, load_engine, run_tasks

SIZES = {
    "d_model": 64,
    "init_std": 0.1,
    **dict.fromkeys(("encoder_layers", "decoder_layers"), 1),
    **dict.fromkeys(("encoder_attention_heads", "decoder_attention_heads"), 2),
    **dict.fromkeys(("encoder_ffn_dim", "decoder_ffn_dim"), 64),
}


def write_vocabulary(folder, first, last=()):
    folder.mkdir()
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(TEXTS), model_writer=model, vocab_size=70, hard_vocab_limit=False, minloglevel=2
    )
    (folder / "pieces.spm").write_bytes(model.getvalue())
    processor = sentencepiece.SentencePieceProcessor(model_proto=model.getvalue())
    tokens = [*first, *map(processor.id_to_piece, range(3, len(processor))), *last]
    vocabulary = {token: index for index, token in enumerate(tokens)}
    (folder / "vocab.json").write_text(json.dumps(vocabulary))
    return str(folder / "vocab.json"), str(folder / "pieces.spm"), vocabulary


def save_marian(folder, steering=()):
    vocab, pieces, vocabulary = write_vocabulary(folder, ["</s>", "<unk>", *steering], ["<pad>"])
    target = "gmw" if steering else "de"
    transformers.MarianTokenizer(pieces, pieces, vocab, source_lang="en", target_lang=target).save_pretrained(folder)
    pad = vocabulary["<pad>"]
    config = transformers.MarianConfig(
        vocab_size=pad + 1, pad_token_id=pad, decoder_start_token_id=pad, activation_function="swish", **SIZES
    )
    transformers.MarianMTModel(config).save_pretrained(folder)


def save_m2m100(folder, nllb=False):
    vocab, pieces, vocabulary = write_vocabulary(folder, ["<s>", "<pad>", "</s>", "<unk>"])
    if nllb:
        tokenizer = transformers.NllbTokenizer(vocab=vocabulary, merges=[])
        size = len(tokenizer)
    else:
        tokenizer = transformers.M2M100Tokenizer(vocab, pieces)
        tokenizer.add_special_tokens({"extra_special_tokens": list(tokenizer.lang_code_to_token.values())})
        size = len(vocabulary) + 108
    tokenizer.save_pretrained(folder)
    config = transformers.M2M100Config(vocab_size=size, **SIZES)
    transformers.M2M100ForConditionalGeneration(config).save_pretrained(folder)


@pytest.mark.parametrize(
    ("save", "targets", "source_token", "target_token"),
    [
        (save_marian, {"de"}, "", ""),
        (lambda folder: save_marian(folder, [">>deu<<", ">>nld<<"]), {"de", "nl"}, ">>deu<<", ""),
        (save_m2m100, {"de", "zh", "kk"}, "__en__", "__de__"),
        (lambda folder: save_m2m100(folder, nllb=True), {"de", "zh-Hant", "bo", "ug", "yue"}, "eng_Latn", "deu_Latn"),
    ],
    ids=["marian", "marian with several targets", "m2m100", "nllb"],
)
def test_families(tmp_path, save, targets, source_token, target_token):
    torch.manual_seed(0)
    save(tmp_path / "model")
    builder = builder_for(tmp_path / "model", precision="full")
    profile = describe(builder.checkpoint, builder.codec.reserved_tokens)
    assert targets <= set(profile.targets)
    prompts = [profile.prompt(text, all_languages()["en"], all_languages()["de"]) for text in TEXTS[3:]]
    assert (prompts[0].source_token, prompts[0].target_token) == (source_token, target_token)

    tasks = [(prompt, Decoding(8)) for prompt in prompts]
    tuned, plain = (run_tasks(builder.load(build, prompts), tasks) for build in builder.builds())
    assert [output.text for output in tuned] == [output.text for output in plain]
    if target_token:
        assert builder.codec.tokenizer.convert_ids_to_tokens(tuned[0].tokens[0]) == target_token
        assert target_token not in tuned[0].text


def test_t5_is_converted_once(t5, monkeypatch):
    monkeypatch.setattr(seq2seq.ctranslate2.converters, "TransformersConverter", None)
    task = (Prompt("translate English to French: ", "The house is red."), Decoding(20))
    assert run_tasks(load_engine(T5), [task])[0].text == "La maison est rouge."


def test_t5_offers_only_its_own_languages(t5):
    assert (t5.profile.sources, t5.profile.targets) == (("en",), ("de", "fr", "ro"))


def test_a_conversion_that_computes_something_else_is_caught(t5, monkeypatch):
    load = seq2seq.load_weights

    def another_model(*arguments):
        model = load(*arguments)
        model.encoder.final_layer_norm.weight.mul_(0.2)
        return model

    monkeypatch.setattr(seq2seq, "load_weights", another_model)
    with pytest.raises(Mismatch):
        load_engine(T5, [Prompt("translate English to German: ", TEXTS[1])])
