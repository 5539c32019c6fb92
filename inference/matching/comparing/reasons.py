"""Saying which parts of two addresses agree and which differ."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from inference.core.message import Message, chinese
from inference.matching.comparing.evidence import ABSENT, DIFFERENT, MISSING, SAME, Evidence, Part, compared
from inference.matching.comparing.latin_areas import may_lie_apart
from inference.matching.comparing.likeness import LIKELY
from inference.matching.parsing.address import INNER, Address, Name
from inference.matching.parsing.gazetteer import CITY, DISTRICT, PROVINCE
from inference.matching.parsing.words import Kind

PARTS = {
    **{"province": "省", "city": "市", "district": "区县", "town": "乡镇街道", "road": "道路", "number": "门牌号"},
    **{"place": "地点", "section": "分区", "building": "楼栋", "unit": "单元", "floor": "楼层", "room": "房间"},
    **{"other numbers": "其他编号", "side road": "其他道路", "gate": "出入口", "position": "方位", "postcode": "邮编"},
    **{"occupant": "住户或商户", "words": "其他文字"},
}
_HEADINGS = (
    (DIFFERENT, "Differs", "不同"),
    (SAME, "Agrees", "一致"),
    (MISSING, "Only one has", "仅一方有"),
    (ABSENT, "Not compared at this level", "此级别不比较"),
)
_VOUCHED = (DIFFERENT, "The model looks past", "模型认为无碍")
_BELOW_A_PLACE = ("unit", "floor", "room", "other numbers", "occupant", "words")
# A place may have gates on several roads, and many neighbours to be found by.
_WAYS_TO_A_PLACE = ("road", "number", "side road", "position", "place")
_CANDIDATES_SHOWN = 6
HELD_BACK = Message("One of them fits another place as well.", "其中一个地址也可能是另一个地点。")


class Line(NamedTuple):
    part: str
    status: Part
    a: str
    b: str


def lines(evidence: Evidence, level: str) -> list[Line]:
    """The parts that either address has, from the widest to the narrowest.

    One that differs, but does not bear on the question of this level, is `ABSENT`.
    """
    a, b = evidence.a, evidence.b
    found = list(_divisions(evidence)) if a.area.candidates or b.area.candidates else []
    if evidence.town:
        found.append(Line("town", evidence.town, a.town.text if a.town else "", b.town.text if b.town else ""))
    if a.road or b.road:
        status = (SAME if evidence.road >= LIKELY else DIFFERENT) if a.road and b.road else MISSING
        found.append(Line("road", status, a.road.text if a.road else "", b.road.text if b.road else ""))
    if evidence.number:
        found.append(Line("number", evidence.number, a.number, b.number))
    if a.names or b.names:
        found += _names(evidence)
    if evidence.sections:
        found.append(Line("section", evidence.sections, a.section_text, b.section_text))
    if a.sequence or b.sequence or a.extra or b.extra:
        found += _inner(evidence)
    found += _rare_parts(a, b)
    ignored: tuple[str, ...] = ("side road",) if evidence.number == SAME else ()
    if level != "door":
        ignored += _BELOW_A_PLACE + (_WAYS_TO_A_PLACE if evidence.ends_at_one_place else ())
    if not ignored:
        return found
    return [
        line._replace(status=ABSENT) if line.status == DIFFERENT and line.part in ignored else line for line in found
    ]


def has_difference(evidence: Evidence, level: str) -> bool:
    """Whether any of its `lines` differs. Most pairs have none that does, and this sees that sooner."""
    a, b = evidence.a, evidence.b
    may_differ = (
        a.is_latin
        or (evidence.area, evidence.area_doubt) != (None, None)
        or DIFFERENT in (evidence.town, evidence.number, evidence.sections, *evidence.inner)
        or (a.road and b.road and evidence.road < LIKELY)
        or (evidence.only_a and evidence.only_b)
        or _rare_parts(a, b)
    )
    return bool(may_differ) and any(line.status == DIFFERENT for line in lines(evidence, level))


def _rare_parts(a: Address, b: Address) -> list[Line]:
    found = []
    if a.side_roads or b.side_roads:
        ours, theirs = ({road.sound for road in address.roads} for address in (a, b))
        status = SAME if ours == theirs else MISSING if ours < theirs or theirs < ours else DIFFERENT
        status = status if a.side_roads and b.side_roads else MISSING
        found.append(Line("side road", status, _joined(a.side_roads), _joined(b.side_roads)))
    if a.gate or b.gate or a.near or b.near or a.postcode or b.postcode:
        parts = (("gate", a.gate, b.gate), ("position", a.near, b.near), ("postcode", a.postcode, b.postcode))
        found += [Line(part, compared(one, other), one, other) for part, one, other in parts if one or other]
    if a.unread or b.unread:
        one, other = (" ".join(sorted(address.unread)) for address in (a, b))
        found.append(Line("words", compared(one, other), one, other))
    return found


def _joined(names: Sequence[Name]) -> str:
    return " ".join([name.text for name in names])


def _divisions(evidence: Evidence) -> Iterator[Line]:
    a, b = evidence.a, evidence.b
    differs_from = evidence.area if evidence.area is not None else evidence.area_doubt
    for level, part in ((PROVINCE, "province"), (CITY, "city"), (DISTRICT, "district")):
        one, other = (a.district, b.district) if level == DISTRICT else (a.area.names[level], b.area.names[level])
        if one and other:
            is_different = differs_from is not None and (level >= differs_from or one != other)
            yield Line(part, DIFFERENT if is_different else SAME, one, other)
        elif one or other:
            yield Line(part, MISSING, one or "", other or "")


def _names(evidence: Evidence) -> Iterator[Line]:
    a, b, only_a, only_b = evidence.a, evidence.b, evidence.only_a, evidence.only_b
    if a.is_latin:
        if may_lie_apart(a, b):
            yield Line("place", DIFFERENT, _joined(a.names) or "-", _joined(b.names) or "-")
        else:
            yield Line("place", SAME if a.names and b.names else MISSING, _joined(a.names), _joined(b.names))
        return
    if len(only_a) < len(a.names):
        shared = ([name for name in address.names if name not in only] for address, only in ((a, only_a), (b, only_b)))
        yield Line("place", SAME, *map(_joined, shared))
    for part, is_occupant in (("place", False), ("occupant", True)) if only_a or only_b else ():
        one, other = (
            _joined([name for name in only if (name.kind == Kind.OCCUPANT) == is_occupant]) for only in (only_a, only_b)
        )
        if one or other:
            yield Line(part, DIFFERENT if one and other else MISSING, one, other)


def _inner(evidence: Evidence) -> Iterator[Line]:
    a, b = evidence.a, evidence.b
    for role, status in zip(INNER, evidence.inner, strict=False):
        if status != ABSENT:
            one, other = getattr(a, role), getattr(b, role)
            if status == SAME and one != other:  # they agree by their order alone
                one = other = getattr(evidence.labelled, role)
            yield Line(role, status, one, other)
    if evidence.inner[-1]:
        yield Line("other numbers", evidence.inner[-1], " ".join(a.extra), " ".join(b.extra))


def remarks_on(address: Address) -> Iterator[Message]:
    if address.former and (now := address.area.names[DISTRICT] or address.area.names[CITY]):
        old = address.former[-1]
        yield Message(f"{old} is now in {now}.", f"{old}现属{now}。")
    if len(address.area.candidates) > 1:
        names = sorted(candidate.full_name for candidate in address.area.candidates)
        shown, more = names[:_CANDIDATES_SHOWN], ("…" if len(names) > _CANDIDATES_SHOWN else "")
        yield Message(f"Ambiguous: {', '.join(shown)}{more}.", f"区划有歧义：{'、'.join(shown)}{more}。")
    if address.alias:
        yield Message(f"By the alias {address.alias}.", f"依据别名“{address.alias}”。")


def explain(evidence: Evidence, level: str, *remarks: str, is_vouched: bool = False) -> Message:
    """With `is_vouched`, a model has found that the parts which do not agree matter little."""
    english: dict[Part, list[str]] = {DIFFERENT: [], SAME: [], MISSING: [], ABSENT: []}
    zh: dict[Part, list[str]] = {DIFFERENT: [], SAME: [], MISSING: [], ABSENT: []}
    for part, status, one, other in lines(evidence, level):
        value = one or other if one == other or status == MISSING else f"{one} {'≈' if status == SAME else '/'} {other}"
        english[status].append(f"{part} {value}")
        zh[status].append(f"{PARTS[part]} {value}")
    sentences, zh_sentences = [], []
    for status, heading, zh_heading in (_VOUCHED, *_HEADINGS[1:]) if is_vouched else _HEADINGS:
        if english[status]:
            sentences.append(f"{heading}: {', '.join(english[status])}.")
            zh_sentences.append(f"{zh_heading}：{'、'.join(zh[status])}。")
    for address in (evidence.a, evidence.b):
        if address.former or address.alias or len(address.area.candidates) > 1:
            remarks = (*remarks, *remarks_on(address))
    for remark in dict.fromkeys(remarks):
        sentences.append(remark)
        zh_sentences.append(chinese(remark))
    return Message(" ".join(sentences), "".join(zh_sentences))
