"""Telling a recipient and a phone number from the address around them."""

import re
from collections.abc import Container
from typing import NamedTuple

from inference.matching.parsing.normalise import HAN
from inference.matching.parsing.words import TELLS_DOORS

SURNAMES = (
    "王李张刘陈杨黄赵吴周徐孙马朱胡郭何高林罗郑梁谢宋唐许韩冯邓曹彭曾肖田董袁潘于蒋蔡余杜叶程苏魏吕丁任沈姚卢姜崔钟谭陆汪"
    "范金石廖贾夏韦付傅方白邹孟熊秦邱江尹薛闫段雷侯龙史陶黎贺顾毛郝龚邵万钱严覃武戴莫孔向汤欧小阿老"
)
_PHONE = re.compile(
    r"(?<![0-9])(?:(?:\(?\+86\)?|0086|86)[- ]?)?"
    r"(?:(?!(?<=[园苑区城厦寓村府湾路街])[0-9]{3}-)1[3-9][0-9][- ]?[0-9*]{4}[- ]?[0-9*]{4}|1[0-9*]{10}|\*{7}[0-9]{4}"
    r"|\(?0[0-9]{2,3}\)?[- ]?[2-9][0-9]{6,7}|[48]00-?[0-9]{3}-?[0-9]{4})"
    r"(?:(?: ?转 ?| ?\(?(?:分机号?|EXT\.?):? ?)[0-9]{1,6}\)?"
    r"|(?: ?- ?|,|#)(?P<extension>[0-9]{4})(?![0-9A-Z号栋幢室房#-]))?(?![0-9])"
)
# A mobile number that follows a room number with nothing between them.
_JOINED_PHONE = re.compile(r"(?<=[0-9])1[3-9][0-9]{9}(?:转[0-9]{1,6}|-(?P<extension>[0-9]{4}))?(?![0-9])")
_PHONE_LABEL = re.compile(r"(?:电话|手机)号?码?\s*$")
_ENDS_LIKE_AN_ADDRESS = re.compile(
    "[省市区县镇乡村路街道巷弄号栋幢座元楼层室苑园厦场店司厂校院站馆心门口面旁近部所局城寓湾府库台铺行社组户间房侧边厅档柜]$"
)
_PERSON = re.compile(rf"(?![小老阿向][东西南北左右前后上下里外]|[丁高段][0-9一二三四])[{SURNAMES}][{HAN}*]{{1,2}}")
_LAST_WORD = re.compile(rf"(?:^|(?<=[\s,;:(]))([{HAN}·*]{{2,5}}|[A-Z]{{3,12}}(?: [A-Z]{{2,12}})?)[\s,;:(]*$")
_JOINED_NAME = re.compile(rf"(?<=[0-9号室楼层元栋幢])([{SURNAMES}][{HAN}*]{{1,2}})[\s,;:(]*$")
_FIRST_WORD = re.compile(rf"^[\s,;:)]*([{HAN}·*]{{2,4}})(?=$|[\s,;])")
_LONE_NAME = re.compile(rf"^([{SURNAMES}][{HAN}*]{{1,2}})[\s,;]|[\s,;]([{SURNAMES}][{HAN}*]{{1,2}})$")


class Contact(NamedTuple):
    # The text without them.
    rest: str
    recipient: str = ""
    phone: str = ""
    # Four digits after a phone number that follows the address. They may be its room.
    extension: str = ""


def is_person(word: str) -> bool:
    """Whether a word reads as a surname and a given name."""
    return bool(_PERSON.fullmatch(word)) and not _ENDS_LIKE_AN_ADDRESS.search(word)


def _may_be_recipient(word: str, divisions: Container[str], *, opens_the_text: bool) -> bool:
    """朝阳 and 杭州西湖 are places, and 之一 a part of one. But 金华明 may be a person, and so may any nickname."""
    is_division = word in divisions or (len(word) > 3 and word[:2] in divisions)
    if is_division or _ENDS_LIKE_AN_ADDRESS.search(word):
        return False
    return opens_the_text or is_person(word) or not TELLS_DOORS.search(word)


def without_phones(text: str, divisions: Container[str]) -> Contact:
    found = list(_PHONE.finditer(text)) or list(_JOINED_PHONE.finditer(text))
    if not found:
        return Contact(text)
    starts, ends = [0, *(phone.end() for phone in found)], [*(phone.start() for phone in found), len(text)]
    pieces = [text[start:end] for start, end in zip(starts, ends, strict=True)]
    pieces[0] = _PHONE_LABEL.sub("", pieces[0])
    recipient = ""
    # The word beside a phone number is the recipient, unless it reads as part of an address.
    for at, words in ((0, _LAST_WORD), (-1, _FIRST_WORD), (0, _JOINED_NAME)):
        word = words.search(pieces[at])
        if word and _may_be_recipient(word[1], divisions, opens_the_text=at == word.start() == 0):
            recipient, pieces[at] = word[1], pieces[at][: word.start(1)] + pieces[at][word.end(1) :]
            break
    rest, extension = " ".join(pieces), found[-1]["extension"] or ""
    if extension and f"({extension})" in rest:  # a shop repeats it for the courier
        rest, extension = rest.replace(f"({extension})", " "), ""
    follows_address = len(pieces[0]) > len(pieces[-1])
    return Contact(rest, recipient, ", ".join(phone[0] for phone in found), extension if follows_address else "")


def without_lone_name(text: str, divisions: Container[str]) -> Contact:
    """At the start a name might be a town. At the end it might be a shop, unless a number comes before it."""
    found = _LONE_NAME.search(text)
    if not found or not _may_be_recipient(name := found[1] or found[2], divisions, opens_the_text=bool(found[1])):
        return Contact(text)
    before, after = text[: found.start()], text[found.end() :]
    if found[1]:
        is_beside_an_address = after.lstrip(" ,;")[:2] in divisions
    else:
        is_beside_an_address = before.rstrip(" ,;")[-1:] in "0123456789室号"
    return Contact(before + after, name) if is_beside_an_address else Contact(text)
