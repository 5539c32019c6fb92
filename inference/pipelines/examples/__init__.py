"""Pipelines to start from, each with a small file to run it on."""

from importlib.resources import files
from typing import NamedTuple

from inference.core.message import Message


class Example(NamedTuple):
    title: str
    graph: str
    sample: str
    plugins: tuple[str, ...] = ()

    @property
    def names(self) -> tuple[str, ...]:
        return self.graph, self.sample, *self.plugins


EXAMPLES = {
    "orders": Example(Message("Clean up orders", "整理订单"), "orders.yaml", "orders.csv"),
    "catalogue": Example(Message("Translate a catalogue", "翻译商品目录"), "catalogue.yaml", "catalogue.csv"),
    "subtitles": Example(Message("Speak subtitles", "字幕配音"), "subtitles.yaml", "subtitles.srt", ("speak.py",)),
}


def contents(name: str) -> bytes:
    return files(__package__).joinpath(name).read_bytes()
