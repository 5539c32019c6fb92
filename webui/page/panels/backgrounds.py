"""The part of the Status tab about long backgrounds: what was reused, and what an approximate method has done."""

from itertools import groupby

from inference.core.history import Moment
from inference.core.message import Message
from inference.engines.protocol import REASONS, Trace
from webui.page.render import say, table, tiles

_LEVELS = {
    "cache": Message("reused from the cache", "从缓存复用"),
    "host": Message("from host memory", "来自主机内存"),
    "disk": Message("from disk", "来自磁盘"),
    "blended": Message("blended", "移位复用"),
    "computed": Message("computed", "重新计算"),
}
_SHADES = 4


def backgrounds_view(moment: Moment, method: str, latest: Trace | None) -> str:
    """Since the server started. Nothing until there has been a background, or a method is set."""
    tokens = {level: moment.total("duiyi_background_tokens_total", level=level) for level in _LEVELS}
    if not any(tokens.values()) and method == "dense":
        return ""
    title = Message(f"Tokens of backgrounds, with {method} attention", f"背景内容的词元（注意力：{method}）")
    shown = tiles(((f"{tokens[level]:,.0f}", name) for level, name in _LEVELS.items()), 0, running=False)
    if method != "dense":
        shown += _method(moment, method) + (_picture(latest) if latest else "")
    return f'<section class="listing backgrounds"><h2>{say(title)}</h2>{shown}</section>'


def _method(moment: Moment, method: str) -> str:
    def total(name: str, **labels: str) -> float:
        return moment.total(f"duiyi_attention_{name}_total", method=method, **labels)

    def share(part: str, whole: str) -> str:
        return f"{total('blocks', kind=part) / count:.0%}" if (count := total("blocks", kind=whole)) else "–"

    acted = total("texts", outcome="acted")
    figures = [
        (f"{acted:,.0f} / {total('texts'):,.0f}", Message("texts acted on", "已生效的文本")),
        (share("chosen", "total"), Message("of blocks chosen", "被选中的块")),
        (
            f"{1000 * total('choice_seconds') / acted:,.1f} ms" if acted else "–",
            Message("choosing, a text", "每条选块用时"),
        ),
        (share("prefetched", "wanted"), Message("prefetched in time", "预取命中率")),
    ]
    rows = [(why, f"{count:,.0f}") for code, why in REASONS.items() if (count := total("texts", outcome=code))]
    headers = Message("Reason", "原因"), Message("Texts", "条数")
    return tiles(figures, 0, running=False) + table(
        "reasons", Message("Where it did not act", "未生效的原因"), headers, rows
    ) * bool(rows)


def _picture(trace: Trace) -> str:
    paths = [""] * (_SHADES + 1)
    for layer, shares in enumerate(trace.picture):
        at = 0
        for shade, run in groupby(-(-share * _SHADES // 255) for share in shares):
            width = len(list(run))
            paths[shade] += f"M{at} {layer}h{width}v1h-{width}z"
            at += width
    drawn = "".join(f'<path opacity="{shade / _SHADES}" d="{path}"/>' for shade, path in enumerate(paths) if shade)
    about = Message(
        "The blocks chosen for the latest text: its background from left to right, and the layers from the top down.",
        "最近一条文本选中的块：从左到右是背景内容，从上到下是模型的各层。",
    )
    box = f"0 0 {len(trace.picture[0])} {len(trace.picture)}"
    return (
        f'<p class="small">{say(about)}</p><svg class="chosen" viewBox="{box}" preserveAspectRatio="none" '
        f'shape-rendering="crispEdges" aria-hidden="true">{drawn}</svg>'
    )
