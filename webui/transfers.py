"""Files on their way in and out, for the page and the API alike."""

import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import PurePosixPath
from typing import IO
from urllib.parse import quote

from starlette.responses import Response, StreamingResponse

from inference.core.errors import StorageError
from inference.core.message import printable
from inference.jobs.addresses.job import AddressJob, output_name
from inference.jobs.repository import Desk
from inference.pipelines.job import PipelineJob
from inference.pipelines.plan import KIND as PIPELINE


def upload_name(sent: str) -> str:
    """Without folders, and short enough for any file system."""
    name = "".join(filter(str.isprintable, PurePosixPath(sent.replace("\\", "/")).name))[-60:]
    return name.lstrip(".") or "upload"


def attachment(desk: Desk, write: Callable[[IO[bytes]], str]) -> Response:
    """`write` gives the name. Made whole before a byte is sent, so that a failure cannot look like a short file."""
    with ExitStack() as stack:
        try:
            file = stack.enter_context(tempfile.TemporaryFile(dir=desk.home.folder))
            name = write(file)
            file.flush()
        except OSError as error:
            raise StorageError.at(desk.home.folder, error) from error
        stack.pop_all()  # it lives as long as the response
    name = quote(printable(name), safe="")
    headers = {
        "Content-Disposition": f"attachment; filename=\"{name}\"; filename*=UTF-8''{name}",
        "Content-Length": str(file.tell()),
        "Cache-Control": "no-store",
    }

    def chunks() -> Iterator[bytes]:
        with file:
            file.seek(0)
            yield from iter(lambda: file.read(2**20), b"")

    return StreamingResponse(chunks(), headers=headers, media_type="application/octet-stream")


def job_result(desk: Desk, job_id: str, *, in_chinese: bool = False) -> Response:
    def write(file: IO[bytes]) -> str:
        if (record := desk.jobs.get(job_id)).kind == PIPELINE:
            with PipelineJob(desk, job_id) as run:
                run.write(file, name := run.download_name(), in_chinese=in_chinese)
                return name
        if not record.is_translation:
            with AddressJob(desk, job_id) as addresses:
                addresses.require_done()
                file.write(addresses.result(addresses.settle(), in_chinese=in_chinese))
                return output_name(addresses.plan.kind, addresses.name)
        with desk.open(job_id) as job:
            download = job.download()
            download.write(file)
            return download.name

    with desk.jobs.fetching(job_id):
        return attachment(desk, write)
