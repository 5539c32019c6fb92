import os
import signal
import sys
import time
from pathlib import Path

import numpy as np

from duiyi import Attachment, ModelError, Node, option


class Append(Node):
    """Adds a word. A text that is the name of a fault, followed by this word, brings that fault about."""

    column: list[str] = option(["text"])
    output: str = "out"
    word: str = "!"
    pause: float = 0
    loads: bool = True
    # It is made at the first `once`, so that the second passes.
    marker: Path | None = None

    def load(self, context):
        if not self.loads:
            raise ModelError("No such model.")

    def run(self, rows):
        if helper := sys.modules.get("tests.support.pipelines"):
            helper.watch.batches.append((self.word, len(rows)))
            if helper.watch.before_batch:
                helper.watch.before_batch(self.word, rows)
        time.sleep(self.pause)
        for row in rows:
            text = "_".join(row[column] for column in self.column)
            self._misbehave(text.removesuffix(self.word) if text.endswith(self.word) else "", row)
            row[self.output] = text + self.word

    def _misbehave(self, fault, row):
        if fault.endswith(" once") and not self.marker.exists():
            self.marker.touch()
            fault = fault.removesuffix(" once")
        if fault == "raise":
            raise ValueError("As asked")
        if fault == "exit":
            sys.exit(1)
        if fault == "stray":
            row["elsewhere"] = 1
        if fault == "object":
            row[self.output] = object()
        if fault in ("kill", "freeze"):
            os.kill(os.getpid(), signal.SIGKILL if fault == "kill" else signal.SIGSTOP)


class Ramp(Node):
    """The numbers up to a row's."""

    column: str = "text"
    output: str = "_ramp"

    def run(self, rows):
        for row in rows:
            row[self.output] = np.arange(int(row[self.column]), dtype=np.float64)


class Twice(Node):
    column: str = "_ramp"
    output: str = "_twice"

    def writes(self):
        return [self.output, "pid"]

    def run(self, rows):
        for row in rows:
            row[self.output], row["pid"] = row[self.column] * 2, os.getpid()


class Share(Node):
    """Of the sum over all rows."""

    needs_all_rows = True
    column: str = "_twice"
    output: str = "share"

    def run(self, rows):
        total = sum(np.sum(np.float64(row[self.column])) for row in rows)
        for row in rows:
            row[self.output] = np.sum(np.float64(row[self.column])) / total


class Attach(Node):
    column: str = "text"
    output: str = "file"

    def run(self, rows):
        for row in rows:
            row[self.output] = Attachment(row[self.column], str(row.number).encode())
