"""The files that a finished pipeline job makes."""

import time
import zipfile
from itertools import islice
from pathlib import Path
from typing import IO

from inference.core.message import Message, printable
from inference.jobs.paths import check_outputs, contained
from inference.pipelines.checking import require_extension
from inference.pipelines.data import PipelineData
from inference.pipelines.finishing import cell
from inference.pipelines.inputs import output_name


def usual_name(data: PipelineData) -> str:
    return output_name(data.name, ".zip" if data.rows.file_names() else data.layout().extensions[0])


def write(data: PipelineData, output: IO[bytes], name: str, *, in_chinese: bool = False) -> None:
    """Write the result in the format that `name` has. Only a zip holds the nodes' own files."""
    layout, extension = data.layout(), Path(name).suffix.lower()
    if extension == ".zip":
        _write_zip(data, output, in_chinese=in_chinese)
        return
    require_extension(Path(name), layout.extensions)
    opened, extension = data.open_input(), extension or layout.extensions[0]
    columns = layout.columns(extension)
    values = (
        None if item.is_dropped else [cell(item, column, in_chinese) for column in columns]
        for item in data.finished_items()
    )
    with contained():
        opened.write(output, layout, values, extension)


def _write_zip(data: PipelineData, output: IO[bytes], *, in_chinese: bool) -> None:
    with zipfile.ZipFile(output, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        main = printable(output_name(data.name, data.layout().extensions[0]))
        entry = zipfile.ZipInfo(main, time.localtime()[:6])
        entry.compress_type, entry.external_attr = zipfile.ZIP_DEFLATED, 0o644 << 16
        with archive.open(entry, "w", force_zip64=True) as member:
            write(data, member, main, in_chinese=in_chinese)
        for name in data.rows.file_names():
            archive.writestr(f"files/{name}", data.rows.file(name))


def deliver(data: PipelineData, path: Path) -> list[Path]:
    """Write the result to a path, and return what was written. Unless it is a zip, the nodes' files go beside it."""
    names = [] if path.suffix.lower() == ".zip" else data.rows.file_names()
    folder, access = path.with_name(f"{path.stem}.files"), data.access()
    check_outputs([path, *(folder / name for name in names)], [stored.path for stored in data.files.inputs().values()])
    for name in names:
        data.delivery.write(folder / name, data.rows.file(name), access)
    with data.delivery.writing(path, access) as file:
        write(data, file, path.name)
    return [path, folder] if names else [path]


def first_rows(data: PipelineData, count: int) -> list[list[str]]:
    """A header, and the start of the result with each row's place first. Empty until the job has finished."""
    if not data.is_finished:
        return []
    layout = data.layout()
    columns = list(dict.fromkeys((layout.given[0], *layout.shown)))[:40]
    kept = islice((item for item in islice(data.finished_items(), 2000) if not item.is_dropped), count)
    rows: list[list[str]] = [["", *columns]]
    for item in kept:
        cells = [Message(cell(item, name)[:120], cell(item, name, in_chinese=True)[:120]) for name in columns]
        rows.append([item.place, *cells])
    return rows
