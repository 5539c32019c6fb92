"""Whether an address leads to a door, or only to somewhere that many homes share."""

import re

from inference.matching.parsing.address import Address, Name
from inference.matching.parsing.words import Kind

# How the names of estates, buildings and firms end, beyond the endings that cut a text into names.
_ENDS_LIKE_PREMISES = re.compile(
    "..(?:[园苑城湾府庭居邸郡墅阁轩坊院楼馆所寺庙厦台厅堂宫站都座寓舍庐部业饰品社团库行仓厂店司场校心室铺队处会委岸景谷汇]"
    "|国际|天地|世家|人家|时代|世界|世纪|春天|阳光|明珠|半岛|天下|科技|电器|电子|电商|机电|机械|物流|百货|商务|贸易|国贸|教育"
    "|纺织|家居|家具|建材|建设|汽修|汽车|通讯|数码|电脑|眼镜|服装|五金|模具|包装|广告|保险|美发|美容|工地|中学)$"
)
# Shops and firms end in anything. A name this long is one of theirs, unless it reads as a hamlet or a remark.
_LONG_NAME = 5
_NO_PREMISES = re.compile(
    "[村庄屯寨沟湾塘坪坝岭山坡岗冲堡营铺桥河港口头边组队区片道段弄里圩垸垌峪洼滩集宅家]子?$|村|电话|联系|地址|[我你请不没的了就吧]"
)
# Where a whole neighbourhood fetches its parcels.
_PICK_UP_POINT = re.compile("驿站|菜鸟|丰巢|自[提取]|[代取][收件货]|[快速]递(?:[柜点站]|超市)?$|到店|门店$|本店|发货")


def is_named_place(name: Name) -> bool:
    if name.kind <= Kind.VILLAGE or _PICK_UP_POINT.search(name.text):
        return False
    if name.kind <= Kind.TENANT or not name.text.isalpha() or _ENDS_LIKE_PREMISES.search(name.text):
        return True
    return len(name.text) >= _LONG_NAME and not _NO_PREMISES.search(name.text)


def has_door(address: Address) -> bool:
    """A house number, a building or a named place is a door. A road, a village or a lane alone is none."""
    if address.is_masked:
        return False
    if address.is_latin:
        return bool(address.number or address.building)
    is_house_number = address.number and not address.number.endswith("弄")
    is_inside = address.room or (address.floor and any(name.kind > Kind.VILLAGE for name in address.names))
    if is_house_number or address.building or (is_inside and (address.names or address.number)):
        # Nearly every estate has a 3栋501, but few have the same house number too.
        return bool(address.road or address.names or address.town or (address.number and address.room))
    # What it is only near to is somebody else's door.
    return bool(address.alias) or any(map(is_named_place, address.names[address.landmarks :]))
