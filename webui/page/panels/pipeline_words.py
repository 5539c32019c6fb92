"""The Chinese for the names of nodes' options, and for their choices. A plug-in's own stay as they are."""

from inference.core.message import Message
from inference.matching.comparing.reasons import PARTS

_CHINESE = {
    **{"id": "名称", "name": "流程名称", "result": "结果列", "column": "列", "columns": "列", "output": "输出列"},
    **{"from": "源语言", "to": "目标语言", "language": "语言", "quality": "质量", "style": "风格", "voice": "声音"},
    **{"only_flagged": "仅限已标记", "translation": "译文列", "candidates": "候选译文", "against": "对比列"},
    **{
        "flag": "标记",
        "words": "词语",
        "pattern": "正则表达式",
        "equals": "等于",
        "at_least": "不小于",
        "below": "小于",
    },
    **{"keep": "保留", "remove": "要删除的内容", "html": "去除 HTML", "start": "开始时间", "prefix": "列名前缀"},
    **{"parts": "地址部分", "level": "匹配程度", "threshold": "阈值", "reference_column": "参照表的列"},
    **{
        "model": "模型",
        "endpoint": "模型服务",
        "device": "设备",
        "batch": "批量",
        "isolate": "独立进程",
        "fallback": "备用节点",
    },
    **{
        "fast": "快速",
        "balanced": "均衡",
        "best": "最佳",
        "door": "同一收货点",
        "others": "其余的行",
        "matches": "符合的行",
    },
    **{"matching": "符合的行", "any": "任意", "auto": "自动检测", "recipient": "收件人", "phone": "电话"},
    **{"adcode": "区划代码", "english": "英文地址"},
}


def worded(name: str) -> Message:
    return Message(name, _CHINESE.get(name) or PARTS.get(name, ""))
