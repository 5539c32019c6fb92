"""What the model learns from: the grammar's sentences, in the prompts that Duiyi's own code makes of them."""

import re
from typing import NamedTuple

from benchmarks.small_hunyuan.grammar import AMBIGUOUS, COMPUTER_PARTS, OTHER_NAMES, PRODUCTS, Both, Grammar, in_context
from inference.core.catalogue import FAMILIES
from inference.core.languages import all_languages
from inference.core.pair import Pair
from inference.engines.protocol import Prompt
from inference.translation.profile import Profile
from inference.translation.text.formatting import loosen_tags
from inference.translation.text.glossary import Glossary
from inference.translation.text.layout import Piece, Terms, lay_out
from inference.translation.text.masking import HOLE, MASK_STYLES, Masker

_PROFILE = Profile("small", "", FAMILIES["hy-mt3"], ("zh", "en"), ("zh", "en"))
_STYLES = ("formal", "friendly", "正式", "简洁")


class Lesson(NamedTuple):
    prompt: Prompt
    answer: str


class Lessons:
    def __init__(self, chance, unseen_count):
        self._chance, self._grammar, self._masker = chance, Grammar(chance), Masker(MASK_STYLES["braces"])
        self._unseen = {}
        while len(self._unseen) < unseen_count:
            sentence = self._grammar.sentence()
            self._unseen[self._as_seen(sentence)] = sentence

    @property
    def unseen(self):
        """Sentences that no lesson holds, in either language, even as context or with other tags or placeholders."""
        return list(self._unseen.values())

    def _as_seen(self, sentence):
        return self._masker.hide(sentence.zh)[0].replace(HOLE, "")

    def _sentence(self, product=None):
        while self._as_seen(sentence := self._grammar.sentence(product)) in self._unseen:
            pass
        return sentence

    def draw(self):
        chance = self._chance
        source, target = ("zh", "en") if chance.random() < 0.75 else ("en", "zh")
        has_terms, has_context = chance.random() < 0.35, chance.random() < 0.18
        if has_context and chance.random() < 0.5:
            sentence = self._sentence(AMBIGUOUS)
        else:
            sentence = self._sentence(chance.choice(PRODUCTS) if has_terms else None)
        context, background, terms = "", (), []
        if has_context:
            sentence, context, background = self._with_context(sentence, source)
        if has_terms:
            sentence, terms = self._with_terms(sentence, source, target)
        style = chance.choice(_STYLES) if chance.random() < 0.03 else ""

        languages = all_languages()[source], all_languages()[target]
        text, glossary = loosen_tags(getattr(sentence, source)), Glossary(terms, *languages)
        layout = lay_out(text, self._masker, each_sentence=False, glossary=glossary, terms=Terms.PROMPTED)
        (piece,) = (part for part in layout if isinstance(part, Piece))
        prompt = _PROFILE.prompt(piece.masked, *languages, piece.terms, context, style, background)
        return Lesson(prompt, self._masker.masked_like(getattr(sentence, target), piece.spans))

    def _with_context(self, sentence, source):
        """The sentence as its neighbours make it read, and those as preceding segments or as a whole document."""
        chance = self._chance
        others = [self._sentence() for _ in range(chance.choices((0, 1, 2, 5), (10, 5, 2, 1))[0])]
        cue = chance.choice(COMPUTER_PARTS) if chance.random() < 0.5 else None
        others.insert(chance.randint(0, len(others)), self._sentence(cue))
        sentence = in_context(sentence, "".join(other.zh for other in others))
        is_document = chance.random() < 0.4
        if is_document:
            others.insert(chance.randint(0, len(others)), sentence)
        shown = self._masker.visible("\n".join(getattr(other, source) for other in others))
        return (sentence, "", (f"{shown}\n",)) if is_document else (sentence, shown, ())

    def _with_terms(self, sentence, source, target):
        """Products get names drawn by chance, so that only reading the glossary gives the right answer."""
        texts = sentence._asdict()
        named = [product for product in PRODUCTS if re.search(rf"\b{product.en}s?\b", sentence.en)]
        unnamed = [product for product in (*PRODUCTS, *OTHER_NAMES) if product not in named]
        terms = []
        for product, other in zip(named, self._chance.sample(unnamed, len(named)), strict=True):
            if terms and self._chance.random() < 0.4:
                continue
            usual, wanted = getattr(product, target), getattr(other, target)
            # Not the hat in "that", nor the 碗 in 洗碗机.
            texts[target] = re.sub(rf"(?<![a-z]){usual}(?!机)", wanted, texts[target])
            terms.append(Pair(source, target, getattr(product, source), wanted))
        return Both(**texts), terms
