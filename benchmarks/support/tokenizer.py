"""Tokenizers with the chat frames of the real models, trained on the spot so that nothing has to be downloaded."""

import re
from typing import NamedTuple

from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors, trainers
from transformers import PreTrainedTokenizerFast

from benchmarks.small_hunyuan import grammar
from inference.core import prompts

_PADDING = "<|pad|>"


class Frame(NamedTuple):
    begin: str
    stop: str
    other_tokens: list[str]
    template: str


FRAMES = {
    "1.8B": Frame(
        "<｜hy_begin▁of▁sentence｜>",
        "<｜hy_place▁holder▁no▁2｜>",
        ["<｜hy_User｜>", "<｜hy_Assistant｜>", "<｜hy_place▁holder▁no▁8｜>"],
        "{{ bos_token }}<｜hy_User｜>{{ messages[0].content }}"
        "{{ '<｜hy_Assistant｜>' if add_generation_prompt else '<｜hy_place▁holder▁no▁8｜>' }}",
    ),
    "7B": Frame("<|startoftext|>", "<|eos|>", ["<|extra_0|>"], "{{ bos_token }}{{ messages[0].content }}<|extra_0|>"),
    "30B": Frame(
        "<｜hy_begin▁of▁sentence｜>",
        "<｜hy_eos｜>",
        ["<｜hy_User｜>", "<｜hy_Assistant｜>"],
        "{{ bos_token }}<｜hy_User｜>{{ messages[0].content }}<｜hy_Assistant｜>",
    ),
    "ChatML": Frame(
        "<|im_start|>",
        "<|im_end|>",
        [],
        "<|im_start|>system\nYou are a helpful assistant, and you answer in as few words as you can.<|im_end|>\n"
        "<|im_start|>user\n{{ messages[0].content }}<|im_end|>\n<|im_start|>assistant\n",
    ),
}


def _shop_texts():
    """Fragments and not sentences, so that no token spans two Chinese words."""
    instructions = [part for line in (*prompts.MT2, *prompts.MT2_ZH) for part in re.split(r"\{\w*\}", line)]
    fragments = [*grammar.fragments(), *instructions, " 英语", " 中文"]
    # Whole characters are to be merged first, or a token might end in the middle of one.
    characters = {character for character in "".join(fragments) if not character.isascii()}
    return fragments + sorted(characters) * 20


def train_tokenizer(frame, texts=None, size=4000):
    """A byte-level BPE of at most `size` tokens. It spells any text, and `texts` in few tokens."""
    begin, stop, other_tokens, template = FRAMES[frame]
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence(
        [pre_tokenizers.Digits(individual_digits=True), pre_tokenizers.ByteLevel(add_prefix_space=False)]
    )
    tokenizer.decoder = decoders.ByteLevel()
    trainer = trainers.BpeTrainer(
        vocab_size=size,
        special_tokens=[begin, stop, _PADDING, *other_tokens],
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    tokenizer.train_from_iterator(texts or _shop_texts(), trainer)
    # So that code which adds a second beginning is found out.
    tokenizer.post_processor = processors.TemplateProcessing(f"{begin} $A", f"{begin} $A $B:1", [(begin, 0)])
    return PreTrainedTokenizerFast(
        tokenizer_object=tokenizer,
        bos_token=begin,
        eos_token=stop,
        pad_token=_PADDING,
        extra_special_tokens=other_tokens,
        chat_template=template,
    )
