"""The web application: the page, and the routes beside it."""

from importlib.resources import files
from typing import Any, cast

import gradio as gr
from fastapi import FastAPI

from inference.core.message import Message
from inference.jobs.desk import Desk
from inference.jobs.worker import Worker
from inference.translation.translator import Translator
from webui import render
from webui.controls import QUIET, Context
from webui.labels import Labels
from webui.panels.parts import frame
from webui.panels.routes import page_routes
from webui.running import RunningJobs
from webui.tabs import file, match, paste

_HOUR = 3600
_SYSTEM_FONTS = ["system-ui", "-apple-system", "Segoe UI", "PingFang SC", "Microsoft YaHei", "Noto Sans CJK SC"]


def _open_linked_job(fragment: str) -> Any:
    tab = {"#job": "jobs", "#match": "match"}.get(fragment.partition("=")[0])
    return gr.Tabs(selected=tab) if tab else gr.skip()


def build_page(desk: Desk, worker: Worker, labels: Labels, context: Context | None) -> gr.Blocks:
    """Without a `context` there is no translation."""
    translator = context.translator if context else None
    with gr.Blocks(
        title="Duiyi 对译", analytics_enabled=False, delete_cache=(_HOUR, 24 * _HOUR), fill_width=True
    ) as page:
        with gr.Row(elem_id="masthead"):
            gr.HTML(render.masthead(translator))
            switch = gr.Radio(
                [("English", "en"), ("中文", "zh")], value="en", container=False, elem_id="page-language", scale=0
            )
        if translator and translator.warnings:
            gr.HTML("".join(render.notice(warning, "warning") for warning in translator.warnings), elem_id="warnings")
        with gr.Tabs() as tabs:
            if context:
                with labels.add(gr.Tab, label=Message("Paste", "粘贴"), id="paste"):
                    paste.build(context)
                with labels.add(gr.Tab, label=Message("Files", "文件"), id="files"):
                    file.build(context, tabs)
            with labels.add(gr.Tab, label=Message("Match", "地址匹配"), id="match"):
                match.build(desk, worker, labels)
            with labels.add(gr.Tab, label=Message("Jobs", "任务"), id="jobs"):
                frame("jobs")
            if context:
                with labels.add(gr.Tab, label=Message("Glossary", "术语"), id="terms"):
                    frame("terms")
        address = gr.Textbox(visible=False)
        page.load(_open_linked_job, address, tabs, js="() => location.hash", **QUIET)
        labels.follow(page, switch)
        if context:
            gr.HTML(render.footer(context.translator))
            page.unload(context.pastes.leave)
    # The batcher does the scheduling, so it has to see every user at once.
    page.queue(default_concurrency_limit=32, max_size=256, api_open=False)
    return page


def create_app(translator: Translator | None, desk: Desk, worker: Worker) -> FastAPI:
    settings = desk.settings
    app = FastAPI(docs_url=None, redoc_url=None, openapi_url=None)

    @app.get("/health")
    async def health() -> dict[str, str]:
        model, engine = (translator.profile.name, translator.engine_label) if translator else ("", "")
        return {"status": "ok", "model": model, "engine": engine}

    # Plain font names, or the theme would fetch its fonts from another host.
    theme = gr.themes.Base(
        primary_hue="teal", neutral_hue="slate", font=[*_SYSTEM_FONTS, "sans-serif"], font_mono=["monospace"]
    ).set(color_accent="*primary_700", input_border_width="1px", input_background_fill="*neutral_50")
    labels, pastes = Labels(), RunningJobs()
    context = Context(translator, settings, labels, pastes, desk, worker) if translator else None
    app.include_router(page_routes(desk, worker, translator.profile if translator else None))
    gr.mount_gradio_app(
        app,
        build_page(desk, worker, labels, context),
        "/",
        server_name=settings.host,
        theme=theme,
        css="".join(
            files("webui").joinpath(name).read_text(encoding="utf-8")
            for name in ("page.css", "panels/panels.css", "match.css")
        ),
        favicon_path=str(files("webui").joinpath("icon.svg")),
        max_file_size=settings.max_file_mb * 2**20,
        footer_links=[],
        show_error=False,
        enable_monitoring=False,
        run_history=False,
        ssr_mode=False,
    )
    mounted = cast(Any, app.routes[-1]).app

    def close_pages() -> None:
        """Open tabs hold streams, and a shutdown would wait for them."""
        pastes.stop_everything()
        worker.close()
        mounted.stop_event.set()

    app.state.close_pages = close_pages
    return app
