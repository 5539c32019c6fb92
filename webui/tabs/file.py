"""The Files tab: upload, preview, choose columns and languages, download."""

import tempfile
import zipfile
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import gradio as gr

from inference.core.errors import Cancelled, DuiyiError, InputError
from inference.core.message import Message
from inference.core.settings import Settings
from inference.formats.document import Document
from inference.jobs.files import FilesJob, Source, open_document, select
from webui import render
from webui.controls import QUIET, Context, buttons

_PREVIEW_ROWS = 5
_PREVIEWED_FILES = 3


def _open_all(uploads: Sequence[str] | None, settings: Settings) -> tuple[dict[Path, Document], str]:
    """The files that can be read, and a notice for each of the others."""
    documents, notices = {}, ""
    for path in map(Path, uploads or ()):
        try:
            documents[path] = open_document(path, settings)
        except InputError as error:
            notices += render.notice(error.message)
    return documents, notices


def _select_all(documents: dict[Path, Document], columns: Sequence[str]) -> tuple[list[Source], str]:
    """The picker lists the columns of all files, so each file gets those that it has."""
    sources, notices = [], ""
    for path, document in documents.items():
        own = {name.casefold() for name in document.columns or ()}
        try:
            sources.append(select(path, document, [name for name in columns if name.casefold() in own] or columns))
        except InputError as error:
            notices += render.notice(error.message)
    return sources, notices


def _bundle(written: Sequence[Path], folder: Path) -> Path:
    if len(written) == 1:
        return written[0]
    with zipfile.ZipFile(folder / "translations.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for path in written:
            archive.write(path, path.name)
    return folder / "translations.zip"


def build(context: Context) -> None:
    add = context.labels.add
    label = Message("txt, csv, tsv or xlsx", "txt、csv、tsv 或 xlsx")
    uploads = add(gr.File, label=label, file_count="multiple", elem_id="file-upload")
    preview = gr.HTML(elem_id="file-preview")
    with gr.Row(visible=False, elem_classes="columns") as column_row:
        columns = add(
            gr.Dropdown,
            label=Message("Columns", "要翻译的列"),
            info=Message(
                "Each gets a new column for each language. With none chosen, every text cell is translated in place.",
                "每列会为每种语言新增一列。不选则原位翻译所有文字单元格。",
            ),
            choices=[],
            multiselect=True,
            elem_id="file-columns",
            scale=2,
        )
        label = Message("Write over the chosen columns", "直接覆盖所选的列")
        overwrite = add(gr.Checkbox, label=label, value=context.settings.replace, min_width=260)
    with gr.Row(elem_classes="languages"):
        source = context.source_picker("file")
        targets = context.target_picker("file", several=True)
        quality = context.quality_picker()
    with gr.Row():
        start, stop = context.start_and_stop("file")
        download, report = (
            add(gr.DownloadButton, label=label, interactive=False, elem_id=f"file-{name}", min_width=120)
            for name, label in (("download", Message("Download", "下载")), ("report", Message("Report", "下载报告")))
        )
    status = gr.HTML(elem_id="file-status")
    listing = gr.HTML(elem_id="file-results")

    def show_uploads(paths: list[str] | None, chosen: list[str] | None) -> dict[Any, Any]:
        documents, html = _open_all(paths, context.settings)
        for path, document in list(documents.items())[:_PREVIEWED_FILES]:
            html += render.preview(path.name, document.preview(_PREVIEW_ROWS), has_header=document.columns is not None)
        names = list(dict.fromkeys(name for document in documents.values() for name in document.columns or ()))
        return {
            preview: html,
            column_row: gr.update(visible=bool(names)),
            columns: gr.update(choices=names, value=[name for name in chosen or () if name in names]),
        }

    def offer(job: FilesJob | None, folder: Path) -> dict[Any, Any]:
        if job is None or not job.written:
            return {
                button: gr.update(value=None, interactive=False, variant="secondary") for button in (download, report)
            }
        (folder / "report.json").write_text(job.report.to_json(), encoding="utf-8")
        return {
            download: gr.update(value=str(_bundle(job.written, folder)), interactive=True, variant="primary"),
            report: gr.update(value=str(folder / "report.json"), interactive=True),
        }

    def translate(
        paths: list[str] | None,
        chosen: list[str] | None,
        in_place: bool,
        from_code: str,
        to_codes: list[str] | None,
        level: str,
        request: gr.Request,
    ) -> Iterator[dict[Any, Any]]:
        settings = replace(context.settings, quality=level, replace=in_place)
        documents, unread = _open_all(paths, settings)
        sources, unselected = _select_all(documents, chosen or ())
        notices = unread + unselected
        with tempfile.TemporaryDirectory() as folder:
            yield offer(None, Path(folder)) | {listing: "", status: ""}
            try:
                if not sources:
                    raise InputError("Upload a file that can be read first.", "请先上传可读取的文件。")
                job = FilesJob(context.translator, settings, sources, from_code, to_codes or (), folder)
            except InputError as error:
                yield {status: notices or render.notice(error.message)}
                return
            try:
                for _ in context.jobs.follow(job, request, "file"):
                    progress = {
                        status: notices + render.status(job, running=True),
                        listing: render.findings(job.report),
                    }
                    yield buttons(start, stop, running=True) | progress
            except DuiyiError as error:
                notices += render.notice(error.message, "warning" if isinstance(error, Cancelled) else "error")
            notices += "".join(render.notice(failure.message) for failure in job.failures)
            # Gradio copies the files into its own cache before this generator is resumed.
            ended = {status: notices + render.status(job, running=False), listing: render.findings(job.report)}
            yield buttons(start, stop, running=False) | offer(job, Path(folder)) | ended

    uploads.change(show_uploads, [uploads, columns], [preview, column_row, columns], **QUIET)
    inputs = [uploads, columns, overwrite, source, targets, quality]
    start.click(translate, inputs, [status, listing, download, report, start, stop], **QUIET)
