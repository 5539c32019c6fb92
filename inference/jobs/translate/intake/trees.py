"""The files within an upload, and storing them for a translation job."""

import io
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path, PurePosixPath
from sqlite3 import Connection

from inference import formats
from inference.core.errors import InputError
from inference.core.message import Message, printable, sentences
from inference.core.segment import Note
from inference.core.settings import Settings
from inference.formats import archive
from inference.formats.archive import Member
from inference.jobs.paths import check_size, unreadable
from inference.jobs.uploads import Upload, have_same_bytes
from inference.store.job.files import ORIGINAL, File, JobFiles

_OTHER_KIND = Message(
    "Not a kind of file that Duiyi translates, so it is copied as it is.", "不是可翻译的文件类型，已原样复制。"
)
_PICTURE = Message("Text in pictures is translated only with --pictures.", "图片中的文字仅在使用 --pictures 时翻译。")
_NESTED = Message(
    "An archive within an archive or folder is not opened, but copied as it is.", "内层压缩包不会打开，已原样复制。"
)
_LINK = Message(
    "Links, special files and files that may not be read are left out.", "链接、特殊文件和无权读取的文件已略过。"
)
# What macOS, Office and version control leave in folders.
_LITTER = (".", "~$", "__MACOSX")
# Most XML and properties files are settings. These are for people.
_STRINGS = re.compile(
    r"(?:strings?|plurals|arrays)[^/]*\.xml$|(?:messages?|strings|labels|bundle|resources|i18n|l10n|locales?|_[a-z]{2}(?:_[a-z]{2})?(?=\.))[^.]*\.properties$",
    re.IGNORECASE,
)


def is_translatable(name: str, settings: Settings) -> bool:
    """Whether a member of a zip or folder is read. There a file without an extension is more likely a program."""
    path = PurePosixPath(name)
    is_litter = any(step.startswith(_LITTER) for step in path.parts)
    is_known = path.suffix.lower() in formats.EXTENSIONS and not (
        path.suffix.lower() in (".xml", ".properties") and not _STRINGS.search(name)
    )
    return not name.endswith("/") and is_known and not is_litter and (settings.pictures or not _is_picture(name))


def _is_picture(name: str) -> bool:
    return formats.extension_of(name) in formats.PICTURES


@contextmanager
def contents(upload: Upload, settings: Settings, leave_out: Path | None = None) -> Iterator[list[Member]]:
    """The members of a zip or folder, or a file as its only member."""
    try:
        with ExitStack() as stack:
            if upload.kind == "folder":
                yield _walk(upload.path, leave_out)
            elif upload.kind == "zip":
                check_size(upload.path.stat().st_size if upload.data is None else 0, settings.max_file_mb)
                file = stack.enter_context(upload.path.open("rb")) if upload.data is None else io.BytesIO(upload.data)
                yield archive.members(file, settings.max_unpacked_mb)
            else:
                data = upload.read(settings)
                mode = upload.path.stat().st_mode & 0o666 if upload.data is None else 0
                yield [Member(upload.path.name, len(data), mode, [data])]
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


def is_stored(files: JobFiles, number: int, upload: Upload, settings: Settings, leave_out: Path | None) -> bool:
    """Whether `receive` would store an upload just as the input of that number is stored."""
    stored = [file for file in files.files().values() if file.input == number]
    try:
        with contents(upload, settings, leave_out) as members:
            kept = [member for member in members if member.size >= 0]
            if not stored:
                _require_something_to_translate(upload, members, settings)
            return [member.name for member in kept] == [file.name for file in stored] and all(
                _is_member_stored(files, file, member, upload.kind, settings)
                for file, member in zip(stored, kept, strict=True)
            )
    except InputError as error:
        return printable(error.message) == files.inputs()[number].error


def _is_member_stored(files: JobFiles, file: File, member: Member, kind: str, settings: Settings) -> bool:
    is_to_be_read = (
        kind == "file" or is_translatable(member.name, settings)
    ) and member.size <= settings.max_file_mb * 2**20
    if file.state != "lost" and is_to_be_read == (file.state in ("copied", "linked")):
        return False
    try:
        return file.state == "linked" or have_same_bytes(files.chunks(file.id, ORIGINAL), member.chunks)
    except InputError:
        return file.state == "lost"


def _require_something_to_translate(upload: Upload, members: Sequence[Member], settings: Settings) -> None:
    if upload.kind == "file":
        formats.require_known(upload.path.name)
    elif not any(is_translatable(member.name, settings) for member in members):
        nothing = Message("It holds no file that Duiyi can translate.", "其中没有可翻译的文件。")
        raise InputError(sentences(nothing, _PICTURE) if any(_is_picture(one.name) for one in members) else nothing)


def receive(
    connection: Connection, files: JobFiles, upload: Upload, settings: Settings, leave_out: Path | None
) -> None:
    """Store an upload. One that cannot be read is stored with the reason, so that the others go on."""
    path = upload.stored_path
    try:
        with contents(upload, settings, leave_out) as members:
            _require_something_to_translate(upload, members, settings)
            number = files.add_input(connection, path, upload.kind)
            for member in members:
                _receive_member(connection, files, number, upload.kind, member, settings)
    except InputError as error:
        files.add_input(connection, path, upload.kind, error.message)


def _receive_member(
    connection: Connection, files: JobFiles, input_id: int, kind: str, member: Member, settings: Settings
) -> None:
    if member.size < 0:
        files.set_notes(connection, 0, f"{input_id} {member.name!a}", [Note(member.name, "", _LINK)])
        return
    # A folder's other files may be films. They are copied from where they lie.
    state, error, reason = "linked" if kind == "folder" else "copied", "", ""
    if kind == "file" or is_translatable(member.name, settings):
        try:
            check_size(member.size, settings.max_file_mb)
            state = "new"
        except InputError as refusal:
            error = refusal.message
    elif not member.name.endswith("/") and not any(step.startswith(_LITTER) for step in member.name.split("/")):
        reason = (
            _NESTED if member.name.lower().endswith(".zip") else _PICTURE if _is_picture(member.name) else _OTHER_KIND
        )
    number = files.add_file(connection, input_id, member.name, member.mode, state, error)
    files.set_notes(connection, number, "received", [Note("", "", reason)] if reason else [])
    try:
        files.write(connection, number, ORIGINAL, member.chunks if state != "linked" else ())
    except InputError as damage:
        files.set_read(connection, files.files(number)[number]._replace(state="lost", error=damage.message))
