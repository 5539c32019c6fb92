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
from webui.tabs import file, paste

_HOUR = 3600
_SYSTEM_FONTS = ["system-ui", "-apple-system", "Segoe UI", "PingFang SC", "Microsoft YaHei", "Noto Sans CJK SC"]


def _open_linked_job(fragment: str) -> Any:
    return gr.Tabs(selected="jobs") if fragment.startswith("#job=") else gr.skip()


def build_page(context: Context) -> gr.Blocks:
    translator = context.translator
    with gr.Blocks(
        title="Duiyi 对译", analytics_enabled=False, delete_cache=(_HOUR, 24 * _HOUR), fill_width=True
    ) as page:
        with gr.Row(elem_id="masthead"):
            gr.HTML(render.masthead(translator))
            switch = gr.Radio(
                [("English", "en"), ("中文", "zh")], value="en", container=False, elem_id="page-language", scale=0
            )
        if translator.warnings:
            gr.HTML("".join(render.notice(warning, "warning") for warning in translator.warnings), elem_id="warnings")
        with gr.Tabs() as tabs:
            with context.labels.add(gr.Tab, label=Message("Paste", "粘贴"), id="paste"):
                paste.build(context)
            with context.labels.add(gr.Tab, label=Message("Files", "文件"), id="files"):
                file.build(context, tabs)
            with context.labels.add(gr.Tab, label=Message("Jobs", "任务"), id="jobs"):
                frame("jobs")
            with context.labels.add(gr.Tab, label=Message("Glossary", "术语"), id="terms"):
                frame("terms")
        address = gr.Textbox(visible=False)
        page.load(_open_linked_job, address, tabs, js="() => location.hash", **QUIET)
        gr.HTML(render.footer(translator))
        context.labels.follow(page, switch)
        page.unload(context.pastes.leave)
    # The batcher does the scheduling, so it has to see every user at once.
    page.queue(default_concurrency_limit=32, max_size=256, api_open=False)
    return page


def create_app(translator: Translator, desk: Desk, worker: Worker) -> FastAPI:
    settings = desk.settings
    app = FastAPI(docs_url=None, redoc_url=None, openapi_url=None)

    @app.get("/health")
    async def health() -> dict[str, str]:
        return {"status": "ok", "model": translator.profile.name, "engine": translator.engine_label}

    # Plain font names, or the theme would fetch its fonts from another host.
    theme = gr.themes.Base(
        primary_hue="teal", neutral_hue="slate", font=[*_SYSTEM_FONTS, "sans-serif"], font_mono=["monospace"]
    ).set(color_accent="*primary_700", input_border_width="1px", input_background_fill="*neutral_50")
    context = Context(translator, settings, Labels(), RunningJobs(), desk, worker)
    app.include_router(page_routes(desk, worker, translator.profile))
    gr.mount_gradio_app(
        app,
        build_page(context),
        "/",
        server_name=settings.host,
        theme=theme,
        css="".join(
            files("webui").joinpath(name).read_text(encoding="utf-8") for name in ("page.css", "panels/panels.css")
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
        context.pastes.stop_everything()
        worker.close()
        mounted.stop_event.set()

    app.state.close_pages = close_pages
    return app
