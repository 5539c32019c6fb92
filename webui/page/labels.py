"""The page's two languages. Gradio's own translation follows the browser and cannot be switched on the page."""

from collections.abc import Callable
from typing import Any, TypeVar

import gradio as gr

from inference.core.message import Message

Block = TypeVar("Block")
Properties = Callable[[], dict[str, Any]]

# For every handler: the page draws its own progress, and these routes are not an API.
QUIET: dict[str, Any] = {"show_progress": "hidden", "api_visibility": "private"}
_FIRST_CHOICE = """() => localStorage.getItem("duiyi-language")
    || (navigator.language.toLowerCase().startsWith("zh") ? "zh" : "en")"""
# Text that the server renders holds both languages, and this attribute chooses which one shows.
_APPLY = """(language) => {
    localStorage.setItem("duiyi-language", language);
    document.documentElement.dataset.language = language;
    return language;
}"""


def _in_language(value: Any, language: str) -> Any:
    if isinstance(value, list | tuple):
        return type(value)(_in_language(item, language) for item in value)
    if isinstance(value, Message):
        return value.zh if language == "zh" else str(value)
    return value


class Labels:
    def __init__(self) -> None:
        self._worded: dict[Any, dict[str, Any]] = {}
        self._live: dict[Any, Properties] = {}
        self._first: dict[Any, Properties] = {}

    def add(self, kind: Callable[..., Block], **properties: Any) -> Block:
        """Make a component whose `Message` properties, choices included, follow the page's language."""
        english = {name: _in_language(value, "en") for name, value in properties.items()}
        block = kind(**english)
        self._worded[block] = {
            name: value for name, value in properties.items() if _in_language(value, "zh") != english[name]
        }
        return block

    def live(self, kind: Callable[..., Block], current: Properties, first: Properties = dict, **others: Any) -> Block:
        """Make a component with properties that follow the model.

        Those of `first` are set once it has loaded, and not again.
        """
        block = self.add(kind, **current(), **first(), **others)
        self._live[block], self._first[block] = current, first
        return block

    def _loaded(self, language: str) -> dict[Any, dict[str, Any]]:
        return {
            block: {name: _in_language(value, language) for name, value in (read() | self._first[block]()).items()}
            for block, read in self._live.items()
        }

    def wait(self, switch: gr.Radio, notice: gr.HTML, is_loading: Callable[[], bool]) -> None:
        """Have a page that is opened before the model is there follow its loading.

        Until then only the notice changes.
        """

        def look(language: str) -> dict[Any, Any]:
            if is_loading():
                return {notice: gr.update(**self._live[notice]())}
            return {block: gr.update(**properties) for block, properties in self._loaded(language).items()}

        timer = self.live(gr.Timer, dict, lambda: {"active": is_loading()}, value=0.5)
        timer.tick(look, switch, list(self._live), **QUIET)

    def settle(self, page: gr.Blocks) -> None:
        """Put the model's properties into the page, so that one that is opened later is right from the start."""
        for block, properties in self._loaded("en").items():
            vars(block).update(properties)
            block.constructor_args.update(properties)
        page.config = page.get_config_file()

    def follow(self, page: gr.Blocks, switch: gr.Radio, *, model_may_change: bool) -> None:
        def relabel(language: str) -> list[dict[str, Any]]:
            current = {block: read() for block, read in self._live.items()}
            return [
                gr.update(
                    **{name: _in_language(value, language) for name, value in (worded | current.get(block, {})).items()}
                )
                for block, worded in self._worded.items()
            ]

        page.load(None, None, switch, js=_FIRST_CHOICE)
        switch.change(relabel, switch, list(self._worded), js=_APPLY, **QUIET)
        if model_may_change:
            page.load(relabel, switch, list(self._worded), js=_FIRST_CHOICE, **QUIET)
