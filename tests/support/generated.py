"""Generated input for property tests and fuzzing."""

from hypothesis import strategies as st


def mutated(data, generator):
    data = bytearray(data)
    for _ in range(generator.randint(1, 4)):
        at, other = generator.randrange(len(data) + 1), generator.randrange(len(data) + 1)
        junk = generator.choice(
            [b"", *(bytes([byte]) for byte in b"<>{}[]\"'\\\n\r :,#&*|-9\0\xff"), data[other : other + 40]]
        )
        data[at : at + generator.choice([0, 1, 1, 5, 60])] = junk
    return bytes(data)


WORDS = """浙江省 杭州市 西湖区 朝阳 吉林 郫县 鼓楼区 中国 市辖区 青禾 路 街道 镇 村 苑 小区 公司 店 东 南区 对面 与
    交叉口 号 栋 单元 室 楼 层 弄 期 米 塔 之 附 甲 负 三 十 〇 百 3 0 501 A T SOHO F # - ( ) , / . 收 电话: 王先生
    幢 13800000000 臺 ３ ٣ ² St Apt Box 𠮷"""
PIECES = [*WORDS.split(), " ", "\n", "\0", "\u200b", "\ud800"]
jumbles = st.lists(st.sampled_from(PIECES), max_size=14).map("".join)

FRAGMENTS = [
    *"{}[]_X12<>/%$ \n\t.,。好a",
    "{1}",
    "_2_",
    "[1]",
    "X1X",
    "<b>",
    "</b>",
    "🎉",
    "\ufffc",
    "word ",
    "%s",
    "｛1｝",
    "_5",
    "X7",
    "_ 2 ",
]
