"""Files on their way in and out, for the page and the API alike."""

import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import PurePosixPath
from typing import IO
from urllib.parse import quote

from starlette.responses import Response, StreamingResponse

from inference.core.errors import StorageError
from inference.core.message import printable
from inference.service.workspace import Workspace


def upload_name(sent: str) -> str:
    """A name that a client has sent, without folders, and short enough for any file system."""
    name = "".join(filter(str.isprintable, PurePosixPath(sent.replace("\\", "/")).name))[-60:]
    return name.lstrip(".") or "upload"


def attachment(workspace: Workspace, write: Callable[[IO[bytes]], str]) -> Response:
    """A download, whose name `write` returns. It is made whole first, so that no failure looks like a short file."""
    with ExitStack() as stack:
        try:
            file = stack.enter_context(tempfile.TemporaryFile(dir=workspace.folder))
            name = write(file)
            file.flush()
        except OSError as error:
            raise StorageError.at(workspace.folder, error) from error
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


def job_result(workspace: Workspace, job_id: str, *, in_chinese: bool = False) -> Response:
    with workspace.open(job_id) as job:
        return attachment(workspace, partial(job.download, in_chinese=in_chinese))
