"""The form in which a node is set up and connected, made from its options."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from inference.core.languages import all_languages
from inference.core.message import Message
from inference.pipelines.graph.draft import Draft
from inference.pipelines.graph.options import COMMON, SWITCHES, Option, options_of
from inference.pipelines.graph.permits import LARGE, Permits
from inference.pipelines.graph.reading import MAX_TIMES
from inference.pipelines.node import Node
from inference.translation.profile import Profile
from webui.page.panels.pipeline_drawing import BRANCHES
from webui.page.panels.pipeline_words import worded
from webui.templating import macros

_ID = Option("id", help=Message("Its name in the graph, and in flags.", "它在流程图和标记中的名称。"))
_NAME = Option("name", help=Message("The pipeline's name.", "流程的名称。"))
_RESULT = Option(
    "result",
    help=Message(
        "For subtitles and documents: the column that takes the place of the text. Without one, you get a table.",
        "用于字幕和文档：用哪一列替换原文。留空则输出表格。",
    ),
)


_FIRST_THE_FILE = Message("Choose a file first, to pick its columns.", "请先选择文件，再从中选列。")
_FIRST_THE_REFERENCE = Message("Choose the reference first, to pick its columns.", "请先选择参照表，再从中选列。")


class Offers(NamedTuple):
    """What a node's options can be picked from."""

    columns: Sequence[str]
    reference_columns: Sequence[str]
    # That of the server's model.
    profile: Profile | None


class _Field:
    """An option as the form shows it."""

    def __init__(self, spec: Option, holder: Mapping[str, Any], offered: Sequence[str] = ()) -> None:
        given = holder.get(spec.name)
        default = spec.default if isinstance(spec.default, str | int | float | list) else ""
        offered = offered or spec.choices
        self.spec, self.label = spec, worded(spec.name)
        # Why it cannot be set yet.
        self.hindrance = ""
        # The wording of each choice. Names of columns are the user's own.
        self.names: dict[str, str] = {choice: worded(choice) for choice in spec.choices}
        self.values = [
            value for value in (given if isinstance(given, list) else [given]) if isinstance(value, str) and value
        ]
        self.choices = list(dict.fromkeys((*offered, *self.values))) if offered else []
        self.default_text = ", ".join(default) if isinstance(default, list) else str(default)
        self.ticked = self.values or (default if isinstance(default, list) else [])
        self.is_on = SWITCHES.get("".join(self.values).lower(), default)


def _own_field(spec: Option, entry: Mapping[str, Any], offers: Offers) -> _Field:
    is_of_reference = entry["type"] == "link" and spec.name in ("reference_column", "keep")
    if spec.reads or is_of_reference:
        columns = offers.reference_columns if is_of_reference else offers.columns
        picked = _Field(spec, entry, columns)
        picked.hindrance = "" if columns else _FIRST_THE_REFERENCE if is_of_reference else _FIRST_THE_FILE
        return picked
    if spec.name in ("from", "to") and offers.profile and not ("model" in entry or "endpoint" in entry):
        picked = _Field(spec, entry, offers.profile.targets if spec.name == "to" else offers.profile.sources)
        picked.names = {code: Message(one.english, one.chinese) for code, one in all_languages().items()}
        return picked
    return _Field(spec, entry)


def graph_form(draft: Draft, written: Sequence[str]) -> str:
    description = draft.data.get("description")
    listed = _Field(_NAME, draft.data), _Field(_RESULT, draft.data, written)
    html: str = macros("editor").graph_form(description if isinstance(description, str) else "", listed)
    return html


def node_form(draft: Draft, name: str, node: type[Node] | None, offers: Offers, permits: Permits) -> str:
    entry = draft.nodes[name]
    specs = [spec for spec in options_of(node).values() if spec.kind != "path"] if node else []
    known = {"id", "type", *COMMON, *(spec.name for spec in specs)}
    listed = [
        _Field(_ID, entry),
        *(_own_field(spec, entry, offers) for spec in specs),
        # Options that the node does not have are shown so that they can be removed.
        *(_Field(Option(key[:40]), entry) for key in list(entry)[:64] if key not in known),
    ]
    offered = {
        "model": list(dict.fromkeys((*permits.models, LARGE))),
        "endpoint": permits.endpoints,
        "fallback": [other for other in draft.nodes if other != name],
    }
    common = [
        _Field(spec, entry, offered.get(spec.name, ()))
        for spec in COMMON.values()
        if offered.get(spec.name, True) or spec.name in entry
    ]
    title, summary = (node.title, node.summary) if node else (entry["type"], "")
    connections = _connections(draft, name, node.branches if node else ())
    is_common_set = any(key in entry for key in COMMON)
    html: str = macros("editor").node_form(
        list(draft.nodes).index(name), name, title, summary, listed, common, is_common_set, connections
    )
    return html


def _connections(draft: Draft, name: str, branches: Sequence[str]) -> str:
    standing_by = draft.fallbacks.values()
    targets = [other for other in draft.nodes if other != name and other not in standing_by]
    if name in standing_by or not targets:
        return ""
    edges = [edge for edge in draft.edges if edge.source == name]
    html: str = macros("editor").connections(edges, branches, targets, BRANCHES, MAX_TIMES)
    return html
