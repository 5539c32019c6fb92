"""One spelling for what people write in many ways, with the recipient, phone and notes set aside."""

import html
import re
import unicodedata
from collections.abc import Container
from functools import cache
from typing import Any, NamedTuple

HAN = "\u3400-\u9fff\U00020000-\U0002ffff〇"
_INVISIBLE = re.compile("[\u00ad\u200b-\u200f\u202a-\u202e\u2060\ufeff\ud800-\udfff]")
_TAG = re.compile("</?[a-z]+(?: [^<>]*)?/?>")
_MARKS = str.maketrans("‐‑–—―−─_~〜[{【〔]}】〕、。○", "-" * 10 + "(((())))" + ",,〇")
_HAS_MARKS = re.compile(f"[^{HAN}0-9A-Z]")
_PHONE = re.compile(
    r"(?<![0-9])(?:(?:\(?\+86\)?|0086|86)[- ]?)?"
    r"(?:(?!(?<=[园苑区城厦寓村府湾路街])[0-9]{3}-)1[3-9][0-9][- ]?[0-9*]{4}[- ]?[0-9*]{4}|1[0-9*]{10}"
    r"|\(?0[0-9]{2,3}\)?[- ]?[2-9][0-9]{6,7}|[48]00-?[0-9]{3}-?[0-9]{4})"
    r"(?:(?: ?- ?|,| ?转 ?|#| ?\(?(?:分机号?|EXT\.?):? ?)[0-9]{1,6}(?![0-9号栋幢室])\)?)?(?![0-9])"
)
# A mobile number that follows a room number with nothing between them.
_JOINED_PHONE = re.compile(r"(?<=[0-9])1[3-9][0-9]{9}(?:[-转][0-9]{1,6})?(?![0-9])")
_MAY_HOLD_PHONE = re.compile(r"[0-9*]{4}[- ]?[0-9*]{2}")
_SURNAMES = (
    "王李张刘陈杨黄赵吴周徐孙马朱胡郭何高林罗郑梁谢宋唐许韩冯邓曹彭曾肖田董袁潘于蒋蔡余杜叶程苏魏吕丁任沈姚卢姜崔钟谭陆汪"
    "范金石廖贾夏韦付傅方白邹孟熊秦邱江尹薛闫段雷侯龙史陶黎贺顾毛郝龚邵万钱严覃武戴莫孔向汤欧小阿老"
)
_TITLES = "先生|女士|小姐|师傅|老师|经理|同学|老板"
_LABELS = re.compile(
    r"(?:收[件货]人(?:姓名)?|联系人|姓名|买家(?=:)):? ?(?P<name>[^\s,;:0-9]{1,8}?)"
    r"(?=[\s,;0-9]|$|电话|手机|联系|收货|地址)"
    r"|(?:收[件货]|详细|所在|邮寄|送货|配送|联系)(?:地址|地区):?|(?<!.)地址:?|地址:|(?:联系)?(?:电话|手机)号?码?:|联系(?:电话|方式):?"
    r"|邮(?:政编码|编):? ?[0-9]{6}|TEL:"
)
_TITLED = re.compile(
    rf"(?:^|(?<=[\s,;(0-9号室楼层]))(?P<name>[{_SURNAMES}][{HAN}]{{0,2}}"
    rf"(?:(?:{_TITLES})\(?收?\)?| ?\(?收\)?(?=$|[\s,;])))"
    rf"(?![{HAN}]{{0,2}}[店馆铺])"
)
_NOTES = re.compile(
    r"\((?:请|放|麻烦|备注|勿|不要|到了?打|周[末一二六日]|工作日|送)[^()]*\)?"
    r"|(?:备注|麻烦|请(?=[放打送勿提尽务联电不交寄在])|(?:到了?|送前|提前)打?电话|放(?=门|快递|驿站|菜鸟|前台|丰巢|保安|物业))[^\s,;()]*"
    r"|(?:电话联系|电联|谢谢|送货上门)(?!网|通|合)|市辖[区县]|[省市]?直辖县级行政(?:区划|单位)|县级市|其[它他]区|^(?:中华人民共和国|中国大陆)|NULL"
)
# Quick first looks, which most addresses pass.
_MAY_HOLD_NOTES = re.compile(rf"[收联姓址邮请放烦注话谢送辖级它他:]|\([到周工不勿]|{_TITLES}|中[华国]|NULL")
_NEEDS_CLEANING = re.compile(rf"{_HAS_MARKS.pattern}|[0-9]{{6}}|[0-9]一|O|{_MAY_HOLD_NOTES.pattern}")
# After a name, six digits may be the number of a stall.
_POSTCODE = re.compile(r"^\(?[0-9]{6}\)?(?![0-9号])|(?<=[0-9号室楼层元栋幢])[\s,;(]+[0-9]{6}\)?$")
_ENDS_LIKE_AN_ADDRESS = re.compile(
    "[省市区县镇乡村路街道巷弄号栋幢座元楼层室苑园厦场店司厂校院站馆心门口面旁近部所局城寓湾府库台铺行社组]$"
)
_LAST_WORD = re.compile(rf"(?:^|(?<=[\s,;:(]))([{HAN}·*]{{2,5}}|[A-Z]{{2,12}}(?: [A-Z]{{2,12}})?)[\s,;:(]*$")
_JOINED_NAME = re.compile(rf"(?<=[0-9号室楼层元栋幢])([{_SURNAMES}][{HAN}*]{{1,2}})[\s,;:(]*$")
_FIRST_WORD = re.compile(rf"^[\s,;:)]*([{HAN}·*]{{2,4}})(?=$|[\s,;])")
_LONE_NAME = re.compile(rf"^([{_SURNAMES}][{HAN}]{{1,2}})[\s,;]|[\s,;]([{_SURNAMES}][{HAN}]{{1,2}})$")
_JOINERS = re.compile(r"(?<=[0-9A-Z])(?: ?[-/.]+ ?)(?=[0-9A-Z])|(?<=[0-9])一(?=[0-9])")
_LETTER_FOR_ZERO = re.compile("(?<=[一二三四五六七八九])O(?![A-Z])")
_GAPS = re.compile(rf"[^{HAN}0-9A-Z#()\0]+")
_IDLE_GAPS = re.compile(r"(?<![0-9A-Z]) | (?![0-9A-Z])|\( ?\)")


class Cleaned(NamedTuple):
    # Upper case and simplified, with a space or hyphen only between letters or digits.
    text: str
    recipient: str = ""
    phone: str = ""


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
        text = _simplifier().convert(_INVISIBLE.sub("", text).replace("\0", " "))
    text = text.upper()
    return " ".join(text.translate(_MARKS).split()) if _HAS_MARKS.search(text) else text


def _is_name(word: str, divisions: Container[str]) -> bool:
    """朝阳 and 杭州西湖 are places, but 金华明 may be a person."""
    is_division = word in divisions or (len(word) > 3 and word[:2] in divisions)
    return not is_division and not _ENDS_LIKE_AN_ADDRESS.search(word)


def _without_phones(text: str, divisions: Container[str]) -> Cleaned:
    pattern = _PHONE if _PHONE.search(text) else _JOINED_PHONE
    phones, pieces = pattern.findall(text), pattern.split(text)
    if not phones:
        return Cleaned(text)
    pieces[0] = re.sub(r"(?:电话|手机)号?码?\s*$", "", pieces[0])
    # The word beside a phone number is the recipient, unless it reads as part of an address.
    for at, words in ((0, _LAST_WORD), (-1, _FIRST_WORD), (0, _JOINED_NAME)):
        found = words.search(pieces[at])
        if found and _is_name(found[1], divisions):
            pieces[at] = pieces[at][: found.start(1)] + pieces[at][found.end(1) :]
            return Cleaned(" ".join(pieces), found[1], ", ".join(phones))
    return Cleaned(" ".join(pieces), "", ", ".join(phones))


def clean(folded: str, divisions: Container[str]) -> Cleaned:
    """A text with its recipient, phone and notes set aside. `divisions` holds the names that no recipient has."""
    if not _NEEDS_CLEANING.search(folded):
        return Cleaned(folded)
    names: list[str] = []

    def set_aside(found: re.Match[str]) -> str:
        names.append(found["name"] or "")
        return " "

    text, phone = folded.replace("\0", " "), ""
    if _MAY_HOLD_NOTES.search(text):
        text = _TITLED.sub(set_aside, _NOTES.sub(" ", _LABELS.sub(set_aside, text)))
    if _MAY_HOLD_PHONE.search(text):
        text, name, phone = _without_phones(text, divisions)
        names.append(name)
        text = _POSTCODE.sub(" ", text.strip(" ,;"))
    if _HAS_MARKS.search(text):
        text = text.strip(" ,;")
        found = None if any(names) else _LONE_NAME.search(text)
        # At the start it might be a town. At the end it might be a shop, unless a number comes before it.
        if found and _is_name(found[1] or found[2], divisions) and _is_beside_an_address(text, found, divisions):
            names.append(found[1] or found[2])
            text = text[: found.start()] + text[found.end() :]
        text = _IDLE_GAPS.sub("", _GAPS.sub(" ", _JOINERS.sub("\0", text))).replace("\0", "-")
    elif "一" in text:
        text = _JOINERS.sub("-", text)
    if "O" in text:
        text = _LETTER_FOR_ZERO.sub("〇", text)
    return Cleaned(text, next(filter(None, names), "").strip("( )").removesuffix("收").strip("( "), phone)


def _is_beside_an_address(text: str, found: re.Match[str], divisions: Container[str]) -> bool:
    if found[1]:
        return text[found.end() :].lstrip(" ,;")[:2] in divisions
    return text[: found.start()].rstrip(" ,;")[-1:] in "0123456789室号"
