"""What is known about each family of models: prompts, language names, stop tokens and licence."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from inference.core import prompts
from inference.core.message import Message
from inference.core.prompts import Wording

DEFAULT_MODEL = "tencent/Hy-MT3-1.8B"
DEFAULT_LARGE_MODEL = "tencent/Hy-MT3-7B"
# The same size, a generation earlier. Users may have these on disk, and jobs that began with them.
PREDECESSORS = {DEFAULT_MODEL: "tencent/Hy-MT2-1.8B", DEFAULT_LARGE_MODEL: "tencent/Hy-MT2-7B"}
DEFAULT_EMBEDDING_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
FALLBACK_MODEL = "google-t5/t5-small"
DOWNLOAD_GB = {DEFAULT_MODEL: 3.6, DEFAULT_LARGE_MODEL: 15, DEFAULT_EMBEDDING_MODEL: 0.5, FALLBACK_MODEL: 0.25}
DOWNLOAD_GB["sentence-transformers/LaBSE"] = 1.9
# 15 GB of half-precision weights, a KV cache and working memory.
LARGE_MODEL_BYTES = 20 * 2**30


@dataclass(frozen=True)
class Family:
    name: str
    wording: Wording = prompts.NONE
    # Used instead when either side is Chinese.
    chinese_wording: Wording | None = None
    # None: every language that Duiyi knows, or what the checkpoint itself lists.
    languages: tuple[str, ...] | None = None
    # The model's own (English, Chinese) name for a language, where it is not Duiyi's.
    language_names: Mapping[str, tuple[str, str]] = field(default_factory=dict)
    add_generation_prompt: bool = True
    repetition_penalty: float = 1.0
    # For a retry that samples. These are what Tencent recommends for its dense models; -1 is no limit.
    top_p: float = 0.6
    top_k: int = 20
    stop_tokens: tuple[str, ...] = ()
    # The most tokens of prompt and answer, where its makers state fewer than its config does.
    context_tokens: int | None = None
    # Models trained on single sentences drop the second one of a paragraph.
    sentence_at_a_time: bool = False
    licence: str = Message("See the model's card.", "请查看模型卡。")


# The chat frame of a checkpoint that ships no template, by a token that only its vocabulary holds.
HUNYUAN_FRAMES = {
    "<｜hy_User｜>": ("<｜hy_begin▁of▁sentence｜><｜hy_User｜>", "<｜hy_Assistant｜>"),
    "<|extra_0|>": ("<|startoftext|>", "<|extra_0|>"),
}
_HUNYUAN_STOPS = ("<｜hy_place▁holder▁no▁2｜>", "<|eos|>", "<｜hy_eos｜>")
# For a served model, whose tokenizer is not at hand: text that a chat model may read as a command to itself.
CONTROL_TOKENS = frozenset(
    {
        *_HUNYUAN_STOPS,
        *(
            "<｜hy_begin▁of▁sentence｜>",
            "<｜hy_User｜>",
            "<｜hy_Assistant｜>",
            "<|startoftext|>",
            "<|extra_0|>",
            "<|extra_4|>",
        ),
        *("<|im_start|>", "<|im_end|>", "<|endoftext|>", "<|eot_id|>", "<|start_header_id|>", "<|end_header_id|>"),
        *("<start_of_turn>", "<end_of_turn>", "[INST]", "[/INST]", "<think>", "</think>"),
    }
)
_HUNYUAN_38 = (
    *("zh", "en", "fr", "pt", "es", "ja", "tr", "ru", "ar", "ko", "th", "it", "de", "vi", "ms", "id", "tl", "hi"),
    *("zh-Hant", "pl", "cs", "nl", "km", "my", "fa", "gu", "ur", "te", "mr", "he", "bn", "ta", "uk", "bo"),
    *("kk-Arab", "mn-Mong", "ug", "yue"),
)
# Hy-MT3 added the Cyrillic scripts as new languages, so the plain names of earlier models are read as China's scripts.
_NAMES_BEFORE_MT3 = {"kk-Arab": ("Kazakh", "哈萨克语"), "mn-Mong": ("Mongolian", "蒙古语")}
_COMMUNITY_LICENCE = Message(
    "Tencent's community licence grants nothing in the EU, the UK or South Korea, outputs included, "
    "and needs a separate grant above 100 million monthly users.",
    "腾讯社区许可不适用于欧盟、英国和韩国（含模型输出），月活用户超过一亿需另行申请。",
)


def _hunyuan(name: str, english: Wording, chinese: Wording, licence: str, *, generation: float) -> Family:
    return Family(
        name,
        english,
        chinese,
        languages=_HUNYUAN_38 if generation < 3 else None,
        language_names=_NAMES_BEFORE_MT3 if generation < 3 else {},
        add_generation_prompt=generation >= 2,
        repetition_penalty=1.05,
        stop_tokens=_HUNYUAN_STOPS,
        context_tokens=8192 if generation >= 3 else None,
        licence=licence,
    )


FAMILIES = {
    family.name: family
    for family in (
        _hunyuan("hunyuan-mt", prompts.MT1, prompts.MT1_ZH, _COMMUNITY_LICENCE, generation=1),
        _hunyuan(
            "hy-mt1.5",
            prompts.MT15,
            prompts.MT15_ZH,
            _COMMUNITY_LICENCE,
            generation=1.5,
        ),
        _hunyuan(
            "hy-mt2",
            prompts.MT2,
            prompts.MT2_ZH,
            Message(
                "Apache-2.0. Copies made before 2026-05-26 carry a licence that excludes the EU.",
                "Apache-2.0。2026-05-26 之前的副本所附许可不适用于欧盟。",
            ),
            generation=2,
        ),
        _hunyuan(
            "hy-mt3",
            prompts.MT2,
            prompts.MT2_ZH,
            Message(
                "Listed as Apache-2.0 by third parties; read the model's card.",
                "第三方标注为 Apache-2.0，请查看模型卡。",
            ),
            generation=3,
        ),
        Family("chat", prompts.CHAT, repetition_penalty=1.05),
        Family("t5", Wording("translate {source} to {target}: "), sentence_at_a_time=True),
        Family("marian", sentence_at_a_time=True),
        Family(
            "m2m100",
            sentence_at_a_time=True,
            licence=Message(
                "M2M100 is MIT; NLLB is CC BY-NC 4.0, for no commercial use.",
                "M2M100 为 MIT；NLLB 为 CC BY-NC 4.0，不得商用。",
            ),
        ),
    )
}

_NAME_PATTERNS = {
    "hy-mt3": r"hy[-_ ]?mt[-_ ]?3(?!\d)",
    "hy-mt2": r"hy[-_ ]?mt[-_ ]?2(?!\d)",
    "hy-mt1.5": r"hy[-_ ]?mt[-_ ]?1(\.|_+)5",
    "hunyuan-mt": r"hunyuan[-_ ]?mt",
}
_BY_ARCHITECTURE = {"t5": "t5", "mt5": "t5", "umt5": "t5", "marian": "marian", "m2m_100": "m2m100"}
_HUNYUAN_ARCHITECTURES = ("hunyuan_v1_dense", "hy_v3")


def _family_named_in(name: str) -> Family | None:
    """The Hunyuan generation that a hub id or path names; its last part counts most."""
    for part in reversed(re.split(r"[/\\]", name)):
        for family, pattern in _NAME_PATTERNS.items():
            if re.search(pattern, part, re.IGNORECASE):
                return FAMILIES[family]
    return None


def _as_mixture(family: Family) -> Family:
    """Tencent recommends no penalty and no cut-offs for the mixture of experts."""
    return replace(family, repetition_penalty=1.0, top_p=1.0, top_k=-1)


def served_family(name: str, stated: Family | None) -> Family:
    """The family of a model that is known only by its name."""
    family = stated or _family_named_in(name) or FAMILIES["chat"]
    is_mixture = family.name != "chat" and re.search(r"30b|a3b", name, re.IGNORECASE)
    return _as_mixture(family) if is_mixture else family


def find_family(name: str, architecture: str) -> Family:
    """The family of a checkpoint. Hunyuan generations share an architecture, so only the name tells them apart."""
    if architecture in _HUNYUAN_ARCHITECTURES:
        family = _family_named_in(name) or FAMILIES["hy-mt2"]
        return _as_mixture(family) if architecture == "hy_v3" else family
    return FAMILIES[_BY_ARCHITECTURE.get(architecture, "chat")]
