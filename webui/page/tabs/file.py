"""The Files tab: upload, preview, choose columns and languages, and start a job."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import gradio as gr

from inference.core.errors import DuiyiError, InputError
from inference.core.message import Message
from inference.jobs.translate.checking.plan import CheckPlan
from inference.jobs.translate.intake.preview import preview
from inference.jobs.translate.plan import TranslationPlan
from inference.jobs.uploads import Upload
from inference.service.workspace import Workspace
from webui.page import examples, render
from webui.page.controls import Context, with_background, workspace_of
from webui.page.header_rows import header_choices, header_picker
from webui.page.labels import QUIET
from webui.page.scripts import tell_failure
from webui.templating import macros

_KINDS = (
    "docx, pptx, xlsx, xls, odt, ods, odp, pdf, jpg, png, webp, epub, csv, tsv, txt, md, html, "
    "srt, vtt, ass, po, xliff, json, jsonl, yaml, strings.xml, strings, stringsdict, xcstrings, properties"
)
_OPEN_JOB = "(job) => { if (job) location.hash = `job=${job}`; }"


def build(context: Context, tabs: gr.Tabs) -> None:
    add = context.labels.add
    uploads = add(
        gr.File,
        label=Message("Files, or a zip", "文件或 zip 压缩包"),
        file_count="multiple",
        elem_id="file-upload",
        elem_classes="upload",
    )
    kinds = str(render.small(_KINDS))
    shown = gr.HTML(kinds, elem_id="file-preview")
    with gr.Row(visible=False, elem_classes="columns") as column_row:
        header = header_picker(context.labels, "file-header", min_width=220)
        columns = add(
            gr.Dropdown,
            label=Message("Columns", "要翻译的列"),
            info=Message(
                "Each gets a new column for each language. With none chosen, those of text are translated in place.",
                "每列会为每种语言新增一列。不选则原位翻译各文字列。",
            ),
            choices=[],
            multiselect=True,
            # A value that the choices have lost must not make Gradio refuse every later event.
            allow_custom_value=True,
            elem_id="file-columns",
            scale=2,
        )
        label = Message("Columns to leave", "不翻译的列")
        left = add(
            gr.Dropdown, label=label, choices=[], multiselect=True, allow_custom_value=True, elem_id="file-skipped"
        )
        label = Message("Write over the chosen columns", "直接覆盖所选的列")
        overwrite = add(gr.Checkbox, label=label, value=context.settings.replace, min_width=260)
    with gr.Row(visible=False, elem_classes="columns") as check_row:
        translated = add(
            gr.Dropdown,
            label=Message("Translated already? The column of translations", "已有译文？选择译文所在的列"),
            info=Message(
                "It is checked against the one column that is chosen above, and nothing is translated.",
                "将它与上面所选的那一列原文对照检查，不做翻译。",
            ),
            choices=[],
            value=None,
            allow_custom_value=True,
            elem_id="file-translated",
            scale=2,
        )
        check = add(gr.Button, value=Message("Check translations", "检查译文"), elem_id="file-check", min_width=260)
    with gr.Row(elem_classes="languages"):
        source = context.source_picker("file")
        targets = context.target_picker("file", several=True)
        quality = context.quality_picker()
    with gr.Row(elem_classes="columns"):
        style, preceding = context.prompt_options("file")
        label = Message("Bilingual documents and subtitles", "文档和字幕输出双语")
        bilingual = add(
            gr.Checkbox, label=label, value=context.settings.bilingual, min_width=260, elem_id="file-bilingual"
        )
    with gr.Row(elem_classes="columns"):
        label = Message("Also the pictures within PDFs and zips (OCR)", "同时翻译 PDF 和压缩包中的图片（OCR）")
        pictures = add(gr.Checkbox, label=label, value=context.settings.pictures, min_width=260)
        label = Message("Give PDFs back as Word files", "PDF 以 Word 文件返回")
        pdf_to_word = add(gr.Checkbox, label=label, value=context.settings.pdf_to_word, min_width=260)
    background = context.background_picker("file")
    with add(
        gr.Accordion, label=Message("Update an earlier translation", "更新旧译文"), open=False, elem_id="file-update"
    ):
        label = Message("Fill only the blanks of columns such as title_en", "只填写 title_en 等译文列中的空白")
        update = add(gr.Checkbox, label=label, value=context.settings.update)
        label = Message("The earlier translation, with people's edits", "旧译文（可含人工修改）")
        earlier = add(gr.File, label=label, elem_id="file-earlier", elem_classes="upload")
    with gr.Row():
        start, example = context.start_button("file"), context.example_button("file")
    status, started = gr.HTML(elem_id="file-status"), gr.Textbox(visible=False)

    def show_uploads(paths: list[str] | None, chosen: list[str] | None, header_row: str = "auto") -> dict[Any, Any]:
        try:
            settings = context.settings.changed(header_row=header_row)
        except InputError as error:
            return {status: render.notice(error.message)}
        found = preview([Path(path) for path in paths or ()], settings)
        names = list(found.columns.values())
        return {
            shown: str(macros("page").uploads(found)) or kinds,
            status: "",
            column_row: gr.update(visible=bool(names or found.first_rows)),
            header: gr.update(
                choices=header_choices(found.first_rows), value=header_row, visible=bool(found.first_rows)
            ),
            check_row: gr.update(visible=len(names) > 1 and len(paths or ()) == 1),
            translated: gr.update(choices=names, value=None),
            left: gr.update(choices=names, value=[]),
            columns: gr.update(choices=names, value=[name for name in chosen or () if name in names]),
        }

    def translate_uploads(values: dict[Any, Any], workspace: Workspace) -> str:
        if not values[uploads]:
            raise InputError("Upload a file first.", "请先上传文件。")
        settings = context.settings.changed(
            quality=values[quality],
            replace=values[overwrite],
            bilingual=values[bilingual],
            update=values[update],
            pictures=values[pictures],
            pdf_to_word=values[pdf_to_word],
            style=values[style],
            context=values[preceding],
            header_row=values[header],
        )
        files, settings = (
            [Upload(Path(path)) for path in values[uploads]],
            with_background(settings, values[background]),
        )
        plan = TranslationPlan.new(
            settings,
            values[source],
            values[targets] or (),
            values[columns] or (),
            skipped_columns=values[left] or (),
            earlier=Upload(Path(values[earlier])) if values[earlier] else None,
        )
        job = workspace.submit(plan, files)
        for upload in (background, earlier):
            workspace.note_upload(job, values[upload])
        return job

    def check_upload(values: dict[Any, Any], workspace: Workspace) -> str:
        names = [*(values[columns] or ()), *filter(None, [values[translated]])]
        plan = CheckPlan.new(
            context.settings.changed(quality=values[quality], header_row=values[header]),
            values[source],
            values[targets] or (),
            names,
        )
        return workspace.submit(plan, [Upload(Path(path)) for path in values[uploads] or ()])

    def translate_example(values: dict[Any, Any], workspace: Workspace) -> str:
        return examples.translate_table(workspace, context.profile, context.settings, values[targets] or [])

    def starts_job(button: gr.Button, inputs: set[Any], submit: Callable[[dict[Any, Any], Workspace], str]) -> None:
        def begin(values: dict[Any, Any], request: gr.Request) -> dict[Any, Any]:
            try:
                job = submit(values, workspace_of(context.service, request))
            except DuiyiError as error:
                return {status: render.notice(error.message), started: ""}
            return {status: "", started: job, tabs: gr.Tabs(selected="jobs")}

        clicked = button.click(begin, inputs, [status, started, tabs], **QUIET)
        clicked.success(None, started, js=_OPEN_JOB)
        tell_failure(clicked, status)

    drawn = [shown, status, column_row, header, columns, left, check_row, translated]
    tell_failure(uploads.change(show_uploads, [uploads, columns], drawn, trigger_mode="always_last", **QUIET), status)
    tell_failure(header.input(show_uploads, [uploads, columns, header], drawn, **QUIET), status)
    inputs: set[Any] = {uploads, columns, overwrite, source, targets, quality, bilingual, style, preceding, background}
    starts_job(start, inputs | {header, left, update, earlier, pictures, pdf_to_word}, translate_uploads)
    starts_job(check, {uploads, header, columns, translated, source, targets, quality}, check_upload)
    starts_job(example, {targets}, translate_example)
