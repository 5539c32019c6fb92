"""Discounts. Chinese names the share that is paid, and other languages the share that is saved: 8折 is 20% off."""

import re
from typing import NamedTuple

from inference.core.languages import Language
from inference.core.segment import Flag
from inference.translation.checks.facts.check import FactCheck, Wording
from inference.translation.checks.facts.measures import measures

_DIGITS = str.maketrans("一二两兩三四五六七八九点點", "12223456789..")
_PAID = re.compile(
    r"(?<![0-9.])([0-9]{1,2}(?:\.[0-9]{1,2})?|[一二两兩三四五六七八九](?:[点點]?[一二三四五六七八九])?)"
    r" ?折(?![叠疊伞傘页頁]|[钱錢]包)"
)
_OF_THE_PRICE = re.compile(
    r"% (?:of|des|vom|du|del|от)\b"
    r"|\b(?:pay|at|for|nur|zu) (?:only |just )?[0-9]+ ?%(?! ?(?:off|discount|rabatt))|[価格]の",
    re.I,
)
_IN_WORDS = re.compile(r"half|halb|hälfte|moitié|mitad|metà|полов|半|반값|fold|折|掛", re.I)
_SPEND_AND_SAVE = re.compile(r"[满滿] ?[¥￥]?([0-9]+) ?[元块]?[，, ]?[立即可再]?[减減省] ?[¥￥]?([0-9]+)")
_SAVED = (
    r"(?:save|spare\w*|économise\w*|ahorr\w+|скидк\w+|discount of"
    r"|rabatt von|réduction de|descuento de|[-−]) ?(?:an extra )?\D{{0,4}}(?<![0-9]){0}(?![0-9])"
    r"|(?<![0-9]){0}(?![0-9])\D{{0,6}}?"
    r"(?:off\b|discount|rabatt|de r[ée](?:duction|mise)|de descuento|引|割引|オフ|할인)"
)


class Share(NamedTuple):
    written: str
    start: int
    percent: float


def paid_shares(side: Wording) -> list[Share]:
    shares = []
    for found in _PAID.finditer(side.text):
        value = float(found[1].translate(_DIGITS))
        shares.append(Share(found[0], found.start(), round(value * 10 if value < 10 else value, 1)))
    return shares + [Share(half[0], half.start(), 50) for half in re.finditer("半[价價]", side.text)]


def percentages(side: Wording) -> list[Share]:
    return [
        Share(measure.written, measure.start, value * unit.size)
        for measure in measures(side)
        for unit in measure.units
        for value in measure.values
        if unit.kind == "share"
    ]


class Discounts(FactCheck):
    """A 折 on one side is not the percentage on the other."""

    code = "discount"

    def notices(self, stretch: str, language: Language | None) -> bool:
        return bool(_PAID.search(stretch)) or "半" in stretch or stretch.startswith("折")

    def find(self, source: Wording, translation: Wording) -> Flag | None:
        for own, other in ((source, translation), (translation, source)):
            kept = {share.percent for share in percentages(own)}
            stated = [share for share in percentages(other) if share.percent not in kept] + paid_shares(other)
            for paid in paid_shares(own):
                if not _is_stated(paid, other) and (
                    stated or (paid.written[0] in "0123456789半" and not _IN_WORDS.search(other.text))
                ):
                    saved, words = f"{100 - paid.percent:g}%", ([paid.written], [share.written for share in stated])
                    return self.flag(
                        f"{paid.written} means {saved} off, and the other side does not say that.",
                        f"{paid.written}即减 {saved}，另一侧与此不符。",
                        *(words if own is source else words[::-1]),
                    )
        return None


def _is_stated(paid: Share, other: Wording) -> bool:
    percents = {round(share.percent, 1) for share in percentages(other)}
    return (
        round(100 - paid.percent, 1) in percents
        or paid.percent in {share.percent for share in paid_shares(other)}
        or (paid.percent in percents and bool(_OF_THE_PRICE.search(other.text)))
    )


class Thresholds(FactCheck):
    """In 满300减50, the amounts have changed places, or the saving has become a percentage."""

    code = "discount"

    def notices(self, stretch: str, language: Language | None) -> bool:
        return "减" in stretch or "減" in stretch or "省" in stretch

    def find(self, source: Wording, translation: Wording) -> Flag | None:
        plain = re.sub(r"(?<=[0-9])[,. ](?=[0-9]{3})", "", translation.text)
        for offer in _SPEND_AND_SAVE.finditer(source.text):
            spent, saved = offer.groups()
            is_saved = [re.search(_SAVED.format(amount), plain, re.I) for amount in (spent, saved)]
            wrong = re.search(rf"(?<![0-9]){saved} ?[%％]", plain) or (None if is_saved[1] else is_saved[0])
            if wrong:
                return self.flag(
                    f"{{0}} means {saved} off for {spent} spent.",
                    f"{{0}}是消费 {spent} 减 {saved}，译文与此不符。",
                    [offer[0]],
                    [wrong[0]],
                )
        return None
