"""Taking a job's files in. From then on it needs neither the upload nor the user's own copy."""

import hashlib
import io
import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path, PurePosixPath
from sqlite3 import Connection
from typing import NamedTuple

from inference import formats
from inference.core.errors import InputError
from inference.core.message import Message
from inference.core.segment import Note
from inference.core.settings import Settings
from inference.formats import archive
from inference.formats.archive import Member
from inference.jobs.paths import check_size, naming, read_file, unreadable
from inference.store.job_files import ORIGINAL, JobFiles

_OTHER_KIND = Message(
    "Not a kind of file that Duiyi translates, so it is copied as it is.", "不是可翻译的文件类型，已原样复制。"
)
_NESTED = Message(
    "An archive within an archive or folder is not opened, but copied as it is.", "内层压缩包不会打开，已原样复制。"
)
_LINK = Message(
    "Links, special files and files that may not be read are left out.", "链接、特殊文件和无权读取的文件已略过。"
)
# What macOS, Office and version control leave in folders.
_LITTER = (".", "~$", "__MACOSX")


class Upload(NamedTuple):
    """A file, zip or folder. What came through a pipe has its `data`, because it can be read only once."""

    path: Path
    data: bytes | None = None

    @property
    def kind(self) -> str:
        if self.data is None and self.path.is_dir():
            return "folder"
        return "zip" if self.path.suffix.lower() == ".zip" else "file"

    def read(self, settings: Settings) -> bytes:
        return read_file(self.path, settings.max_file_mb) if self.data is None else self.data


def upload_from(path: Path, settings: Settings) -> Upload:
    with naming(path.name):
        is_pipe = path.is_fifo() or path.is_char_device()
        return Upload(path, read_file(path, settings.max_file_mb) if is_pipe else None)


def is_translatable(name: str) -> bool:
    """Of a member of a zip or folder. There a file without an extension is more likely a program than prose."""
    path = PurePosixPath(name)
    is_litter = any(step.startswith(_LITTER) for step in path.parts)
    return not name.endswith("/") and path.suffix.lower() in formats.EXTENSIONS and not is_litter


@contextmanager
def contents(given: Upload, settings: Settings, leave_out: Path | None = None) -> Iterator[list[Member]]:
    """The members of a zip or folder, or a file as its only member."""
    try:
        with ExitStack() as stack:
            if given.kind == "folder":
                yield _walk(given.path, leave_out)
            elif given.kind == "zip":
                check_size(given.path.stat().st_size if given.data is None else 0, settings.max_file_mb)
                file = stack.enter_context(given.path.open("rb")) if given.data is None else io.BytesIO(given.data)
                yield archive.members(file, settings.max_unpacked_mb)
            else:
                data = given.read(settings)
                mode = given.path.stat().st_mode & 0o666 if given.data is None else 0
                yield [Member(given.path.name, len(data), mode, [data])]
    except OSError as error:
        raise InputError(unreadable(error)) from error


def _walk(root: Path, leave_out: Path | None) -> list[Member]:
    found: list[Member] = []
    folders = [""]
    inside = leave_out.resolve() if leave_out else None
    while folders:
        prefix = folders.pop()
        with os.scandir(root / prefix) as listing:
            entries = sorted(listing, key=lambda entry: entry.name)
        for entry in entries:
            name = prefix + entry.name
            if entry.is_dir(follow_symlinks=False):
                if Path(entry.path).resolve() != inside:
                    archive.check_depth(name)
                    found.append(Member(f"{name}/", 0, entry.stat().st_mode & 0o777, ()))
                    folders.append(f"{name}/")
            elif entry.is_file(follow_symlinks=False) and os.access(entry.path, os.R_OK):
                status = entry.stat()
                found.append(Member(name, status.st_size, status.st_mode & 0o777, file_chunks(Path(entry.path))))
            else:
                found.append(Member(name, -1, 0, ()))
        if len(found) > archive.MAX_MEMBERS:
            raise InputError(
                f"The folder is over the limit of {archive.MAX_MEMBERS:,} members. Split it.",
                f"文件夹超过 {archive.MAX_MEMBERS:,} 个成员的上限，请拆分。",
            )
    return sorted(found, key=lambda member: member.name)


def file_chunks(path: Path) -> Iterator[bytes]:
    try:
        with path.open("rb") as file:
            while chunk := file.read(2**22):
                yield chunk
    except OSError as error:
        raise InputError(unreadable(error)) from error


def fingerprint(inputs: Sequence[Upload], settings: Settings, leave_out: Path | None, *others: object) -> str:
    """The same for the same command on the same files."""
    digest = hashlib.sha256(ascii(others).encode())
    for given in inputs:
        digest.update(os.fsencode(given.path.absolute()))
        try:
            with contents(given, settings, leave_out) as members:
                for member in members:
                    digest.update(ascii(member[:2]).encode())
                    is_stored = given.kind != "folder" or (
                        is_translatable(member.name) and member.size <= settings.max_file_mb * 2**20
                    )
                    for chunk in _or_nothing(member) if is_stored else ():
                        digest.update(chunk)
        except InputError as error:
            digest.update(ascii(error).encode())
    return digest.hexdigest()


def _or_nothing(member: Member) -> Iterator[bytes]:
    try:
        yield from member.chunks
    except InputError:
        yield b"damaged"


def receive(connection: Connection, files: JobFiles, given: Upload, settings: Settings, leave_out: Path | None) -> None:
    path = given.path.resolve() if given.kind == "folder" else given.path.absolute()
    try:
        with contents(given, settings, leave_out) as members:
            if given.kind != "file" and not any(is_translatable(member.name) for member in members):
                raise InputError("It holds no file that Duiyi can translate.", "其中没有可翻译的文件。")
            if given.kind == "file":
                formats.require_known(given.path.name)
            number = files.add_input(connection, path, given.kind)
            for member in members:
                _receive_member(connection, files, number, given.kind, member, settings)
    except InputError as error:
        files.add_input(connection, path, given.kind, error.message)


def _receive_member(
    connection: Connection, files: JobFiles, input: int, kind: str, member: Member, settings: Settings
) -> None:
    if member.size < 0:
        files.set_notes(connection, 0, f"{input} {member.name!a}", [Note(member.name, "", _LINK)])
        return
    # A folder's other files may be films. They are copied from where they lie.
    state, error, reason = "linked" if kind == "folder" else "copied", "", ""
    if kind == "file" or is_translatable(member.name):
        try:
            check_size(member.size, settings.max_file_mb)
            state = "new"
        except InputError as refusal:
            error = refusal.message
    elif not member.name.endswith("/") and not any(step.startswith(_LITTER) for step in member.name.split("/")):
        reason = _NESTED if member.name.lower().endswith(".zip") else _OTHER_KIND
    number = files.add_file(connection, input, member.name, member.mode, state, error)
    files.set_notes(connection, number, "received", [Note("", "", reason)] if reason else [])
    try:
        files.write(connection, number, ORIGINAL, member.chunks if state != "linked" else ())
    except InputError as damage:
        files.set_read(connection, files.files(number)[number]._replace(state="lost", error=damage.message))
