"""The part of the Status tab about the models: their workers, the breaker, and how a canary compares."""

from collections.abc import Sequence

from inference.core.message import Message, chinese, sentences
from inference.serving.workers.pool import WorkerState
from inference.translation.brief import Result
from inference.translation.models.canary import Canary, Comparison, Side
from inference.translation.models.failover import Failover
from webui.page.panels.parts import button
from webui.page.render import SOURCE, notice, say, table, tiles

_DIFFERENCES_SHOWN = 20
_ROLES = {
    "primary": Message("Primary", "主模型"),
    "fallback": Message("Fallback", "备用模型"),
    "canary": Message("Canary", "候选模型"),
}
_STATES = {
    "up": Message("up", "正常"),
    "restarting": Message("restarting", "重启中"),
    "failing": Message("does not start", "无法启动"),
}
_SERVING, _OUT = Message("serving", "服务中"), Message("out", "已停用")
_WAITING = {"fallback": Message("standing by", "待命"), "canary": Message("mirrored", "镜像中")}
_NOW, _CANDIDATE = Message("Serving model", "当前模型"), Message("Candidate", "候选模型")


def models_view(failover: Failover) -> str:
    members, serving = failover.members, failover.serving
    rows = [
        (_ROLES[role], own.model_name, own.engine_label, _SERVING if own is serving else _WAITING.get(role, _OUT))
        for role, own in members.items()
    ]
    workers = [_worker(role, state) for role, own in members.items() for state in own.workers]
    headers = Message("Role", "角色"), Message("Model", "模型"), Message("Engine", "引擎"), Message("State", "状态")
    shown = table("models", Message("Models", "模型"), headers, rows)
    if workers:
        columns = (headers[0], Message("Worker", "工作进程"), headers[3], Message("Restarts", "重启次数"))
        sizes = Message("Share of the model", "持有模型比例"), Message("Memory, MB", "内存（MB）")
        shown += table("workers", Message("Workers", "工作进程"), (*columns, *sizes), workers)
    if cause := failover.breaker.cause:
        name = serving.profile.name
        opening = Message(
            f"{name} serves until the primary model passes a probe.", f"现由 {name} 提供服务，直到主模型通过探测。"
        )
        shown = notice(sentences(opening, cause), "warning") + shown
    return shown


def _worker(role: str, state: WorkerState) -> Sequence[str]:
    name = f"{state.name} ({state.machine})" if state.name.startswith("ray") else state.name
    memory = " + ".join(f"{size / 2**20:,.0f}" for size in (state.resident_bytes, state.device_bytes) if size)
    return _ROLES[role], name, _STATES[state.state], str(state.restarts), f"{state.share:.0%}", memory or "–"


def canary_actions(canary: Canary, *, is_owner: bool) -> str:
    name = canary.candidate.profile.name
    about = Message(
        f"{canary.share:.0%} of translations are mirrored to {name}.", f"{canary.share:.0%} 的翻译会镜像给 {name}。"
    )
    if canary.shares_hardware:
        idle = Message(
            "It shares the hardware, so it runs only when the server is idle.",
            "它与主模型共用硬件，因此只在空闲时运行。",
        )
        about = sentences(about, idle)
    question = Message(f"Send all new work to {name}?", f"把所有新任务都交给 {name} 吗？")
    buttons = button(Message("Promote", "设为主模型"), "promote", kind="primary", question=question)
    buttons += button(Message("Dismiss", "移除"), "dismiss", question=Message(f"Unload {name}?", f"卸载 {name} 吗？"))
    title = f'<h2>{say(_ROLES["canary"])}</h2><p class="small">{say(about)}</p>'
    return f'<section class="listing canary">{title}<div class="bar">{buttons * is_owner}</div></section>'


def comparison_view(comparison: Comparison, user: str) -> str:
    compared, counts = comparison.compared, comparison.counts
    figures = [
        (f"{compared:,}", Message("compared", "已比较")),
        (f"{counts['same'] / compared:.0%}" if compared else "–", Message("the same", "完全相同")),
        (f"{comparison.likeness / compared:.0%}" if compared else "–", Message("alike, by characters", "字符相似度")),
        (f"{counts['failed']:,}", Message("failed", "失败")),
        (f"{counts['dropped']:,}", Message("dropped", "未镜像")),
    ]
    sides = comparison.current, comparison.candidate
    rows = [
        (Message("Flagged", "待检查"), *map(_flags, sides)),
        (Message("Median latency", "延迟中位数"), *(_latency(side, 0.5) for side in sides)),
        (Message("P95 latency", "P95 延迟"), *(_latency(side, 0.95) for side in sides)),
    ]
    shown = tiles(figures, 0, running=False)
    shown += table("compared", Message("Flags and latency", "标记与延迟"), ("", _NOW, _CANDIDATE), rows)
    own = [found for found in reversed(comparison.differences) if found.user == user][:_DIFFERENCES_SHOWN]
    if own:
        rows = [(found.source, _with_flag(found.current), _with_flag(found.candidate)) for found in own]
        title = Message("The latest differences in your texts", "你的文本中最近的差异")
        shown += table("differences", title, (SOURCE, _NOW, _CANDIDATE), rows)
    return shown


def _flags(side: Side) -> str:
    return ", ".join(f"{code} {count:,}" for code, count in side.flags.most_common()) or "0"


def _latency(side: Side, share: float) -> str:
    return "–" if (seconds := side.latency(share)) is None else f"{seconds * 1000:,.0f} ms"


def _with_flag(result: Result) -> str:
    if not result.flag:
        return result.text
    text, reason = result.text[:300], result.flag.reason
    return Message(f"{text} ⚑ {reason}", f"{text} ⚑ {chinese(reason)}")
