"""The Status tab: the models, and the metrics of the last five minutes, as small charts."""

import math
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from inference.core.history import KEPT, SECONDS_APART, History, Measure, Span
from inference.core.message import Message
from inference.service.service import Service
from webui.page.panels.backgrounds import backgrounds_view
from webui.page.panels.parts import Answer, Asked, Panel, Regions
from webui.page.render import notice
from webui.templating import macros

_WIDTH, _HEIGHT = 300, 80
# A figure beside a chart is the newest of so many points that has one.
_RECENT = 5


class _Chart(NamedTuple):
    title: Message
    lines: dict[Message, Measure]


def _rate(name: str, **labels: str) -> Measure:
    return lambda span: span.rate(f"duiyi_{name}_total", **labels)


def _level(name: str, scale: float = 1, **labels: str) -> Measure:
    return lambda span: span.after.total(f"duiyi_{name}", **labels) * scale


def _ms(measure: Measure) -> Measure:
    return lambda span: None if (seconds := measure(span)) is None else seconds * 1000


def _mean(name: str, **labels: str) -> Measure:
    return lambda span: span.mean(f"duiyi_{name}", **labels)


def _latency(share: float) -> Measure:
    return _ms(partial(Span.quantile, name="duiyi_request_seconds", share=share))


_STAGES = {"prepare": "准备", "cache": "缓存", "queue": "排队", "model": "模型", "check": "检查"}
_MODELS = {"translation": "翻译", "pairs": "地址", "embedding": "向量"}
_LEVELS = {"memory": "内存", "disk": "磁盘", "redis": "Redis", "miss": "未命中"}
_CHARTS = (
    _Chart(
        Message("API requests a second", "每秒 API 请求"),
        {
            Message("all", "全部"): _rate("requests"),
            Message("refused (429)", "被拒（429）"): _rate("requests", status="429"),
        },
    ),
    _Chart(
        Message("API latency, ms", "API 延迟（毫秒）"),
        {Message("median", "中位数"): _latency(0.5), Message("P95"): _latency(0.95), Message("P99"): _latency(0.99)},
    ),
    _Chart(
        Message("Mean time by stage, ms", "各阶段平均耗时（毫秒）"),
        {Message(stage, zh): _ms(_mean("stage_seconds", stage=stage)) for stage, zh in _STAGES.items()},
    ),
    _Chart(
        Message("Texts in a batch", "每批条数"),
        {Message(model, zh): _mean("batch_size", model=model) for model, zh in _MODELS.items()},
    ),
    _Chart(
        Message("Texts in the queue", "排队条数"),
        {
            Message("interactive", "交互"): _level("queue_depth", priority="interactive"),
            Message("bulk", "批量"): _level("queue_depth", priority="bulk"),
        },
    ),
    _Chart(
        Message("Cache lookups a second", "每秒缓存查询"),
        {Message(level, zh): _rate("cache_lookups", level=level) for level, zh in _LEVELS.items()},
    ),
    _Chart(
        Message("Tokens a second", "每秒词元"),
        {
            Message("read", "读入"): _rate("tokens", direction="in"),
            Message("written", "生成"): _rate("tokens", direction="out"),
        },
    ),
    _Chart(Message("Flags a second", "每秒待检查标记"), {Message("all", "全部"): _rate("flags")}),
    _Chart(
        Message("Memory, MB", "内存（MB）"),
        {
            Message("host", "主机"): _level("memory_bytes", 2**-20, kind="resident"),
            Message("workers", "工作进程"): _level("memory_bytes", 2**-20, kind="workers"),
            Message("GPU", "显存"): _level("memory_bytes", 2**-20, kind="device"),
        },
    ),
)
MEASURES = {f"{chart.title} {name}": measure for chart in _CHARTS for name, measure in chart.lines.items()}
_MINUTES = KEPT * SECONDS_APART // 60
_DIFFERENCES_SHOWN = 20


class StatusPanel(Panel):
    def __init__(self, history: History, service: Service, user: str) -> None:
        self._history, self._service, self._user, self._failover = history, service, user, service.loaded

    def _act(self, asked: Asked, upload: Path | None) -> Regions:
        return {"message": self._changed(asked)}

    def _changed(self, asked: Asked) -> str:
        failover = self._failover
        if self._user:  # only the owner changes what is everyone's
            return ""
        if asked.action == "clear":
            self._service.clear_cache()
            return notice(Message("The cache is empty.", "缓存已清空。"), "success")
        if failover and asked.action == "dismiss":
            failover.dismiss()
        if failover and asked.action == "promote":
            failover.promote()
            name = failover.profile.name
            promoted = Message(
                f"{name} now serves. Reload the page for its languages. "
                "To keep it after a restart, make it the --model.",
                f"现由 {name} 提供服务。刷新页面可看到它支持的语言；要在重启后保留，请把它设为 --model。",
            )
            return notice(promoted, "success")
        return ""

    def _draw(self, asked: Asked, answer: Answer) -> None:
        failover, is_owner, models = self._failover, not self._user, macros("models")
        canary = failover.canary if failover else None
        # The buttons have a region to themselves, so that they are not drawn again under a click.
        regions = {"head": "", "notes": macros("status").buttons(not canary, is_owner), "tools": ""}
        regions["rows"] = macros("status").charts(list(map(self._chart, _CHARTS)), _MINUTES, _WIDTH, _HEIGHT)
        if failover:
            regions["head"] = models.members(failover)
            regions["rows"] = backgrounds_view(self._history.latest, self._service.attention()) + regions["rows"]
        if canary:
            found = canary.comparison()
            differences = [difference for difference in reversed(found.differences) if difference.user == self._user]
            regions["notes"] = models.canary_actions(canary, is_owner) + regions["notes"]
            regions["tools"] = models.comparison(found, differences[:_DIFFERENCES_SHOWN])
        answer.regions |= regions

    def _chart(self, chart: _Chart) -> tuple[str, str, list[tuple[str, str, str]]]:
        """A chart's title, the top of its scale, and each line's name, newest figure and path."""
        series = {name: self._history[f"{chart.title} {name}"] for name in chart.lines}
        top = _round_up(max((value or 0 for values in series.values() for value in values), default=0))
        lines: list[tuple[str, str, str]] = []
        for name, values in series.items():
            newest = next((value for value in reversed(values[-_RECENT:]) if value is not None), None)
            lines.append((name, _figure(newest), _path(values, top)))
        return chart.title, _figure(top), lines


def _round_up(value: float) -> float:
    power = 10.0 ** math.floor(math.log10(max(value, 1)))
    return next(step * power for step in (1, 2, 5, 10) if step * power >= value)


def _figure(value: float | None) -> str:
    return "–" if value is None else f"{value:,.0f}" if value >= 10 else f"{round(value, 1):g}"


def _path(values: Sequence[float | None], top: float) -> str:
    """An SVG path, with a gap where there is no value. The `h0` makes a lone point a dot."""
    steps, is_drawing = [], False
    for at, value in enumerate(values, KEPT - len(values)):
        if value is not None:
            point = f"{at * _WIDTH / (KEPT - 1):.1f} {_HEIGHT * (1 - value / top):.1f}"
            steps.append(f"L{point}" if is_drawing else f"M{point}h0")
        is_drawing = value is not None
    return "".join(steps)
