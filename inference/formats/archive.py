"""A zip of files: its members under names that stay within their folder, and the same tree packed again."""

import re
import stat
import zipfile
from collections.abc import Iterable, Iterator
from typing import IO, NamedTuple

from inference.core.errors import InputError
from inference.core.message import printable
from inference.formats.encoding import decode
from inference.formats.package import ZIP_ERRORS, damaged, open_zip

MAX_MEMBERS = 50_000
MAX_FOLDER_DEPTH = 50
_UTF8_NAME = 0x800
_CHUNK = 2**22
_PACKED = (".docx", ".xlsx", ".pptx", ".odt", ".ods", ".odp", ".epub", ".zip", ".jpg", ".jpeg", ".png", ".mp4", ".pdf")


class Member(NamedTuple):
    # With forward slashes, and one at the end for a folder.
    name: str
    size: int
    mode: int
    chunks: Iterable[bytes]


def members(file: IO[bytes], max_unpacked_mb: int) -> list[Member]:
    archive = open_zip(file, max_unpacked_mb, MAX_MEMBERS)
    entries = archive.infolist()
    found = []
    for entry, name in zip(entries, _names(entries), strict=True):
        mode = entry.external_attr >> 16
        steps = name.split("/")
        if name.startswith("/") or re.match("[A-Za-z]:", name) or ".." in steps or stat.S_ISLNK(mode):
            raise InputError(
                f"'{name[:200]}' is a link, or a path that leaves the archive's folder, so the archive is refused.",
                f"“{name[:200]}”是链接，或指向压缩包文件夹之外的路径，已拒绝整个压缩包。",
            )
        check_depth(name)
        found.append(Member(name, entry.file_size, mode & 0o777, _chunks(archive, entry)))
    return found


def check_depth(name: str) -> None:
    if name.rstrip("/").count("/") > MAX_FOLDER_DEPTH:
        raise InputError(
            f"Its folders are nested deeper than the limit of {MAX_FOLDER_DEPTH}.",
            f"文件夹嵌套超过 {MAX_FOLDER_DEPTH} 层的上限。",
        )


def _names(entries: list[zipfile.ZipInfo]) -> list[str]:
    """Windows writes names in the local code page, and macOS in UTF-8, without saying so."""
    names = [entry.filename for entry in entries]
    unsure = [at for at, entry in enumerate(entries) if not entry.flag_bits & _UTF8_NAME and not names[at].isascii()]
    try:
        written = [entries[at].orig_filename.encode("cp437") for at in unsure]
        decoded = decode(b"\n".join(written)).split("\n") if unsure else []
        for at, name in list(zip(unsure, decoded, strict=True)):
            names[at] = name
    except ValueError:
        pass  # the zip format's own code page will do
    return [name.replace("\\", "/") for name in names]


def _chunks(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> Iterator[bytes]:
    try:
        with archive.open(entry) as member:
            while chunk := member.read(_CHUNK):
                yield chunk
    except ZIP_ERRORS as error:
        raise damaged(error) from error


def write_archive(file: IO[bytes], contents: Iterable[Member], when: tuple[int, ...]) -> None:
    with zipfile.ZipFile(file, "w") as archive:
        for member in contents:
            entry = zipfile.ZipInfo(printable(member.name), when[:6])  # type: ignore[arg-type]
            is_folder = member.name.endswith("/")
            kind, mode = (stat.S_IFDIR, 0o755) if is_folder else (stat.S_IFREG, 0o644)
            entry.external_attr = (kind | (member.mode or mode)) << 16 | (0x10 if is_folder else 0)
            entry.file_size = member.size
            is_packed = is_folder or member.name.lower().endswith(_PACKED)
            entry.compress_type = zipfile.ZIP_STORED if is_packed else zipfile.ZIP_DEFLATED
            with archive.open(entry, "w") as packed:
                for chunk in member.chunks:
                    packed.write(chunk)
