"""The exact prompt and stop tokens of each Hunyuan generation and chat frame."""

import json
import shutil

import pytest

from benchmarks.support.random_models import save_hunyuan
from inference.core.errors import InputError
from inference.core.languages import all_languages
from inference.engines.protocol import Decoding, Prompt
from inference.translation.profile import describe
from tests.support.engines import builder_for, load_engine, run_tasks

SMALL = "<｜hy_begin▁of▁sentence｜><｜hy_User｜>{}<｜hy_Assistant｜>"
SMALL_NO_REPLY = "<｜hy_begin▁of▁sentence｜><｜hy_User｜>{}<｜hy_place▁holder▁no▁8｜>"
LARGE = "<|startoftext|>{}<|extra_0|>"
SMALL_STOP = "<｜hy_place▁holder▁no▁2｜>"
ZH_2 = "将以下文本翻译为 德语，注意只需要输出翻译后的结果，不要额外解释：\n\n竹制砧板"
ZH_15 = "将以下文本翻译为德语，注意只需要输出翻译后的结果，不要额外解释：\n\n竹制砧板"
ZH_1 = "把下面的文本翻译成德语，不要额外解释。\n\n竹制砧板"
EN_2 = (
    "Translate the following text into German. Note that you should only output the translated result without any "
    "additional explanation:\n\nBamboo board"
)
EN_1 = "Translate the following segment into German, without additional explanation.\n\nBamboo board"


def profile_of(folder, **given):
    builder = builder_for(folder, **given)
    return describe(builder.checkpoint, builder.codec.reserved_tokens), builder.codec


@pytest.mark.parametrize(
    ("name", "frame", "framed", "stop", "chinese", "english"),
    [
        ("Hunyuan-MT-7B", "7B", LARGE, "<|eos|>", ZH_1, EN_1),
        ("HY-MT1.5-1.8B", "1.8B", SMALL_NO_REPLY, SMALL_STOP, ZH_15, EN_1),
        ("HY-MT1.5-7B", "7B", LARGE, "<|eos|>", ZH_15, EN_1),
        ("Hy-MT2-1.8B", "1.8B", SMALL, SMALL_STOP, ZH_2, EN_2),
        ("Hy-MT2-7B", "7B", LARGE, "<|eos|>", ZH_2, EN_2),
        ("Hy-MT3-30B-A3B", "30B", SMALL, "<｜hy_eos｜>", ZH_2, EN_2),
        ("renamed", "1.8B", SMALL, SMALL_STOP, ZH_2, EN_2),
    ],
)
def test_prompts_and_stop_tokens(tmp_path, name, frame, framed, stop, chinese, english):
    profile, codec = profile_of(save_hunyuan(tmp_path / name, frame=frame))
    languages = all_languages()
    for source, text, expected in (("zh", "竹制砧板", chinese), ("en", "Bamboo board", english)):
        request = codec.encode(profile.prompt(text, languages[source], languages["de"]), Decoding(5))
        assert codec.tokenizer.decode(request.tokens) == framed.format(expected)
    assert codec.tokenizer.convert_ids_to_tokens(codec.stop_ids) == [stop]
    assert profile.family.repetition_penalty == 1.05


@pytest.mark.parametrize(("frame", "framed"), [("1.8B", SMALL), ("7B", LARGE)])
def test_a_checkpoint_without_a_template_gets_its_known_frame(tmp_path, frame, framed):
    (save_hunyuan(tmp_path, frame=frame) / "chat_template.jinja").unlink()
    codec = builder_for(tmp_path).codec
    assert codec.tokenizer.decode(codec.encode(Prompt("Say: ", "hi"), Decoding(5)).tokens) == framed.format("Say: hi")


def test_generation_ends_at_a_stop_token_of_the_checkpoint(tiny_hunyuan, tmp_path):
    task = (Prompt("Say: ", "hi"), Decoding(8))
    unstopped = run_tasks(load_engine(tiny_hunyuan), [task])[0]
    shutil.copytree(tiny_hunyuan, tmp_path, dirs_exist_ok=True)
    (tmp_path / "generation_config.json").write_text(json.dumps({"eos_token_id": [unstopped.tokens[3]]}))
    stopped = run_tasks(load_engine(tmp_path), [task])[0]
    assert (unstopped.cut_off, stopped.cut_off, stopped.tokens) == (True, False, unstopped.tokens[:4])


def test_a_code_means_one_script_under_every_generation(tiny_hunyuan):
    second, third = (profile_of(tiny_hunyuan, family=family)[0] for family in ("hy-mt2", "hy-mt3"))
    assert (len(second.targets), len(third.targets)) == (38, 102)
    assert {"bo", "ug", "kk-Arab", "mn-Mong", "yue", "zh-Hant"} <= set(second.targets)

    def asked_for(profile, code):
        return profile.prompt("", None, profile.target(code)).instruction.split("into ")[1].split(".")[0]

    assert [asked_for(second, "kk-Arab"), asked_for(third, "kk-Arab")] == ["Kazakh", "Arabic Kazakh"]
    assert [asked_for(third, "kk"), asked_for(third, "mn-Cyrl")] == ["Cyrillic Kazakh", "Cyrillic Mongolian"]
    with pytest.raises(InputError, match="Did you mean kk-Arab"):
        second.target("kk")
