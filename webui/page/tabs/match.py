"""The Match tab: two addresses, pasted pairs, files, and the aliases."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import gradio as gr

from inference.core.errors import DuiyiError, InputError
from inference.core.message import Message
from inference.jobs.addresses.inputs import PASTED_COLUMNS, pasted_pairs
from inference.jobs.addresses.plan import TASKS, AddressPlan
from inference.jobs.uploads import Upload
from inference.service.service import Service
from webui.page import examples, render
from webui.page.comparison import side_by_side
from webui.page.controls import workspace_of
from webui.page.labels import QUIET, Labels
from webui.page.panels.parts import frame
from webui.page.scripts import tell_failure
from webui.page.tabs.match_table import TableForm

_OPEN_JOB = """(job) => {
    if (!job) return;
    location.hash = `match=${job}`;
    document.getElementById("match").scrollIntoView({ behavior: "smooth" });
}"""


class Request(NamedTuple):
    """The job that the page's values ask for."""

    kind: str
    files: Sequence[Upload]
    columns: Sequence[str]
    reference_columns: Sequence[str] = ()
    keep: Sequence[str] = ()
    header_row: str = "auto"


class _Tab:
    def __init__(self, service: Service, labels: Labels) -> None:
        self._service, self._settings, self._add = service, service.settings, labels.add
        self._labels = labels
        levels = [
            (Message("The same door", "同一收货点"), "door"),
            (Message("The same building or place", "同一楼栋或地点"), "place"),
        ]
        self._level = self._add(
            gr.Radio,
            label=Message("Look for", "匹配程度"),
            choices=levels,
            value=service.settings.level,
            elem_id="match-level",
        )

    def _buttons(self, label: Message, name: str) -> tuple[gr.Button, gr.Button]:
        with gr.Row():
            start = self._add(gr.Button, value=label, variant="primary", elem_id=name, scale=3)
            return start, self._add(gr.Button, value=examples.LABEL, elem_id=f"{name}-example")

    def two_addresses(self) -> None:
        with gr.Row():
            boxes = [
                self._add(
                    gr.Textbox,
                    label=Message(f"Address {side}", f"地址 {side}"),
                    placeholder=example,
                    max_lines=1,
                    min_width=300,
                    elem_id=f"match-{side.lower()}",
                )
                for side, example in zip("AB", examples.ADDRESSES, strict=True)
            ]
        start, example = self._buttons(Message("Compare", "比较"), "match-compare")
        shown = gr.HTML(elem_id="match-comparison")

        def compare(a: str | None, b: str | None, level: str, request: gr.Request) -> str:
            try:
                matcher = workspace_of(self._service, request).matchers.current(level)
                return side_by_side(matcher, *((a or "", b or "") if a or b else examples.ADDRESSES))
            except DuiyiError as error:
                return render.notice(error.message)

        def compare_again(a: str | None, b: str | None, level: str, request: gr.Request) -> str:
            return compare(a, b, level, request) if a or b else ""

        gr.on([start.click, *(box.submit for box in boxes)], compare, [*boxes, self._level], shown, **QUIET)
        example.click(lambda: examples.ADDRESSES, None, boxes, **QUIET).then(
            compare, [*boxes, self._level], shown, **QUIET
        )
        self._level.input(compare_again, [*boxes, self._level], shown, **QUIET)

    def pasted(self) -> None:
        text = self._add(
            gr.Textbox,
            label=Message(
                "One pair a line: two columns from a spreadsheet, or with | between them",
                "每行一对：从表格复制两列，或用 | 分隔",
            ),
            placeholder=" | ".join(examples.ADDRESSES),
            lines=5,
            max_lines=12,
            elem_id="match-pasted",
        )

        def request(pasted: str) -> Request:
            return Request("pairs", [pasted_pairs(pasted, self._settings)], PASTED_COLUMNS)

        example = request("\n".join(map(" | ".join, examples.PAIRS)))
        self._start("pasted", {text}, lambda values: request(values[text] or ""), example)

    def files(self) -> None:
        kinds = [(TASKS[kind], kind) for kind in ("dedupe", "link", "pairs", "parse")]
        kind = self._add(gr.Radio, label=Message("Task", "任务"), choices=kinds, value="dedupe", elem_id="match-kind")
        with gr.Row():
            with gr.Column():
                table = TableForm(self._labels, self._settings, "table", Message("Your table", "你的表格"), kind)
            with gr.Column(visible=False) as beside:
                label = Message("Reference: the master list", "参照表（标准地址库）")
                reference = TableForm(self._labels, self._settings, "reference", label, None)
        kind.change(lambda task: gr.update(visible=task == "link"), kind, beside, **QUIET)

        def request(values: dict[Any, Any]) -> Request:
            is_link, path = values[kind] == "link", values[table.upload]
            if is_link and not (path and values[reference.upload]):
                raise InputError("Upload the table and its reference first.", "请先上传表格和参照表。")
            if not path:
                raise InputError("Upload a file first.", "请先上传文件。")
            asked = Request(
                values[kind], [Upload(Path(path))], values[table.columns] or (), header_row=values[table.header]
            )
            if not is_link:
                return asked
            files = [*asked.files, Upload(Path(values[reference.upload]))]
            return asked._replace(
                files=files, reference_columns=values[reference.columns] or (), keep=values[reference.keep] or ()
            )

        inputs = {kind, table.upload, table.header, table.columns, reference.upload, reference.columns, reference.keep}
        self._start("file", inputs, request, Request(*examples.ORDERS))

    def _start(
        self, name: str, inputs: set[Any], request: Callable[[dict[Any, Any]], Request], example: Request
    ) -> None:
        start, trial = self._buttons(Message("Start", "开始"), f"match-{name}-start")
        status, started = gr.HTML(elem_id=f"match-{name}-status"), gr.Textbox(visible=False)

        def starts_job(button: gr.Button, read: set[Any], asked: Callable[[dict[Any, Any]], Request]) -> None:
            def begin(values: dict[Any, Any], caller: gr.Request) -> tuple[str, str]:
                try:
                    wanted = asked(values)
                    settings = self._settings.changed(level=values[self._level], header_row=wanted.header_row)
                    plan = AddressPlan.new(
                        wanted.kind, settings, wanted.columns, wanted.reference_columns, keep=wanted.keep
                    )
                    return "", workspace_of(self._service, caller).submit(plan, wanted.files)
                except DuiyiError as error:
                    return render.notice(error.message), ""

            clicked = button.click(begin, {*read, self._level}, [status, started], **QUIET)
            clicked.success(None, started, js=_OPEN_JOB)
            tell_failure(clicked, status)

        starts_job(start, inputs, request)
        starts_job(trial, set(), lambda _: example)


def build(service: Service, labels: Labels) -> None:
    tab = _Tab(service, labels)
    ways: list[tuple[Message, Callable[[], None]]] = [
        (Message("Two addresses", "两个地址"), tab.two_addresses),
        (Message("Pasted pairs", "粘贴多对"), tab.pasted),
        (Message("A table", "表格"), tab.files),
        (Message("Aliases", "别名"), lambda: frame("aliases")),
    ]
    with gr.Tabs(elem_id="match-ways"):
        for label, build_way in ways:
            with labels.add(gr.Tab, label=label):
                build_way()
    frame("match")
