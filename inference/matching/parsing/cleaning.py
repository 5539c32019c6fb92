"""Setting aside what a buyer writes around an address. Only what is surely harmless is dropped."""

import re
from collections.abc import Container
from dataclasses import dataclass

from inference.matching.parsing.contacts import SURNAMES, without_lone_name, without_phones
from inference.matching.parsing.normalise import HAN, HAS_MARKS, closed_up, telling_signs
from inference.matching.parsing.words import any_of

_TITLES = "先生|女士|小姐|师傅|老师|经理|同学|老板"
_LABELS = re.compile(
    r"(?:收[件货]人(?:姓名)?|联系人|姓名|买家(?=:)):? ?(?P<name>[^\s,;:0-9]{1,8}?)"
    r"(?=[\s,;0-9]|$|电话|手机|联系|收货|地址)"
    r"|(?:收[件货]|详细|所在|邮寄|送货|配送|联系)(?:地址|地区):?|(?<!.)地址:?|地址:|(?:联系)?(?:电话|手机)号?码?:|联系(?:电话|方式):?"
    r"|邮(?:政编码|编):? ?[0-9]{6}|TEL:|(?:订单|运单|快递单)编?号?:? ?[0-9A-Z-]{6,}"
    r"|(?<![^\s,;])(?:省份?|城?市|区/?县?|县|乡?镇|街道|道路|小区|村)(?:名称)?:"
    r"|市辖[区县]|[省市]?直辖县级行政(?:区划|单位)|县级市|其[它他]区|^(?:中华人民共和国|中国大陆)|NULL|UNDEFINED"
)
_TITLED = re.compile(
    rf"(?:^|(?<=[\s,;(0-9号室楼层]))(?P<name>[{SURNAMES}][{HAN}]{{0,2}}"
    rf"(?:(?:{_TITLES})\(?收?\)?| ?\(?收\)?(?=$|[\s,;])))"
    rf"(?![{HAN}]{{0,2}}[店馆铺])"
)
# A form prints each box's unit after it, as in 9(栋)1(单元), or its name before it, as in 楼栋:9.
_FORM_UNITS = "省|市|区|县|镇|乡|街道|村|组|路|街|巷|弄|号楼|号|栋|幢|座|单元|楼|层|室|房|户"
_UNIT_IN_BRACKETS = re.compile(rf"(?P<own>{_FORM_UNITS}|#)? ?\((?P<unit>{_FORM_UNITS})(?:[/,](?:{_FORM_UNITS}))*\)")
_UNIT_OF_LABEL = {"楼栋": "栋", "楼号": "栋", "栋": "栋", "单元": "单元", "楼层": "层", "门牌": "号"}
_LABEL_AND_NUMBER = re.compile(
    r"(楼栋|楼号|(?<![^\s,;])栋|(?<![0-9])单元|楼层|门牌|房间|房号|室号)号?: ?([A-Z]?[0-9]+[A-Z]?|[A-Z])(?![^\s,;])"
)
_NOTES = re.compile(
    r"\((?:请|放|麻烦|备注|勿|不要|到了?打|周[末一二六日]|工作日|送)[^()]*\)?"
    r"|(?:备注|麻烦|请(?=[放打送勿提尽务联电不交寄在])|(?:到了?|送前|提前)打?电话|放(?=门|快递|驿站|菜鸟|前台|丰巢|保安|物业))[^\s,;()]*"
    r"|(?:电话联系|电联|谢谢|送货上门)(?!网|通|合)"
)
# A note that is made of these says when and how to deliver, and not where.
_COURIER_WORDS = """请 麻烦 备注 谢谢 辛苦 务必 一定 尽快 尽量 尽早 加急 直接 可以 可 即可 就行 就好 不要 不 勿 别
    要 或 或者 和 了 的 时 在 到 至 再 先 前 后 给 我 放 送 派 寄 发 交 打 存 送货 派送 配送 发货 收货 签收 代收
    本人 上门 敲门 按门铃 电话 电联 联系 短信 通知 提前 家里 没人 无人 有人 不在 家 门口 门卫 门卫室 保安 保安室
    保安亭 物业 前台 传达室 收发室 快递 快递柜 快递点 驿站 菜鸟 丰巢 自提柜 柜 工作日 节假日 周末 周一 周二 周三
    周四 周五 周六 周日 白天 上午 中午 下午 晚上 今天 明天 以后 之后 以前 之前 轻拿轻放 易碎 顺丰"""
_HARMLESS_NOTE = re.compile(
    rf"(?:{any_of(_COURIER_WORDS.split())}|[0-9一二三四五六七八九十两]{{1,2}}(?:点半?|:[0-9]{{2}})|[^\w])++"
)
# In brackets, a landmark by which to find the door: (青禾银行对面), (青禾路北50米), (近青禾路).
_DIRECTIONS = re.compile(
    rf"\((?:靠?近[{HAN}]{{3,12}}|[{HAN}]{{3,14}}?"
    r"(?:[正斜]?对面|旁边?|附近|(?<=[路街叉])口|[东西南北]{1,2}侧?(?:[0-9]+米)?))\)"
)
_DELIVER_TO = re.compile(r"\(?(?:请|麻烦)?送[到至往]?(?=[0-9A-Z])")
_INDOORS = re.compile("[楼层梯元户室间厅廊]|过道|厕所|前台|本[店栋]")
_NUMBERED = re.compile("[0-9][号栋幢座室]")
_ORDER_NUMBER = re.compile(r"(?<![^\s,;(])[A-Z]{0,4}[0-9]{10,}(?![^\s,;)])")
# After a name, six digits may be the number of a stall.
_POSTCODE = re.compile(r"^\(?[0-9]{6}\)?(?![0-9号])|(?<=[0-9号室楼层元栋幢])[\s,;(]+(?P<last>[0-9]{6})\)?$")
_MASK = re.compile(
    r"[*×□■]|\?\?|[0-9]\?|\?[0-9号栋室]|(?<![A-Z])XX|[0-9]X[号室]|(?<![0-9A-Z])X号(?!楼)|某|\.\.\.[0-9号栋室]"
)
# Quick first looks, which most addresses pass.
_MAY_HOLD_NOTES = re.compile(rf"[收联姓址邮请放烦注话谢送辖级它他订运:(]|{_TITLES}|中[华国]|NULL|UNDEF")
_MAY_HOLD_PHONE = re.compile(r"[0-9*]{4}[- ]?[0-9*]{2}")
_NEEDS_CLEANING = re.compile(rf"{HAS_MARKS.pattern}|[0-9]{{6}}|[0-9]一|[OX某]|{_MAY_HOLD_NOTES.pattern}")


@dataclass(slots=True)
class Cleaned:
    # In the form that `closed_up` gives.
    text: str
    recipient: str = ""
    phone: str = ""
    # A last number that seems to be a postcode or a phone's extension, but may be a room.
    last_number: str = ""
    # Notes and signs that were taken out, and may matter.
    unread: tuple[str, ...] = ()
    directions: str = ""
    is_masked: bool = False


def is_harmless_note(text: str) -> bool:
    return bool(_HARMLESS_NOTE.fullmatch(text))


def clean(folded: str, divisions: Container[str]) -> Cleaned:
    """`divisions` holds the names that no recipient has."""
    cleaned = Cleaned(folded)
    if not _NEEDS_CLEANING.search(folded):
        return cleaned
    if _MAY_HOLD_NOTES.search(folded):
        _take_labels_and_notes(cleaned)
    if _MAY_HOLD_PHONE.search(cleaned.text):
        _take_long_numbers(cleaned, divisions)
    if HAS_MARKS.search(cleaned.text):
        cleaned.text = cleaned.text.strip(" ,;")
        if not cleaned.recipient:
            cleaned.text, cleaned.recipient, *_ = without_lone_name(cleaned.text, divisions)
        cleaned.unread += tuple(telling_signs(cleaned.text))
    cleaned.is_masked = bool(_MASK.search(cleaned.text))
    cleaned.text = closed_up(cleaned.text)
    return cleaned


def _take_labels_and_notes(cleaned: Cleaned) -> None:
    def take_name(found: re.Match[str]) -> str:
        name = (found["name"] or "").strip("( )").removesuffix("收").strip("( ")
        cleaned.recipient = cleaned.recipient or name
        return " "

    def take_note(found: re.Match[str]) -> str:
        if where := _DELIVER_TO.match(found[0]):
            return " " + found[0][where.end() :].removesuffix(")")
        if not is_harmless_note(found[0]):
            cleaned.unread += (found[0].strip("()"),)
        return " "

    text = _LABELS.sub(take_name, cleaned.text)
    if "(" in text:
        text = _UNIT_IN_BRACKETS.sub(_with_one_unit, text)
        # Without a number, the landmark may be all that says where it is.
        found = _DIRECTIONS.search(text)
        if found and _NUMBERED.search(text.replace(found[0], "")) and not _INDOORS.search(found[0]):
            cleaned.directions, text = found[0].strip("()"), text.replace(found[0], " ")
    if ":" in text:
        text = _LABEL_AND_NUMBER.sub(lambda found: f" {found[2]}{_UNIT_OF_LABEL.get(found[1], '室')}", text)
    cleaned.text = _TITLED.sub(take_name, _NOTES.sub(take_note, text))


def _with_one_unit(found: re.Match[str]) -> str:
    """A buyer may type the unit as well. Of 9楼(栋), the form's is the surer."""
    own, printed = found["own"], found["unit"]
    is_number = found.string[found.start() - 1 : found.start()].isascii()
    return own if own and not (is_number and own == "楼" and printed in "栋幢座号楼") else printed


def _take_long_numbers(cleaned: Cleaned, divisions: Container[str]) -> None:
    text, recipient, cleaned.phone, cleaned.last_number = without_phones(cleaned.text, divisions)
    cleaned.recipient = cleaned.recipient or recipient
    text = _ORDER_NUMBER.sub(" ", text).strip(" ,;")
    for postcode in _POSTCODE.finditer(text):
        cleaned.last_number = postcode["last"] or cleaned.last_number
    cleaned.text = _POSTCODE.sub(" ", text)
