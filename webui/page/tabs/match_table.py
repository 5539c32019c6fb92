"""The Match tab's form for one uploaded table: its preview, its header and its address columns."""

from pathlib import Path
from typing import Any

import gradio as gr

from inference.core.errors import DuiyiError
from inference.core.message import Message
from inference.core.settings import Settings
from inference.jobs.addresses.inputs import Look, look_at
from inference.jobs.addresses.plan import TASKS
from inference.jobs.addresses.spread import companions, left_out_notice
from webui.page import render
from webui.page.header_rows import header_choices, header_picker
from webui.page.labels import QUIET, Labels
from webui.page.scripts import tell_failure

_FILE_KINDS = str(render.small("csv, tsv, txt, xlsx, xls, ods"))
_COLUMNS = Message("Address columns", "地址列")
_COLUMNS_HINT = Message(
    "Several, such as city and street, are read as one address. Pairs take two.",
    "多列（如城市、详细地址）会合成一个地址。成对比较需选两列。",
)
_KEEP, _KEEP_HINT = (
    Message("Columns to bring across", "要带过来的列"),
    Message("Such as the shop's code or name.", "例如门店编号或名称。"),
)


class TableForm:
    def __init__(self, labels: Labels, settings: Settings, name: str, label: Message, task: gr.Radio | None) -> None:
        """A form with no `task` is that of a reference."""
        self._labels, self._settings, self._is_reference = labels, settings, task is None
        self.upload = labels.add(gr.File, label=label, elem_id=f"match-{name}", elem_classes="upload")
        self._preview = gr.HTML(_FILE_KINDS, elem_id=f"match-{name}-preview")
        self.header = header_picker(labels, f"match-{name}-header", visible=False)
        self.columns = self._picker(f"match-{name}-columns", _COLUMNS, _COLUMNS_HINT)
        caution, self._looked = gr.HTML(elem_id=f"match-{name}-caution"), gr.State(None)
        self.keep = self._picker("match-keep" if self._is_reference else "", _KEEP, _KEEP_HINT)

        chosen_task: Any = task or gr.State("link")
        drawn: list[Any] = [self._preview, self.header, self.columns, self.keep, self._looked]
        changed = self.upload.change(self._show, [self.upload, chosen_task], drawn, trigger_mode="always_last", **QUIET)
        tell_failure(changed, self._preview)
        tell_failure(
            self.header.input(self._show, [self.upload, chosen_task, self.header], drawn, **QUIET), self._preview
        )
        known = [self._looked, self.columns, chosen_task]
        causes = [self.columns.change, *([task.change] if task else [])]
        gr.on(causes, _left_out, [*known, self.upload], caution, **QUIET)
        if task:
            task.change(_columns_for_task, known, self.columns, **QUIET)

    def _picker(self, name: str, label: Message, hint: Message) -> gr.Dropdown:
        # A value that the choices have lost must not make Gradio refuse every later event.
        options: dict[str, Any] = {"choices": [], "multiselect": True, "allow_custom_value": True, "visible": False}
        return self._labels.add(gr.Dropdown, label=label, info=hint, elem_id=name or None, **options)

    def _show(self, path: str | None, task: str, header_row: str = "auto") -> dict[Any, Any]:
        shown: dict[Any, Any] = {self._preview: _FILE_KINDS, self._looked: None}
        shown |= {picker: gr.update(choices=[], value=[], visible=False) for picker in (self.columns, self.keep)}
        if header_row == "auto":
            shown[self.header] = gr.update(value="auto", visible=False)
        try:
            look = look_at(Path(path), self._settings.changed(header_row=header_row)) if path else None
        except DuiyiError as error:
            return shown | {self._preview: render.notice(error.message)}
        if look and path:
            has_header = look.columns is not None
            shown |= {
                self._preview: render.preview(Path(path).name, look.rows, has_header=has_header),
                self._looked: look,
            }
        if look and look.columns is not None:
            shown[self.header] = gr.update(
                choices=header_choices(look.first_rows), value=header_row, visible=not self._is_reference
            )
            shown[self.columns] = gr.update(choices=look.columns, value=look.columns_for(task), visible=True)
            shown[self.keep] = gr.update(choices=look.columns, value=[], visible=self._is_reference)
        return shown


def _left_out(look: Look | None, chosen: list[str] | None, task: str, path: str | None) -> str:
    others = companions(chosen, look.columns or ()) if look and chosen and task != "pairs" else []
    return render.notice(left_out_notice(others, Path(path).name), "warning") if others and path else ""


def _columns_for_task(look: Look | None, chosen: list[str] | None, task: str) -> Any:
    """A person's own choice stays. Only the page's offer changes with the task."""
    is_offer = look and any(set(chosen or ()) == set(look.columns_for(other)) for other in TASKS)
    return look.columns_for(task) if look and is_offer else gr.skip()
