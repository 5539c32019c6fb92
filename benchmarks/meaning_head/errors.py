"""Wrong translations made from right ones: the errors that a head learns from, each with its place."""

from collections import Counter, defaultdict
from typing import NamedTuple

import regex

_UNSPACED = ("zh", "zh-Hant", "ja", "th")
_WORD = regex.compile(r"[\p{L}\p{M}]+(?:['’-][\p{L}\p{M}]+)*")
_CLAUSE_END = regex.compile(r"[，；。、]|[,;.] | (?=and |und |et )")
_SMALL_WORDS = """that this with from have been were will would also which their there they than then very such some
into about just these those does being said more when what your please"""
_OPPOSITES = {
    "en": """
        before/after on/off more/less left/right open/close high/low higher/lower increase/decrease large/small
        larger/smaller long/short new/old first/last enable/disable enabled/disabled add/remove added/removed
        start/stop always/never all/some good/bad best/worst many/few most/least above/below inside/outside
        with/without up/down hot/cold wet/dry early/late true/false buy/sell win/lose won/lost show/hide
        public/private maximum/minimum strong/weak easy/difficult safe/dangerous valid/invalid possible/impossible
        men/women next/previous accept/reject success/failure same/different thick/thin light/heavy fast/slow
        positive/negative rise/fall can/cannot support/oppose include/exclude import/export north/south major/minor
        top/bottom front/back""",
    "zh": """前/后 打开/关闭 开启/关闭 左/右 高/低 增加/减少 大/小 长/短 新/旧 启用/禁用 添加/删除 开始/停止 多/少
        上/下 内/外 热/冷 男/女 成功/失败 显示/隐藏 最大/最小 允许/禁止 有效/无效 可以/不能 正确/错误
        导入/导出 厚/薄 快/慢""",
    "de": """vor/nach mit/ohne mehr/weniger links/rechts öffnen/schließen groß/klein neue/alte aktiviert/deaktiviert
        hinzufügen/entfernen immer/nie erste/letzte gültig/ungültig Damen/Herren oben/unten""",
}
# Where a negation is taken out or put in, and what then stands there.
_NEGATIONS = {
    "en": [
        (r" not\b|(?<!ca|wo)n't\b| never\b", ""),
        (r"(?<=\b(?:is|are|was|were|will|has|have|can|should|must|would|could))(?= )(?! not| no )", " not"),
    ],
    "zh": [("不(?=[能会是可要支允存包])|没(?=有)", ""), ("(?<![不没])(?=可以|是|会|支持|允许|需要|包含|应该)", "不")],
    "de": [(r" nicht\b", ""), (r"(?<=\b(?:ist|sind|wird|kann|wurde))(?= )(?!.*(?:nicht|kein))", " nicht")],
}


class Damaged(NamedTuple):
    text: str
    # Of the words that are new. It is empty where some were only dropped.
    span: tuple[int, int] = (0, 0)
    # A word or two more or less, and no name. Human translators take that freedom too.
    is_slight: bool = False


def _replaced(text, start, end, new):
    return Damaged(text[:start] + new + text[end:], (start, start + len(new)))


class Vandal:
    """Damages the texts of one language with that language's own words."""

    def __init__(self, language, texts, tokenise, random):
        self._language, self._tokenise, self._random = language, tokenise, random
        self.texts = texts
        sentences = [[text[start:end] for start, end in self._words(text)] for text in texts]
        counts = Counter(word.lower() for words in sentences for word in set(words))
        shortest = 2 if language in (*_UNSPACED, "ko") else 4
        self.common = {word for word, count in counts.items() if count > 0.02 * len(texts) or len(word) < shortest}
        self.common.update(_SMALL_WORDS.split())
        following = defaultdict(set)
        for words in sentences:
            for before, word in zip(["", *words], words, strict=False):
                if word.lower() not in self.common:
                    following[before.lower(), word[0].isupper()].add(word)
                    following[None, word[0].isupper()].add(word)
        self._following = {key: sorted(words) for key, words in following.items()}
        pairs = [pair.split("/") for pair in _OPPOSITES.get(language, "").split()]
        self._opposites = dict(pairs) | {second: first for first, second in pairs}

    def _words(self, text):
        if self._language not in _UNSPACED:
            return [word.span() for word in _WORD.finditer(text)]
        return [(start, end) for start, end in self._tokenise(text).spans if _WORD.fullmatch(text, start, end)]

    def _telling_words(self, text):
        return [(start, end) for start, end in self._words(text) if text[start:end].lower() not in self.common]

    def _word_for(self, text, start):
        """Another word that could stand there. A head should not learn that errors read badly."""
        before = [text[first:last].lower() for first, last in self._words(text) if last <= start][-1:] or [""]
        fitting = self._following.get((before[0], text[start].isupper()), [])
        anywhere = self._following.get((None, text[start].isupper())) or self._following[None, False]
        word = self._random.choice(fitting if len(fitting) > 4 else anywhere)
        return "" if word.lower()[:4] in text.lower() else word

    def _is_name(self, text, start):
        return start > 0 and text[start].isupper() and self._language != "de"

    def _replace_one(self, text, spans):
        if spans and (word := self._word_for(text, (span := self._random.choice(spans))[0])):
            return _replaced(text, *span, word)
        return None

    def replace(self, text):
        return self._replace_one(text, self._telling_words(text))

    def rename(self, text):
        return self._replace_one(
            text, [span for span in self._telling_words(text) if span[0] and text[span[0]].isupper()]
        )

    def insert(self, text):
        spans = self._telling_words(text)
        if spans and (word := self._word_for(text, start := self._random.choice(spans)[0])):
            damaged = _replaced(text, start, start, word + ("" if self._language in _UNSPACED else " "))
            return damaged._replace(is_slight=not self._is_name(damaged.text, start))
        return None

    def drop(self, text):
        words, telling = self._words(text), self._telling_words(text)
        if len(telling) < 2:
            return None
        dropped = words[words.index(self._random.choice(telling)) :][: self._random.choice([1, 1, 2, 3, 4])]
        rest = text[: dropped[0][0]].rstrip() + text[dropped[-1][1] :]
        is_slight = len(dropped) < 3 and not self._is_name(text, dropped[0][0])
        return Damaged(rest.strip(), is_slight=is_slight) if 2 * len(dropped) <= len(words) else None

    def drop_clause(self, text):
        ends = [mark.end() for mark in _CLAUSE_END.finditer(text) if 0.2 < mark.end() / len(text) < 0.85]
        if not ends:
            return None
        end, stop = self._random.choice(ends), text[-1] if text[-1] in ".。" else ""
        before, after = text[:end].rstrip(" ,;，；、.。"), text[end].upper() + text[end + 1 :]
        later = self._random.choice([text[other:] for other in ends if other > end] or [""])
        return Damaged(self._random.choice([before + stop, before + stop, after, text[:end] + later]))

    def oppose(self, text):
        spans = [(start, end) for start, end in self._words(text) if text[start:end] in self._opposites]
        if not spans:
            return None
        start, end = self._random.choice(spans)
        return _replaced(text, start, end, self._opposites[text[start:end]])

    def negate(self, text):
        for pattern, new in _NEGATIONS.get(self._language, ()):
            if places := list(regex.finditer(pattern, text)):
                return _replaced(text, *self._random.choice(places).span(), new)
        return None

    def damage(self, text, *, is_source):
        """One error, or None if the kind that was drawn does not fit. Words dropped from a source would read badly."""
        kinds = [self.oppose] * 3 + [self.negate] * 2 + [self.drop_clause] * 3 + [self.replace] * 3 + [self.insert] * 2
        damaged = self._random.choice(kinds if is_source else kinds + [self.rename] * 2 + [self.drop] * 3)(text)
        return damaged if damaged and damaged.text != text and any(map(str.isalpha, damaged.text)) else None
