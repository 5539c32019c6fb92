"""A model's first load steps back when a tuned path is wrong."""

import json
import shutil

import pytest
from transformers import AutoConfig, AutoModelForCausalLM

from benchmarks.support.tokenizer import train_tokenizer
from inference.core.errors import ModelError
from inference.core.settings import load_settings
from inference.engines.builds import Builder
from inference.engines.decoder import attention
from inference.engines.decoder.int8.runner import Int8Runner
from inference.translation.models.loading import load_translator
from tests.support.engines import builder_for
from tests.support.scripted import ScriptedEngine, run_lines


@pytest.fixture
def load(tmp_path):
    loaded = []

    def load(model):
        loaded.append(load_translator(load_settings({"model": model, "home": tmp_path / "home", "devices": "cpu"})))
        return loaded[-1]

    yield load
    for translator in loaded:
        translator.close()


def test_a_model_that_loses_masks_everywhere_stays_tuned_and_says_so(load, tiny_hunyuan):
    translator = load(tiny_hunyuan)
    assert translator.engine_label == "decoder (int8, cpu)"
    assert ["loses placeholders" in warning for warning in translator.warnings] == [True]


def test_wrong_int8_steps_back_to_full_precision_and_the_verdict_is_kept(load, small_hunyuan, monkeypatch):
    logits = Int8Runner._logits
    with monkeypatch.context() as patch:
        patch.setattr(Int8Runner, "_logits", lambda self, hidden: logits(self, hidden).clamp(-1, 1))
        first = load(small_hunyuan)
    assert first.engine_label == "decoder (fp32, cpu)"
    assert ["decoder (int8) engine failed its check" in warning for warning in first.warnings] == [True]
    assert run_lines(first, ["竹制砧板"], "zh", "en").translations == ["Bamboo cutting board"]
    second = load(small_hunyuan)
    assert (second.engine_label, second.warnings) == (first.engine_label, first.warnings)


def test_wrong_attention_steps_back_to_plain_generate(load, small_hunyuan, monkeypatch):
    monkeypatch.setattr(attention._InPlaceGroup, "attend", lambda self, query, *_: query)
    monkeypatch.setattr("inference.engines.decoder.int8.runner.Team.run", lambda *_: None)
    translator = load(small_hunyuan)
    assert translator.engine_label == "plain (fp32, cpu)"
    assert run_lines(translator, ["竹制砧板"], "zh", "en").translations == ["Bamboo cutting board"]


def test_builds_that_fail_for_one_cause_give_one_warning(load, small_hunyuan, monkeypatch):
    def lacking(*_):
        raise ModelError("A library is missing")

    monkeypatch.setattr("inference.engines.decoder.loading.load", lacking)
    translator = load(small_hunyuan)
    assert translator.engine.name == "plain"
    assert ["A library is missing" in warning for warning in translator.warnings] == [True]


def test_a_passing_failure_is_not_held_against_the_model(load, small_hunyuan, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(Int8Runner, "_work", lambda *_: bytearray(2**62))
        assert load(small_hunyuan).engine.precision == "fp32"
    assert load(small_hunyuan).engine.precision == "int8"


@pytest.mark.parametrize(
    ("lost", "precision", "mask"),
    [
        ({"int8": "{}"}, "int8", "_1_"),
        ({"int8": "{}_[]X"}, "fp32", "{1}"),
        ({"int8": "{}_[]X", "fp32": "{}_"}, "fp32", "[1]"),
    ],
)
def test_lost_masks_try_another_style_and_then_full_precision(load, tiny_hunyuan, monkeypatch, lost, precision, mask):
    def forgetful(self, build, probes=()):
        engine = ScriptedEngine(lambda text, _: text.translate(dict.fromkeys(map(ord, lost.get(build.precision, "")))))
        engine.precision = build.precision
        return engine

    monkeypatch.setattr(Builder, "load", forgetful)
    translator = load(tiny_hunyuan)
    assert (translator.engine.precision, translator.masker.style.mask(1)) == (precision, mask)
    assert translator.warnings


def test_an_unreadable_record_means_checking_again(load, tiny_hunyuan, tmp_path):
    load(tiny_hunyuan)
    (record,) = (tmp_path / "home/checks").iterdir()
    for content in ("{", "[]", '{"version": 99}'):
        record.write_text(content)
        assert load(tiny_hunyuan).engine.precision == "int8"
        assert json.loads(record.read_text())["version"] == 1


def test_an_architecture_that_is_not_covered_takes_the_plain_path(load, tmp_path):
    tokenizer = train_tokenizer("ChatML")
    config = AutoConfig.for_model("gpt2", vocab_size=len(tokenizer), n_layer=1, n_embd=32, n_head=2, eos_token_id=2)
    AutoModelForCausalLM.from_config(config).save_pretrained(tmp_path / "model")
    tokenizer.save_pretrained(tmp_path / "model")
    assert load(tmp_path / "model").engine.name == "plain"


def edited(model, folder, **changes):
    shutil.copytree(model, folder)
    (folder / "config.json").write_text(json.dumps(json.loads((model / "config.json").read_text()) | changes))
    return folder


def test_a_quantised_build_takes_the_plain_path(tiny_hunyuan, tmp_path):
    folder = edited(tiny_hunyuan, tmp_path / "model", quantization_config={"quant_method": "gptq"})
    assert [build.engine for build in builder_for(folder).builds()] == ["plain"]


def test_missing_weights_are_refused_and_not_made_up(load, tiny_hunyuan, tmp_path):
    with pytest.raises(ModelError, match=r"lacks \d+ of its weights"):
        load(edited(tiny_hunyuan, tmp_path / "model", num_hidden_layers=3))


def test_real_models_pass_on_the_tuned_path(t5, hunyuan):
    assert (t5.engine.name, t5.warnings) == ("ctranslate2", [])
    assert (hunyuan.engine_label, hunyuan.warnings) == ("decoder (int8, cpu)", [])
