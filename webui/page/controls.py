"""The controls that the Paste and Files tabs both have."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import gradio as gr

from inference.core.catalogue import FAMILIES
from inference.core.languages import all_languages
from inference.core.message import Message
from inference.core.settings import Settings
from inference.jobs.translate.backgrounds import DOCUMENT, text_of_file
from inference.jobs.uploads import Upload
from inference.service.service import Service
from inference.service.workspace import Workspace
from inference.translation.profile import Profile
from inference.translation.translator import Translator
from webui.page import examples
from webui.page.labels import Labels
from webui.page.running import RunningJobs


def workspace_of(service: Service, request: gr.Request) -> Workspace:
    """The gate has said who is calling."""
    return service.workspace(request.state.user)


def with_background(settings: Settings, upload: str | None) -> Settings:
    return settings.changed(background_text=text_of_file(Upload(Path(upload)), settings)) if upload else settings


def _choices(codes: Sequence[str]) -> list[tuple[str, str]]:
    languages = all_languages()
    return [(Message(languages[code].english, languages[code].chinese), code) for code in codes]


@dataclass(frozen=True)
class Context:
    translator: Translator
    settings: Settings
    labels: Labels
    pastes: RunningJobs
    service: Service

    @property
    def profile(self) -> Profile:
        """The model's profile. While the model loads, the controls are those of the default one."""
        if self.service.is_loading:
            return Profile("", "", FAMILIES["hy-mt3"], tuple(all_languages()), tuple(all_languages()))
        return self.translator.profile

    def once_loaded(self) -> dict[str, Any]:
        return {"interactive": not self.service.is_loading}

    def source_picker(self, tab: str) -> gr.Dropdown:
        detect, label = (Message("Detect language", "自动检测"), "auto"), Message("From", "源语言")
        return self.labels.live(
            gr.Dropdown,
            lambda: {"choices": [detect, *_choices(self.profile.sources)]},
            self.once_loaded,
            label=label,
            value="auto",
            elem_id=f"{tab}-from",
            min_width=110,
            scale=2,
        )

    def target_picker(self, tab: str, *, several: bool) -> gr.Dropdown:
        def first() -> dict[str, Any]:
            code = self.profile.usual_target
            return self.once_loaded() | {"value": [code] if several else code}

        return self.labels.live(
            gr.Dropdown,
            lambda: {"choices": _choices(self.profile.targets)},
            first,
            label=Message("To", "目标语言"),
            multiselect=several,
            elem_id=f"{tab}-to",
            min_width=110,
            scale=2,
        )

    def quality_picker(self) -> gr.Radio:
        choices = [
            (Message("Fast", "快速"), "fast"),
            (Message("Balanced", "均衡"), "balanced"),
            (Message("Best", "最佳"), "best"),
        ]
        label = Message("Quality", "质量")
        return self.labels.add(
            gr.Radio, label=label, choices=choices, value=self.settings.quality, min_width=300, scale=2
        )

    def prompt_options(self, tab: str) -> tuple[gr.Textbox, gr.Dropdown]:
        """The controls for style and context. Each is shown only if the model has a prompt for it."""
        style = self.labels.live(
            gr.Textbox,
            lambda: {"visible": bool(self.profile.family.wording.with_style)},
            label=Message("Style", "风格"),
            placeholder=Message("Optional, such as: formal, for a manual", "选填，如：正式的说明书语气"),
            value=self.settings.style,
            max_lines=1,
            elem_id=f"{tab}-style",
            scale=2,
        )
        counts = sorted(
            {1, 2, 5, 10, 20, *[count for count in [self.settings.context] if count and isinstance(count, int)]}
        )
        choices = [
            (Message("None", "不使用"), "0"),
            *((Message(f"{count} preceding", f"前 {count} 条"), str(count)) for count in counts),
            (Message("The whole document", "整篇文档"), DOCUMENT),
        ]
        preceding = self.labels.live(
            gr.Dropdown,
            self._if_it_has_context,
            label=Message("Context", "上下文"),
            choices=choices,
            value=str(self.settings.context),
            filterable=False,
            elem_id=f"{tab}-context",
            min_width=220,
        )
        return style, preceding

    def _if_it_has_context(self) -> dict[str, Any]:
        return {"visible": bool(self.profile.family.wording.with_context)}

    def background_picker(self, tab: str) -> gr.File:
        label = Message("A background file, such as a style guide", "背景资料（如写作规范）")
        with self.labels.live(gr.Accordion, self._if_it_has_context, label=label, open=False):
            return gr.File(show_label=False, elem_id=f"{tab}-background", elem_classes="upload")

    def example_button(self, tab: str) -> gr.Button:
        return self.labels.live(
            gr.Button, dict, self.once_loaded, value=examples.LABEL, elem_id=f"{tab}-example", min_width=150
        )

    def start_button(self, tab: str) -> gr.Button:
        label = Message("Translate", "翻译")
        return self.labels.live(
            gr.Button,
            dict,
            self.once_loaded,
            value=label,
            variant="primary",
            elem_id=f"{tab}-start",
            scale=2,
            min_width=120,
        )
