"""The page, and the routes that only it uses."""

import asyncio
import os
from functools import partial
from importlib.resources import files
from typing import Any, cast

import gradio as gr
from fastapi import FastAPI, Request, Response
from fastapi.responses import PlainTextResponse

from inference.core.errors import DuiyiError, InputError
from inference.core.history import History
from inference.core.message import Message, printable
from inference.core.privacy import make_private_folder
from inference.core.stage import STAGE
from inference.jobs.erasing import UPLOADS
from inference.service.loading import Loading
from inference.service.service import Service
from webui.access.accounts import Accounts
from webui.access.gradio_guard import GradioGuard
from webui.page import render
from webui.page.controls import Context
from webui.page.labels import QUIET, Labels
from webui.page.panels import pipelines as editor
from webui.page.panels.parts import frame
from webui.page.panels.routes import page_routes
from webui.page.running import RunningJobs
from webui.page.scripts import scripted
from webui.page.tabs import file, match, paste
from webui.templating import macros

_HOUR = 3600
# For a paste that has just finished to reach its page.
_LAST_MESSAGE_SECONDS = 0.3
_STYLES = ("page.css", "panels.css", "review.css", "status.css", "pipelines.css", "match.css")
_TABS = ("files", "match", "pipelines", "jobs", "terms", "status")
_SYSTEM_FONTS = ["system-ui", "-apple-system", "Segoe UI", "PingFang SC", "Microsoft YaHei", "Noto Sans CJK SC"]


def _open_linked_job(fragment: str) -> Any:
    key, _, value = fragment.partition("=")
    tab = (
        value if key == "#tab" and value in _TABS else {"#job": "jobs", "#match": "match", "#run": "pipelines"}.get(key)
    )
    return gr.Tabs(selected=tab) if tab else gr.skip()


def _account(request: gr.Request) -> str:
    return str(macros("page").account(request.state.user))


def _masthead(service: Service) -> dict[str, Any]:
    return {"value": str(macros("page").masthead(service.loaded.model_name if service.loaded else ""))}


def _footer(service: Service) -> dict[str, Any]:
    return {"value": str(macros("page").footer(service.loaded)) if service.loaded else ""}


def _notices(service: Service, loading: Loading) -> dict[str, Any]:
    if failover := service.loaded:
        shown = render.notices(failover.warnings, "warning")
    elif failure := loading.failure:
        cause = failure.message if isinstance(failure, DuiyiError) else repr(failure)
        shown = render.notices([cause, Message("Duiyi has stopped.", "对译已停止运行。")])
    else:
        shown = macros("page").loading(STAGE.latest, loading.seconds)
    return {"value": str(shown), "visible": bool(shown)}


def build_page(
    service: Service, labels: Labels, context: Context | None, loading: Loading, *, has_logins: bool
) -> gr.Blocks:
    """Build the page. Without a `context` there is no translation."""
    translator, settings = service.translator, service.settings
    with gr.Blocks(
        title="Duiyi 对译", analytics_enabled=False, delete_cache=(_HOUR, 24 * _HOUR), fill_width=True
    ) as page:
        with gr.Row(elem_id="masthead"):
            labels.live(gr.HTML, partial(_masthead, service))
            if has_logins:
                page.load(_account, None, gr.HTML(elem_id="account"), **QUIET)
            switch = gr.Radio(
                [("English", "en"), ("中文", "zh")], value="en", container=False, elem_id="page-language", scale=0
            )
        notices = labels.live(gr.HTML, partial(_notices, service, loading), elem_id="warnings") if translator else None
        scripted(macros("parts").outages(), "outage", "outage.js")
        with gr.Tabs() as tabs:
            if context:
                with labels.add(gr.Tab, label=Message("Paste", "粘贴"), id="paste"):
                    paste.build(context)
                with labels.add(gr.Tab, label=Message("Files", "文件"), id="files"):
                    file.build(context, tabs)
            with labels.add(gr.Tab, label=Message("Match", "地址匹配"), id="match"):
                match.build(service, labels)
            with labels.add(gr.Tab, label=Message("Pipelines", "流程"), id="pipelines"):
                frame("run")
                editor.frame()
            with labels.add(gr.Tab, label=Message("Jobs", "任务"), id="jobs"):
                frame("jobs")
            if context:
                with labels.add(gr.Tab, label=Message("Glossary", "术语"), id="terms"):
                    frame("terms")
            with labels.add(gr.Tab, label=Message("Status", "状态"), id="status"):
                frame("status")
        address = gr.Textbox(visible=False)
        page.load(_open_linked_job, address, tabs, js="() => location.hash", **QUIET)
        if context:
            labels.live(gr.HTML, partial(_footer, service))
            page.unload(context.pastes.leave)
        if notices and service.is_loading:
            labels.wait(switch, notices, lambda: service.is_loading)
        may_change = settings.canary_model or settings.canary_endpoint or settings.endpoint
        labels.follow(page, switch, model_may_change=bool(may_change))
    # The batcher does the scheduling, so it has to see every user at once.
    page.queue(default_concurrency_limit=32, max_size=256, api_open=False)
    return page


class Page:
    def __init__(self, service: Service, accounts: Accounts, history: History, loading: Loading) -> None:
        settings, translator, labels = service.settings, service.translator, Labels()
        # Gradio's own folder is one that all users of the machine share.
        make_private_folder(uploads := service.owner.folder.resolve() / UPLOADS)
        os.environ["GRADIO_TEMP_DIR"] = str(uploads)
        self.pastes = RunningJobs()
        context = Context(translator, settings, labels, self.pastes, service) if translator else None
        app = FastAPI(docs_url=None, redoc_url=None, openapi_url=None, exception_handlers={DuiyiError: _refuse})
        app.include_router(page_routes(service, history))
        # Plain font names, or the theme would fetch its fonts from another host.
        theme = gr.themes.Base(
            primary_hue="teal", neutral_hue="slate", font=[*_SYSTEM_FONTS, "sans-serif"], font_mono=["monospace"]
        ).set(color_accent="*primary_700", input_border_width="1px", input_background_fill="*neutral_50")
        blocks = build_page(service, labels, context, loading, has_logins=accounts.are_required)
        self.settle = partial(labels.settle, blocks)
        gr.mount_gradio_app(
            app,
            blocks,
            "/",
            server_name=settings.host,
            theme=theme,
            css="".join(files("webui.page").joinpath("static", name).read_text(encoding="utf-8") for name in _STYLES),
            favicon_path=str(files("webui.page").joinpath("templates/icon.svg")),
            max_file_size=settings.max_file_mb * 2**20,
            footer_links=[],
            show_error=False,
            enable_monitoring=False,
            run_history=False,
            ssr_mode=False,
            mcp_server=False,
        )
        # Or Gradio would put this "/" in place of a proxy's prefix.
        blocks.custom_mount_path = ""
        self._gradio, self.app = cast(Any, app.routes[-1]).app, GradioGuard(app)

    async def close(self) -> None:
        """Open tabs hold streams, and a shutdown would wait for them."""
        self.pastes.stop_everything()
        await asyncio.sleep(_LAST_MESSAGE_SECONDS)
        self._gradio.stop_event.set()


async def _refuse(_: Request, error: Exception) -> Response:
    """The answer to a download that has failed, which the browser shows as it is."""
    return PlainTextResponse(printable(error), 404 if isinstance(error, InputError) else 500)
