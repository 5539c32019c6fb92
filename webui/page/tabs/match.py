"""The Match tab: two addresses, pasted pairs, files, and the aliases."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import gradio as gr

from inference.core.errors import DuiyiError, InputError
from inference.core.message import Message
from inference.jobs.addresses.inputs import PASTED_COLUMNS, Look, look_at, pasted_pairs
from inference.jobs.addresses.plan import TASKS, AddressPlan
from inference.jobs.addresses.spread import companions, left_out_notice
from inference.jobs.uploads import Upload
from inference.service.service import Service
from webui.page import examples, render
from webui.page.comparison import side_by_side
from webui.page.controls import workspace_of
from webui.page.labels import QUIET, Labels
from webui.page.panels.parts import frame

_OPEN_JOB = """(job) => {
    if (!job) return;
    location.hash = `match=${job}`;
    document.getElementById("match").scrollIntoView({ behavior: "smooth" });
}"""
_FILE_KINDS = str(render.small("csv, tsv, txt, xlsx, xls, ods"))
# From the page's values: the kind of job, its files, the columns of each, and those to keep of the reference.
Request = tuple[str, Sequence[Upload], Sequence[str], Sequence[str], Sequence[str]]


class _Tab:
    def __init__(self, service: Service, labels: Labels) -> None:
        self._service, self._settings, self._add = service, service.settings, labels.add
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
            return "pairs", [pasted_pairs(pasted, self._settings)], PASTED_COLUMNS, (), ()

        example = request("\n".join(map(" | ".join, examples.PAIRS)))
        self._start("pasted", {text}, lambda values: request(values[text] or ""), example)

    def files(self) -> None:
        kinds = [(TASKS[kind], kind) for kind in ("dedupe", "link", "pairs", "parse")]
        kind = self._add(gr.Radio, label=Message("Task", "任务"), choices=kinds, value="dedupe", elem_id="match-kind")
        with gr.Row():
            with gr.Column():
                table, columns = self._upload("table", Message("Your table", "你的表格"), kind)
            with gr.Column(visible=False) as beside:
                reference, reference_columns = self._upload(
                    "reference", Message("Reference: the master list", "参照表（标准地址库）"), None
                )
                keep = self._kept_columns(reference)
        kind.change(lambda task: gr.update(visible=task == "link"), kind, beside, **QUIET)

        def request(values: dict[Any, Any]) -> Request:
            paths = [values[table], values[reference]] if values[kind] == "link" else [values[table]]
            chosen = values[columns] or []
            if not all(paths):
                raise (
                    InputError("Upload the table and its reference first.", "请先上传表格和参照表。")
                    if len(paths) > 1
                    else InputError("Upload a file first.", "请先上传文件。")
                )
            of_reference = [(values[picker] or ()) if len(paths) > 1 else () for picker in (reference_columns, keep)]
            return values[kind], [Upload(Path(path)) for path in paths], chosen, of_reference[0], of_reference[1]

        self._start("file", {kind, table, columns, reference, reference_columns, keep}, request, examples.ORDERS)

    def _upload(self, name: str, label: Message, kind: gr.Radio | None) -> tuple[gr.File, gr.Dropdown]:
        upload = self._add(gr.File, label=label, elem_id=f"match-{name}", elem_classes="upload")
        shown = gr.HTML(_FILE_KINDS, elem_id=f"match-{name}-preview")
        columns = self._add(
            gr.Dropdown,
            label=Message("Address columns", "地址列"),
            info=Message(
                "Several, such as city and street, are read as one address. Pairs take two.",
                "多列（如城市、详细地址）会合成一个地址。成对比较需选两列。",
            ),
            choices=[],
            multiselect=True,
            visible=False,
            elem_id=f"match-{name}-columns",
        )

        caution, looked = gr.HTML(elem_id=f"match-{name}-caution"), gr.State(None)

        def show(path: str | None, task: str = "") -> tuple[str, Any, Look | None]:
            hidden = gr.update(choices=[], value=[], visible=False)
            if not path:
                return _FILE_KINDS, hidden, None
            try:
                look = look_at(Path(path), self._settings)
            except DuiyiError as error:
                return render.notice(error.message), hidden, None
            picker = gr.update(choices=look.columns, value=look.columns_for(task), visible=True)
            preview = render.preview(Path(path).name, look.rows, has_header=look.columns is not None)
            return preview, hidden if look.columns is None else picker, look

        def warn(look: Look | None, chosen: list[str] | None, path: str | None, task: str = "") -> str:
            others = companions(chosen, look.columns or ()) if look and chosen and task != "pairs" else []
            return render.notice(left_out_notice(others, Path(path).name), "warning") if others and path else ""

        task: list[Any] = [kind] if kind else []
        upload.change(show, [upload, *task], [shown, columns, looked], **QUIET)
        gr.on([source.change for source in (columns, *task)], warn, [looked, columns, upload, *task], caution, **QUIET)
        if kind:
            kind.change(_columns_for_task, [looked, columns, kind], columns, **QUIET)
        return upload, columns

    def _kept_columns(self, reference: gr.File) -> gr.Dropdown:
        keep = self._add(
            gr.Dropdown,
            label=Message("Columns to bring across", "要带过来的列"),
            info=Message("Such as the shop's code or name.", "例如门店编号或名称。"),
            choices=[],
            multiselect=True,
            visible=False,
            elem_id="match-keep",
        )

        def offer(path: str | None) -> Any:
            with suppress(DuiyiError):  # the preview shows it
                if path and (names := look_at(Path(path), self._settings).columns):
                    return gr.update(choices=names, value=[], visible=True)
            return gr.update(choices=[], value=[], visible=False)

        reference.change(offer, reference, keep, **QUIET)
        return keep

    def _start(
        self, name: str, inputs: set[Any], request: Callable[[dict[Any, Any]], Request], example: Request
    ) -> None:
        start, trial = self._buttons(Message("Start", "开始"), f"match-{name}-start")
        status, started = gr.HTML(elem_id=f"match-{name}-status"), gr.Textbox(visible=False)

        def starts_job(button: gr.Button, read: set[Any], asked: Callable[[dict[Any, Any]], Request]) -> None:
            def begin(values: dict[Any, Any], caller: gr.Request) -> tuple[str, str]:
                try:
                    kind, files, columns, reference_columns, keep = asked(values)
                    plan = AddressPlan.new(
                        kind, self._settings.changed(level=values[self._level]), columns, reference_columns, keep=keep
                    )
                    return "", workspace_of(self._service, caller).submit(plan, files)
                except DuiyiError as error:
                    return render.notice(error.message), ""

            button.click(begin, {*read, self._level}, [status, started], **QUIET).then(None, started, js=_OPEN_JOB)

        starts_job(start, inputs, request)
        starts_job(trial, set(), lambda _: example)


def _columns_for_task(look: Look | None, chosen: list[str] | None, task: str) -> Any:
    """A person's own choice stays. Only the page's offer changes with the task."""
    is_offer = look and any(set(chosen or ()) == set(look.columns_for(other)) for other in TASKS)
    return look.columns_for(task) if look and is_offer else gr.skip()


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
