"""The page's two languages. Gradio's own translation follows the browser and cannot be switched on the page."""

from collections.abc import Callable
from typing import Any, TypeVar

import gradio as gr

from inference.core.message import Message

Block = TypeVar("Block")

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
        self._live: dict[Any, Callable[[], dict[str, Any]]] = {}

    def add(self, kind: Callable[..., Block], **properties: Any) -> Block:
        """Make a component whose `Message` properties, choices included, follow the page's language."""
        english = {name: _in_language(value, "en") for name, value in properties.items()}
        block = kind(**english)
        self._worded[block] = {
            name: value for name, value in properties.items() if _in_language(value, "zh") != english[name]
        }
        return block

    def live(self, kind: Callable[..., Block], current: Callable[[], dict[str, Any]], **properties: Any) -> Block:
        """For one with properties that follow the model, which may be replaced while the server runs."""
        block = self.add(kind, **current(), **properties)
        self._live[block] = current
        return block

    def follow(self, page: gr.Blocks, switch: gr.Radio, *, model_may_change: bool) -> None:
        def relabel(language: str) -> list[dict[str, Any]]:
            current = {block: read() for block, read in self._live.items()} if model_may_change else {}
            return [
                gr.update(
                    **{name: _in_language(value, language) for name, value in (own | current.get(block, {})).items()}
                )
                for block, own in self._worded.items()
            ]

        quiet: dict[str, Any] = {"show_progress": "hidden", "api_visibility": "private"}
        page.load(None, None, switch, js=_FIRST_CHOICE)
        switch.change(relabel, switch, list(self._worded), js=_APPLY, **quiet)
        if model_may_change:
            page.load(relabel, switch, list(self._worded), js=_FIRST_CHOICE, **quiet)
