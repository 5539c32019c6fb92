"""Pipelines to start from, each with a small file to run it on."""

from importlib.resources import files
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from inference.core.errors import InputError
from inference.core.message import Message
from inference.core.privacy import Access
from inference.core.storage import write_whole
from inference.jobs.paths import naming


class Example(NamedTuple):
    title: str
    graph: str
    sample: str
    plugins: tuple[str, ...] = ()
    # The extra that it needs, which has the name of its module.
    extra: str = ""

    @property
    def lack(self) -> str:
        """Why it cannot run here, if it cannot."""
        if not self.extra or find_spec(self.extra):
            return ""
        command = f"./launch.sh setup {self.extra}"
        return Message(
            f"This example needs more software. First run: {command}", f"这个示例需要额外的软件，请先运行：{command}"
        )

    @property
    def names(self) -> tuple[str, ...]:
        return self.graph, self.sample, *self.plugins


EXAMPLES = {
    "orders": Example(Message("Clean up orders", "整理订单"), "orders.yaml", "orders.csv"),
    "catalogue": Example(Message("Translate a catalogue", "翻译商品目录"), "catalogue.yaml", "catalogue.csv"),
    "subtitles": Example(
        Message("Speak subtitles", "字幕配音"), "subtitles.yaml", "subtitles.srt", ("speak.py",), "piper"
    ),
}


def contents(name: str) -> bytes:
    return files(__package__).joinpath(name).read_bytes()


def copy_example(name: str, folder: Path) -> list[Path]:
    """Write an example's files, the pipeline and its sample first. Another file of such a name is never replaced."""
    paths = [folder / file for file in EXAMPLES[name].names]
    for path in paths:
        if path.exists() and (not path.is_file() or path.read_bytes() != contents(path.name)):
            raise InputError(f"{path} exists. Name another folder with -o.")
    for path in paths:
        with naming(path.name):
            write_whole(path, contents(path.name), Access())
    return paths
