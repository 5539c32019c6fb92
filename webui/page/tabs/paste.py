"""The Paste tab: many lines in, as many lines out."""

import json
from collections import Counter
from collections.abc import Iterator
from typing import Any

import gradio as gr

from inference.core.errors import Cancelled, DuiyiError, InputError
from inference.core.message import Message
from inference.jobs.translate.lines import LinesJob
from inference.jobs.translate.pasted import Pasted
from inference.service.stored_lines import StoredLines, start_lines
from inference.translation.text.detection import detect
from webui.page import examples, render
from webui.page.controls import Context, with_background, workspace_of
from webui.page.labels import QUIET
from webui.page.scripts import scripted, tell_failure
from webui.templating import macros

MAX_CHARACTERS = 1_000_000

_STORED = Message(
    "This is a job: it goes on if you close the page, and can be corrected in the Jobs tab.",
    "已作为任务保存：关闭页面后仍会继续，可在“任务”页审校。",
)
_AFTER_A_FAILURE = '() => [true, false, true, true, true].map((interactive) => ({__type__: "update", interactive}))'
_DOWNLOAD = """(text) => {
    const link = document.createElement("a");
    link.href = URL.createObjectURL(new Blob([text + "\\n"], {type: "text/plain;charset=utf-8"}));
    link.download = "translation.txt";
    link.click();
    setTimeout(() => URL.revokeObjectURL(link.href), 10000);
}"""


def _pasted(text: str) -> Pasted:
    if not text.strip():
        raise InputError("Paste some text first.", "请先粘贴文字。")
    if len(text) > MAX_CHARACTERS:
        raise InputError(
            f"That is over {MAX_CHARACTERS:,} characters. Save it as a .txt file and use the Files tab.",
            f"超过了 {MAX_CHARACTERS:,} 个字符。请存为 .txt 文件，在“文件”页上传。",
        )
    return Pasted(text)


def _status(job: LinesJob, outage: str, *, running: bool) -> str:
    sources = Counter(result.source for result in job.results if result and result.source)
    found = [language for language, _ in sources.most_common(2)]
    names = Message(
        ", ".join(language.english for language in found), "、".join(language.chinese for language in found)
    )
    detected = [(names, Message("detected", "检测到"))] if found and not job.source else []
    html: str = macros("parts").translation_status(job.progress, running, outage, detected)
    return html


def _results(job: LinesJob) -> str:
    numbered = enumerate(zip(job.lines[: render.ROWS_SHOWN], job.results, strict=False), 1)
    lines = [(str(number), line, result.text if result else "…") for number, (line, result) in numbered if line.strip()]
    html: str = macros("page").pasted_results(job.report, lines, len(job.lines), render.ROWS_SHOWN)
    return html


def build(context: Context) -> None:
    add = context.labels.add
    with gr.Row(elem_classes="languages"):
        source = context.source_picker("paste")
        swap = add(gr.Button, value=Message("⇄ Swap", "⇄ 互换"), elem_id="swap", scale=0, min_width=88)
        target = context.target_picker("paste", several=False)
        quality = context.quality_picker()
    with gr.Row(equal_height=True):
        size: dict[str, Any] = {"lines": 10, "max_lines": 10, "autoscroll": False, "min_width": 300}
        text = add(
            gr.Textbox,
            label=Message("Text", "原文"),
            placeholder=Message(
                "Paste titles, sentences or paragraphs, one on each line", "粘贴标题、句子或段落，每行一条"
            ),
            elem_id="paste-text",
            **size,
        )
        label = Message("Translation", "译文")
        output = add(gr.Textbox, label=label, interactive=False, buttons=["copy"], elem_id="paste-output", **size)
    with gr.Row():
        style, preceding = context.prompt_options("paste")
    background = context.background_picker("paste")
    with gr.Row():
        start = context.start_button("paste")
        example = context.example_button("paste")
        stop = add(gr.Button, value=Message("Stop", "停止"), interactive=False, elem_id="paste-stop", min_width=80)
        download = add(
            gr.Button, value=Message("Download", "下载"), interactive=False, elem_id="paste-download", min_width=100
        )
        back = add(
            gr.Button, value=Message("Bring back my text", "恢复原来的文字"), visible=False, elem_id="paste-back"
        )
    # As JSON, what the boxes and languages were before each swap.
    earlier = gr.Textbox("[]", visible=False)
    scripted("", "paste-keeper", "paste.js")
    status, listing = gr.HTML(elem_id="paste-status"), gr.HTML(elem_id="paste-results")

    def buttons(*, running: bool) -> dict[Any, Any]:
        return {button: gr.update(interactive=running == (button is stop)) for button in (start, stop, swap, back)}

    def view(job: LinesJob, cells: Pasted, *, running: bool, notice: str = "") -> dict[Any, Any]:
        return buttons(running=running) | {
            output: cells.joined(job.translations),
            status: notice + _status(job, context.service.outage, running=running),
            listing: _results(job),
            download: gr.update(interactive=not running and job.progress.done > 0),
        }

    def translate(
        pasted: str,
        from_code: str,
        to_code: str,
        level: str,
        manner: str,
        before: str,
        guide: str | None,
        request: gr.Request,
    ) -> Iterator[dict[Any, Any]]:
        try:
            workspace = workspace_of(context.service, request)
            settings = with_background(workspace.settings.changed(quality=level, style=manner, context=before), guide)
            cells = _pasted(pasted or "")
            job = start_lines(workspace, settings, cells.texts, from_code, to_code, guide)
        except DuiyiError as error:
            yield {status: render.notice(error.message)}
            return
        try:
            for _ in context.pastes.follow(job, request):
                is_stored = isinstance(job, StoredLines)
                yield view(job, cells, running=True, notice=render.notice(_STORED, "success") if is_stored else "")
            job.require_a_result()
        except Cancelled as error:
            yield view(job, cells, running=False, notice=render.notice(error.message, "warning"))
        except DuiyiError as error:
            yield view(job, cells, running=False, notice=render.notice(error.message))
        else:
            yield view(job, cells, running=False)

    def swap_sides(pasted: str, translated: str, from_code: str, to_code: str, before: str) -> dict[Any, Any]:
        guess, profile = detect(pasted or "").language, context.profile
        try:
            if from_code == "auto" and guess is None:
                raise InputError("Choose the source language, or paste some text, first.", "请先选择源语言或粘贴文字。")
            new_source = profile.source(to_code)
            new_target = profile.target(guess.code if guess and from_code == "auto" else from_code)
        except InputError as error:
            return {status: render.notice(error.message)}
        texts: dict[Any, Any] = {}
        if (translated or "").strip():
            kept = json.dumps([*json.loads(before), (pasted, translated, from_code, to_code)])
            texts = {text: translated, output: pasted, earlier: kept, back: gr.update(visible=True)}
        return {
            source: new_source.code if new_source else "auto",
            target: new_target.code,
            status: "",
            listing: "",
            **texts,
        }

    def bring_back(before: str) -> list[Any]:
        *older, latest = json.loads(before) or [[gr.skip()] * 4]
        return [*latest, json.dumps(older), gr.update(visible=bool(older)), "", ""]

    def show_example(to_code: str) -> tuple[str, str]:
        return "auto", "\n".join(examples.lines_for(context.profile, [to_code])[1])

    shown = [output, status, listing, start, stop, swap, back, download]
    inputs: list[Any] = [text, source, target, quality, style, preceding, background]
    runs = [gr.on([start.click, text.submit], translate, inputs, shown, **QUIET)]
    runs.append(example.click(show_example, target, [source, text], **QUIET).then(translate, inputs, shown, **QUIET))
    for run in runs:
        tell_failure(run, status)
        run.failure(None, None, [start, stop, swap, back, download], js=_AFTER_A_FAILURE)
    stop.click(context.pastes.cancel, **QUIET)
    sides: list[Any] = [text, output, source, target, earlier]
    tell_failure(swap.click(swap_sides, sides, [*sides, back, status, listing], **QUIET), status)
    tell_failure(back.click(bring_back, earlier, [*sides, back, status, listing], **QUIET), status)
    download.click(None, output, js=_DOWNLOAD)
