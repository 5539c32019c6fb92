"""The prompts that each generation of Hunyuan was trained on, as Tencent publishes them."""

from collections.abc import Sequence
from itertools import starmap
from typing import NamedTuple


class Wording(NamedTuple):
    """The text follows an instruction, in which `{target}` and `{source}` are language names. Empty: no such prompt."""

    plain: str
    # The list of terms, one line of it, and the instruction that follows it.
    terms: str = ""
    term: str = ""
    with_terms: str = ""
    background: str = ""
    with_context: str = ""
    context_ending: str = ""
    with_style: str = ""
    # No prompt is published for a style and context together, so there the style's clause stands alone.
    style: str = ""

    def compose(self, terms: Sequence[tuple[str, str]], context: str, style: str) -> tuple[str, str, str]:
        """A preface, an instruction that is still to be filled in, and an ending."""
        preface, instruction, ending = "", self.plain, ""
        if terms and self.term:
            preface = self.terms.format("".join(starmap(self.term.format, terms)))
            instruction = self.with_terms
        if context and self.background:
            preface += self.background.format(context) + (self.style.format(style) if style else "")
            instruction, ending = self.with_context, self.context_ending
        elif style and self.with_style:
            instruction = self.with_style
        return preface, instruction, ending

    def around(
        self, chunks: tuple[str, ...], terms: Sequence[tuple[str, str]], context: str, style: str
    ) -> tuple[tuple[str, ...], str, str]:
        """A shared background with its heading, a preface, and what leads to the instruction.

        Here the terms follow the background, since they differ from text to text.
        """
        heading, _, closing = self.background.partition("{}")
        preface = context + closing if context else ""
        if not context:
            chunks = (*chunks[:-1], chunks[-1].removesuffix("\n") + closing)
        if terms and self.term:
            preface += self.terms.format("".join(starmap(self.term.format, terms)))
        return (heading, *chunks), preface, self.style.format(style) if style else ""


# For models that are steered by language tokens.
NONE = Wording("")
MT1 = Wording("Translate the following segment into {target}, without additional explanation.\n\n")
MT1_ZH = Wording("把下面的文本翻译成{target}，不要额外解释。\n\n")
MT15_ZH = Wording(
    "将以下文本翻译为{target}，注意只需要输出翻译后的结果，不要额外解释：\n\n",
    terms="参考下面的翻译：\n{}\n",
    term="{} 翻译成 {}\n",
    with_terms="将以下文本翻译为{target}，注意只需要输出翻译后的结果，不要额外解释：\n",
    background="{}\n",
    with_context="参考上面的信息，把下面的文本翻译成{target}，注意不需要翻译上文，也不要额外解释：\n",
    context_ending="\n",
)
# Its prompts for terms and context exist in Chinese only.
MT15 = MT15_ZH._replace(plain=MT1.plain)
MT2 = Wording(
    "Translate the following text into {target}. "
    "Note that you should only output the translated result without any additional explanation:\n\n",
    terms="Reference the following translations:\n{}\n",
    term="{} translates to {}\n",
    with_terms="Translate the following text into {target}. "
    "Note that you must ONLY output the translated result without any additional explanation:\n\n",
    background="[Background Information]\n{}\n\n",
    with_context="Please translate the following text into {target}, "
    "taking the provided background information into consideration.\n\n[Source Text]\n",
    with_style="Please translate the following text into {target}. "
    "Note that the translation style must strictly conform to [{style}]:\n\n",
    style="Note that the translation style must strictly conform to [{}].\n",
)
_PLAIN_ZH = "将以下文本翻译为 {target}，注意只需要输出翻译后的结果，不要额外解释：\n\n"
MT2_ZH = Wording(
    _PLAIN_ZH,
    terms="参考下面的翻译：\n{}",
    term="{} 翻译成 {}\n",
    with_terms=_PLAIN_ZH,
    background="【背景信息】\n{}\n\n",
    with_context="请结合背景信息将以下文本翻译为 {target}。\n\n【待翻译文本】\n",
    with_style="请将以下文本翻译为 {target}。\n注意翻译的风格要严格符合【{style}】\n\n",
    style="注意翻译的风格要严格符合【{}】\n",
)
# Hunyuan-MT-Chimera's: what comes before the text, what comes after it, and one candidate.
CHIMERA = (
    "Analyze the following multiple {target} translations of the {source} segment surrounded in triple backticks and "
    "generate a single refined {target} translation. Only output the refined translation, do not explain.\n\n"
    "The {source} segment:\n```",
    "```\n\nThe multiple `{target}` translations:",
    "\n{}. ```{}```",
)
# A general model is not trained to follow a list of terms, so they are substituted.
CHAT = MT2._replace(terms="", term="", with_terms="")
