"""The body of a chat completion, and what its reply says."""

from typing import Any, NamedTuple

from inference.core.catalogue import Family
from inference.core.message import printable
from inference.engines.protocol import Decoding, Refused
from inference.engines.remote.wire import Trouble

# Fields that not every server takes. vLLM and SGLang know the first name of the penalty, and llama.cpp the second.
PENALTIES = ("repetition_penalty", "repeat_penalty")
OPTIONAL_FIELDS = (
    *PENALTIES,
    *("frequency_penalty", "top_k", "chat_template_kwargs", "reasoning_effort", "add_generation_prompt"),
)
# OpenAI's word for a model that ended its answer, and those of TGI, Together and gateways to Anthropic.
_NORMAL_STOPS = ("stop", "eos_token", "eos", "end_turn")
# A server may accept both names of the penalty and apply neither, so a retry after a loop has OpenAI's own too.
_AGAINST_LOOPS = 0.5


class Reply(NamedTuple):
    text: str
    is_cut_off: bool
    # Empty or 0 where the server does not say.
    model: str
    tokens_read: int
    tokens_written: int
    is_ollama: bool


def optional_values(family: Family, decoding: Decoding, *, even_unused: bool = False) -> dict[str, object]:
    values: dict[str, object] = dict.fromkeys(PENALTIES, decoding.repetition_penalty)
    values |= {
        "chat_template_kwargs": {"enable_thinking": False},
        "reasoning_effort": "none",  # Ollama thinks unless it is told this
        "add_generation_prompt": family.add_generation_prompt,
    }
    if decoding.temperature or even_unused:
        values["top_k"] = family.top_k
    if decoding.repetition_penalty > family.repetition_penalty or even_unused:
        values["frequency_penalty"] = _AGAINST_LOOPS
    return values


def request_body(model: str, family: Family, text: str, decoding: Decoding) -> dict[str, object]:
    return {
        "model": model,
        "messages": [{"role": "user", "content": text}],
        "max_tokens": decoding.max_tokens,
        "temperature": decoding.temperature,
        "stream": False,
        **({"top_p": family.top_p} if decoding.temperature else {}),
    }


def read_reply(body: Any) -> Reply:
    """What a server wrote before it was stopped may read as a whole sentence, so only a normal stop is an answer."""
    try:
        choice, usage, model = body["choices"][0], body.get("usage") or {}, body.get("model")
        ending, message = choice.get("finish_reason"), choice["message"]
        if ending == "content_filter" or message.get("refusal"):
            raise Refused("The endpoint's content filter stopped this text.", "模型服务的内容过滤拦截了这段文字。")
        if ending not in (*_NORMAL_STOPS, "length"):
            raise Trouble(f"its reply did not end normally (finish_reason: {str(ending or 'null')[:30]})")
        return Reply(
            # A source's own </think> is masked, and a chat template may have opened the thought.
            printable((message["content"] or "").rpartition("</think>")[2]),
            ending == "length",
            "".join(filter(str.isprintable, model[:200])) if isinstance(model, str) else "",
            int(usage.get("prompt_tokens") or 0),
            int(usage.get("completion_tokens") or 0),
            body.get("system_fingerprint") == "fp_ollama",
        )
    except (KeyError, IndexError, TypeError, ValueError, AttributeError, OverflowError) as error:
        raise Trouble("its reply is not a chat completion") from error
