"""The words that end the names in an address, and those that say little about which place is meant."""

import re
from collections.abc import Iterable
from enum import IntEnum
from itertools import groupby


class Kind(IntEnum):
    """What a name stands for. Trained matchers hold these numbers, so they never change."""

    TOWN = 0
    ROAD = 1
    # Wide places, which an address may well leave out.
    ZONE = 2
    VILLAGE = 3
    # An estate, tower, market or campus.
    PREMISES = 4
    # A firm, shop or office, which may be one of many at its address.
    TENANT = 5
    # A name with no known ending.
    OTHER = 6
    # A name after the room number, which says who is there and not where that is.
    OCCUPANT = 7
    # Such as 对面: the address is not that of the place before it.
    NEAR = 8
    CROSSING = 9


_ENDINGS = {
    Kind.TOWN: "街道办事处 街道办 街道 镇 乡 苏木",
    Kind.ROAD: "路 街 大道 大街 公路 巷 胡同 国道 省道 县道 乡道 高速 高速公路 快速路 步行街 商业街 辅路 弄 干道 线",
    Kind.ZONE: """开发区 经济开发区 经济技术开发区 技术开发区 高新技术产业开发区 高新技术开发区 高新区 经开区
        新区 保税区 工业区 工业园区 工业园 园区 片区 示范区 实验区 风景区 度假区 商务区 集聚区 功能区 管理区 农场
        林场""",
    Kind.VILLAGE: "村 村委会 村民委员会 村委 行政村 自然村 社区 居委会 社区居委会 大队 屯 嘎查",
    Kind.PREMISES: """小区 花园 花苑 家园 家苑 佳苑 佳园 嘉园 嘉苑 雅苑 名苑 华庭 豪庭 名邸 公馆 山庄 庄园 别墅
        新村 新寓 公寓 宿舍 家属院 家属楼 大院 苑 大厦 大楼 商厦 写字楼 办公楼 综合楼 广场 中心 商城 商场 市场
        商贸城 科技园 产业园 创业园 创意园 软件园 物流园 基地 小镇 SOHO MALL 大学 学院 校区 学校 中学 小学 医院
        公园 机场 火车站 汽车站 地铁站 码头 华府 豪园 新城 银座""",
    Kind.TENANT: """公司 有限公司 有限责任公司 股份有限公司 分公司 集团 厂 店 商行 超市 便利店 酒店 宾馆 饭店
        旅馆 客栈 餐厅 银行 支行 分行 营业厅 营业部 经营部 门市部 门市 事务所 工作室 研究所 研究院 派出所 卫生院
        卫生室 诊所 药房 药店 幼儿园 驿站 加油站 服务站 政府 局 办事处 仓库 网吧 会所""",
    Kind.NEAR: "对面 斜对面 正对面 旁边 旁 附近 隔壁 后面 东侧 西侧 南侧 北侧 以东 以西 以南 以北",
    Kind.CROSSING: "交叉口 交叉路口 交汇处 交界处 交叉处 交口 十字路口 交汇 交汇口",
}
KINDS = {word: kind for kind, words in _ENDINGS.items() for word in words.split()}


def any_of(words: Iterable[str]) -> str:
    """A pattern that prefers the longest word. Grouped by first character, it is searched several times as fast."""
    branches = []
    for first, group in groupby(sorted(set(words), key=lambda word: (word[0], -len(word), word)), lambda word: word[0]):
        rests = "|".join(word[1:] for word in group)
        branches.append(f"{first}(?:{rests})" if rests else first)
    return "|".join(branches)


ENDING = re.compile(any_of(KINDS))
# After a name, this makes the name part of a road's: 宁夏路, 西藏南路, 花园二街.
ROAD_ENDING = re.compile(r"[东南西北中]?[一二三四五六七八九十0-9]{0,3}[横纵支]?(?:路|大?街(?!道)|大道|巷|公路|胡同)")
# These alone make a name read as a place, but they are too common within names to end one.
LIKE_A_PLACE = re.compile("[园城湾府庭居邸郡墅阁轩坊里庄院楼区站馆所寺桥堡营寨宅湖山岛港]$|国际|天地|世家|人家")
# What can be left off the end of a name, or changed, with the same place still meant.
OPTIONAL_ENDING = re.compile(
    "(?<=..)(?:(?:住宅)?小区|社区(?:居委会)?|村委会?|村?村民委员会|居委会|行政村|自然村|村|(?:股份)?有限(?:责任)?公司|公司)$"
)
_COMMON = """有限 股份 责任 国际 科技 商务 商业 贸易 商贸 实业 发展 服务 管理 工程 建设 电子 技术 信息 文化 咨询
    投资 开发 工业 产业 经济 中国 购物 生活 批发 专卖 连锁 旗舰 汽车 销售 机械 设备 材料 制品 制造 加工 食品 服饰
    五金 电器 建材 装饰 物流 快递 速递 教育 培训 职业 人民 房地产 物业 综合 住宅 百货 美容 美发 维修 菜鸟 门口
    大门 前台 门卫 门面 商铺 地下 车库 停车场 园 院 区 楼 城 市 省 县 所 部 站 馆 内"""
COMMON = re.compile(any_of([*(word for word, kind in KINDS.items() if kind > Kind.ROAD), *_COMMON.split()]))
# A word with one of these may say which door is meant.
TELLS_DOORS = re.compile(
    "[0-9零一二三四五六七八九十东南西北中左右前后上下内外里旁对隔负附之甲乙丙丁户间室楼层门顶底侧边]"
)
# Names that differ in one of these, or in a number, are neighbours and not misspellings.
MARKERS = frozenset("东南西北中上下前后左右内外新老旧大小甲乙丙丁0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ")
