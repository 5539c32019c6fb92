"""What is wrong with a graph file, and where."""

import difflib
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from inference.core.errors import InputError
from inference.core.message import Message, chinese, sentences

_SHOWN = 20


class Problem(NamedTuple):
    line: int
    message: str
    # The node that it is about, if any.
    node: str = ""

    @property
    def placed(self) -> Message:
        return Message(f"Line {self.line}: {self.message}", f"第 {self.line} 行：{chinese(self.message)}")


class GraphError(InputError):
    def __init__(self, problems: Sequence[Problem]) -> None:
        self.problems = sorted(dict.fromkeys(problems))[:_SHOWN]
        lines = [problem.placed for problem in self.problems]
        super().__init__("\n".join(lines), "\n".join(map(chinese, lines)))


def suggesting(problem: Message, wrong: str, choices: Iterable[str]) -> Message:
    listed = {choice.casefold(): choice for choice in choices}
    for close in difflib.get_close_matches(wrong[:100].casefold(), listed, n=1):
        return sentences(problem, Message(f"Did you mean '{listed[close]}'?", f"是否要用“{listed[close]}”？"))
    shown = ", ".join([choice[:40] for choice in listed.values()][:40])
    return sentences(problem, Message(f"Choose from: {shown}.", f"可选：{shown}。") if shown else "")
