"""The form in which a node is set up and connected, made from its options."""

from collections.abc import Iterable, Mapping, Sequence
from html import escape
from typing import Any

from inference.core.message import Message, chinese
from inference.pipelines.graph.draft import Draft
from inference.pipelines.graph.options import COMMON, SWITCHES, Option, options_of
from inference.pipelines.graph.permits import LARGE, Permits
from inference.pipelines.graph.reading import MAX_TIMES
from inference.pipelines.node import Node
from webui.page.panels.parts import button
from webui.page.panels.pipeline_drawing import BRANCHES
from webui.page.render import say

_TARGET = Message("Choose a node", "选择节点")
_ID = Option("id", help=Message("Its name in the graph, and in flags.", "它在流程图和标记中的名称。"))
_NAME = Option("name", help=Message("The pipeline's name.", "流程的名称。"))
_RESULT = Option(
    "result",
    help=Message(
        "For subtitles and documents: the column that takes the place of the text. Without one, you get a table.",
        "用于字幕和文档：用哪一列替换原文。留空则输出表格。",
    ),
)


def choices_of(values: Iterable[tuple[str, str]], chosen: str = "") -> str:
    """An option cannot hold markup, so the script puts in the language that is shown."""
    return "".join(
        f'<option value="{escape(value)}" data-en="{escape(label)}" data-zh="{escape(chinese(label))}"'
        f"{' selected' * (value == chosen)}>{escape(label)}</option>"
        for value, label in values
    )


def _control(spec: Option, given: Any, offered: Sequence[str]) -> str:
    name = f'data-option="{escape(spec.name)}" aria-label="{escape(spec.name)}"'
    default = spec.default if isinstance(spec.default, str | int | float | list) else ""
    values = [own for own in (given if isinstance(given, list) else [given]) if isinstance(own, str) and own]
    if spec.kind == "switch":
        is_on = SWITCHES.get("".join(values).lower(), default)
        return f'<input type="checkbox" {name} data-kind="switch"{" checked" * bool(is_on)}>'
    if offered and spec.kind == "texts":
        chosen = values or (default if isinstance(default, list) else [])
        boxes = (
            f'<label><input type="checkbox" value="{escape(own)}"{" checked" * (own in chosen)}>{say(own)}</label>'
            for own in dict.fromkeys((*offered, *values))
        )
        return f'<div class="boxes" role="group" {name} data-kind="boxes">{"".join(boxes)}</div>'
    if offered:
        listed = [
            ("", str(default) or "–"),
            *((own, own) for own in dict.fromkeys((*offered, *values)) if own != default),
        ]
        return f"<select {name}>{choices_of(listed, ''.join(values[:1]))}</select>"
    hint = ", ".join(default) if isinstance(default, list) else str(default)
    return f'<input {name} data-kind="{spec.kind}" value="{escape(", ".join(values))}" placeholder="{escape(hint)}">'


def _field(spec: Option, holder: Mapping[str, Any], offered: Sequence[str] = ()) -> str:
    title = f"<b>{say(spec.name)}{' *' * spec.is_required}</b>"
    control = _control(spec, holder.get(spec.name), offered or spec.choices)
    return f'<div class="field">{title}<div>{control}<small>{say(spec.help)}</small></div></div>'


def graph_form(draft: Draft, written: Sequence[str]) -> str:
    hint = Message("Click a node to set it up or connect it.", "点击一个节点，即可设置或连接它。")
    description = draft.data.get("description")
    about = f'<p class="small">{say(description)}</p>' if isinstance(description, str) else ""
    return (
        f'<div class="form-of" data-node=""><h2>{say(hint)}</h2>{about}'
        f"{_field(_NAME, draft.data)}{_field(_RESULT, draft.data, written)}</div>"
    )


def node_form(draft: Draft, name: str, node: type[Node] | None, columns: Sequence[str], permits: Permits) -> str:
    """With no `columns`, they are typed."""
    entry = draft.nodes[name]
    specs = [spec for spec in options_of(node).values() if spec.kind != "path"] if node else []
    fields = _field(_ID, entry) + "".join(_field(spec, entry, columns if spec.reads else ()) for spec in specs)
    offered = {
        "model": list(dict.fromkeys((*permits.models, LARGE))),
        "endpoint": permits.endpoints,
        "fallback": [own for own in draft.nodes if own != name],
    }
    common = [spec for spec in COMMON.values() if offered.get(spec.name, True) or spec.name in entry]
    more = "".join(_field(spec, entry, offered.get(spec.name, ())) for spec in common)
    is_set = any(key in entry for key in COMMON)
    summary = say(Message("Model, device, batches and failures", "模型、设备、批量和容错"))
    known = {"id", "type", *COMMON, *(spec.name for spec in specs)}
    strays = "".join(_field(Option(key[:40]), entry) for key in list(entry)[:64] if key not in known)
    heading = f"<h2>{say(node.title if node else entry['type'])}</h2>"
    return (
        f'<div class="form-of" data-node="{escape(name)}"><div class="bar heading">{heading}'
        f"{button(Message('Remove', '删除节点'), 'remove', kind='quiet')}"
        f"{button(Message('Close', '关闭'), 'select', kind='quiet', node='')}</div>"
        f'<p class="small">{say(node.summary if node else "")}</p>{fields}{strays}'
        f"<details{' open' * is_set}><summary>{summary}</summary>{more}</details>"
        f"{_edges(draft, name, node.branches if node else ())}</div>"
    )


def _edges(draft: Draft, name: str, branches: Sequence[str]) -> str:
    if name in draft.fallbacks.values():
        return ""
    lines = []
    for edge in (own for own in draft.edges if own.source == name):
        when = f"{say(BRANCHES.get(edge.when, edge.when))} " * bool(edge.when)
        bound = (
            f'<label>{say(Message("at most, times:", "最多次数："))} <input type="number" min="1" max="{MAX_TIMES}" '
            f'value="{edge.times}" data-target="{escape(edge.target)}" data-when="{escape(edge.when)}"></label>'
        )
        remove = button(Message("Disconnect", "断开"), "disconnect", kind="quiet", place=edge.line)
        lines.append(f'<div class="bar edge">{when}→ <b>{say(edge.target)}</b>{bound * bool(edge.times)}{remove}</div>')
    targets = [(own, own) for own in draft.nodes if own not in (name, *draft.fallbacks.values())]
    ways = choices_of((own, BRANCHES.get(own, own)) for own in branches)
    branch = f'<select name="when" aria-label="when">{ways}</select>'
    listed = choices_of([("", _TARGET), *targets])
    target = f'<select name="target" aria-label="to">{listed}</select>'
    new = f'<div class="bar">{branch * bool(branches)} → {target}{button(Message("Connect", "连接"), "connect")}</div>'
    hint = Message("An edge to an earlier node makes a loop.", "连到前面的节点即构成循环。")
    title = f"<h3>{say(Message('Its rows go on to', '处理后的行流向'))}</h3>"
    return title + "".join(lines) + f'{new}<p class="small">{say(hint)}</p>' if targets else ""
