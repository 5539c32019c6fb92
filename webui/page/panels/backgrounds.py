"""The part of the Status tab about long backgrounds: what was reused, and what an approximate method has done."""

import math
from collections.abc import Sequence
from itertools import groupby

from inference.core.history import Moment
from inference.core.message import Message
from inference.service.service import AttentionStatus
from webui.templating import macros

_LEVELS = {
    "cache": Message("reused from the cache", "从缓存复用"),
    "host": Message("from host memory", "来自主机内存"),
    "disk": Message("from disk", "来自磁盘"),
    "blended": Message("blended", "移位复用"),
    "computed": Message("computed", "重新计算"),
}
_SHADES = 4


def backgrounds_view(moment: Moment, attention: AttentionStatus) -> str:
    """The counts since the server started. It is empty until there has been a background, or a method is set."""
    method, is_dense = attention.method, attention.method == "dense"
    tokens = {level: moment.total("duiyi_background_tokens_total", level=level) for level in _LEVELS}
    if is_dense and not any(tokens.values()):
        return ""

    def total(name: str, **labels: str) -> float:
        return moment.total(f"duiyi_attention_{name}_total", method=method, **labels)

    def share(part: str, whole: str) -> str:
        return f"{total('blocks', kind=part) / count:.0%}" if (count := total("blocks", kind=whole)) else "–"

    acted = total("texts", outcome="acted")
    choosing = f"{1000 * total('choice_seconds') / acted:,.1f} ms" if acted else "–"
    figures = [
        (f"{acted:,.0f} / {total('texts'):,.0f}", Message("texts acted on", "已生效的文本")),
        (share("chosen", "total"), Message("of blocks chosen", "被选中的块")),
        (choosing, Message("choosing, a text", "每条选块用时")),
        (share("prefetched", "wanted"), Message("prefetched in time", "预取命中率")),
    ]
    reasons = [
        (why, f"{count:,.0f}") for code, why in attention.reasons.items() if (count := total("texts", outcome=code))
    ]
    counts = [(f"{tokens[level]:,.0f}", name) for level, name in _LEVELS.items()]
    more = ((), (), ()) if is_dense else (figures, reasons, attention.picture)
    html: str = macros("status").backgrounds(method, counts, *more, _shades(attention.picture))
    return html


def _shades(picture: Sequence[bytes]) -> list[tuple[float, str]]:
    """The opacity of each shade of a picture, and the SVG path of what has it."""
    paths = [""] * (_SHADES + 1)
    for layer, shares in enumerate(picture):
        left = 0
        for shade, run in groupby(math.ceil(share * _SHADES / 255) for share in shares):
            width = len(list(run))
            paths[shade] += f"M{left} {layer}h{width}v1h-{width}z"
            left += width
    return [(shade / _SHADES, path) for shade, path in enumerate(paths) if shade]
