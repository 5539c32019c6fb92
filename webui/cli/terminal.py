"""Standard input, and the lines that commands print for a person."""

import sys
from collections.abc import Sequence
from pathlib import Path

from inference.core.message import printable
from inference.core.settings import Settings
from inference.jobs.paths import read_stream
from inference.jobs.uploads import Upload, upload_from

LINES_SHOWN = 10


def tell(*lines: str) -> None:
    """Print to standard error. Names and users' text may hold control characters, which a terminal would obey."""
    for line in lines:
        print("".join(char if char.isprintable() else " " for char in printable(line)), file=sys.stderr)


def tell_written(paths: Sequence[Path]) -> None:
    here = Path.cwd()
    tell(*(f"Wrote {path.relative_to(here) if path.is_relative_to(here) else path}" for path in paths[:LINES_SHOWN]))
    if len(paths) > LINES_SHOWN:
        tell(f"Wrote {len(paths) - LINES_SHOWN} more.")


def upload_named(name: str, settings: Settings) -> Upload:
    """The file, zip or folder that an argument names. A dash is standard input."""
    if name == "-":
        return Upload(Path("-"), read_stream(sys.stdin.buffer, settings.max_file_mb))
    return upload_from(Path(name), settings)
