"""One spelling for what people write in many ways: widths, scripts, gaps and signs."""

import html
import re
import unicodedata
from functools import cache
from typing import Any

HAN = "\u3400-\u9fff\U00020000-\U0002ffff〇"
HAS_MARKS = re.compile(f"[^{HAN}0-9A-Z]")
_INVISIBLE = re.compile("[\u00ad\u200b-\u200f\u202a-\u202e\u2060\ufe0f\ufeff\ud800-\udfff]")
_TAG = re.compile("</?[a-z]+(?: [^<>]*)?/?>")
_MARKS = str.maketrans("‐‑–—―−─_~〜[{【〔]}】〕、。○", "-" * 10 + "(((())))" + ",,〇")
# Text copied from a PDF has these radicals for the characters that they look like. NFKC leaves them.
_RADICALS = str.maketrans(
    "⺟⺠⺩⻁⻄⻅⻆⻉⻋⻑⻓⻔⻘⻙⻚⻛⻜⻝⻢⻣⻤⻥⻦⻧⻨⻩⻫⻬⻭⻮⻯⻰⻱⻲⻳",
    "母民王虎西见角贝车长长门青韦页风飞食马骨鬼鱼鸟卤麦黄齐齐齿齿龙龙龟龟龟",
)
_JOINERS = re.compile(r"(?<=[0-9A-Z])(?: ?[-/.]+ ?)(?=[0-9A-Z])|(?<=[0-9])一(?=[0-9])")
_LETTER_FOR_ZERO = re.compile("(?<=[一二三四五六七八九])O(?![A-Z])")
_GAPS = re.compile(rf"[^{HAN}0-9A-Z#()\0]+")
_IDLE_GAPS = re.compile(r"(?<![0-9A-Z]) | (?![0-9A-Z])|\( ?\)")
# Every other sign may mean something: a letter of another script, an arrow, the plus of 501+1.
_TELLING_SIGNS = re.compile(rf"[^{HAN}0-9A-Z\s#(),;:.!?'\"/\\|·•・“”‘’《》「」『』\U0001f300-\U0001faff☀-➿-]+")
# In 3栋-1楼 the hyphen may be a minus. In 3栋-1单元-101 it only parts the numbers.
_MINUS = re.compile(
    r"(?:^[^-]*[^-0-9A-Z ] ?|^[^-]*[0-9A-Z] |[0-9A-Z]-)(-(?:[1-4](?=[楼层F])|[12][0-9]{2}(?![0-9号弄])))(?!.*-)"
)


@cache
def _simplifier() -> Any:
    import opencc

    return opencc.OpenCC("t2s")


def fold(text: str) -> str:
    """A text in one width, letter case and script."""
    if "<" in text or "&" in text:  # copied from a shop's web page
        text = html.unescape(_TAG.sub(" ", text))
    text = unicodedata.normalize("NFKC", text)
    try:
        text.encode("gb2312")  # which has no traditional or invisible characters
    except UnicodeEncodeError:
        text = _simplifier().convert(_INVISIBLE.sub("", text).replace("\0", " ").translate(_RADICALS))
    text = text.upper()
    return " ".join(text.replace("\0", " ").translate(_MARKS).split()) if HAS_MARKS.search(text) else text


def telling_signs(text: str) -> list[str]:
    """What `closed_up` drops, though it may tell one door from another."""
    minus = "-" in text and _MINUS.search(text)
    return _TELLING_SIGNS.findall(text) + ([minus[1]] if minus else [])


def closed_up(text: str) -> str:
    """A text with a space or hyphen only between letters or digits, and no other signs than brackets and #."""
    if HAS_MARKS.search(text):
        text = _IDLE_GAPS.sub("", _GAPS.sub(" ", _JOINERS.sub("\0", text))).replace("\0", "-")
    elif "一" in text:
        text = _JOINERS.sub("-", text)
    return _LETTER_FOR_ZERO.sub("〇", text) if "O" in text else text
