"""An Office file or a book: a zip of XML parts, opened within limits and written back with only some parts changed."""

import io
import posixpath
import re
import zipfile
import zlib
from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import IO, Any
from urllib.parse import unquote

from lxml import etree

from inference.core.errors import InputError

MAX_UNPACKED_MB = 300
MAX_PARTS = 20_000
OLD_OFFICE = b"\xd0\xcf\x11\xe0"
ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError, ValueError, OSError, OverflowError)
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")

# No entity is expanded, and nothing is fetched.
SAFE_PARSING = {"resolve_entities": False, "no_network": True}
# A larger part is unpacked a piece at a time, whenever it is needed.
_KEPT_BYTES, _CHUNK_BYTES = 2**22, 2**18

Element = Any
# A part to write: its root, its bytes, or an iterator of pieces of them.
Content = Any


def damaged(cause: object) -> InputError:
    return InputError(
        f"The file is damaged, or is not what its extension says ({cause}).", f"文件已损坏，或与扩展名不符（{cause}）。"
    )


def has_password() -> InputError:
    return InputError("The file has a password. Save it without one.", "文件有密码，请另存为不带密码的文件。")


def open_zip(file: IO[bytes], max_mb: int, max_members: int) -> zipfile.ZipFile:
    try:
        archive = zipfile.ZipFile(file)
    except ZIP_ERRORS as error:
        raise damaged(error) from error
    members = archive.infolist()
    # For these two methods zipfile never unpacks past a member's stated size, so the figures can be trusted.
    if len(members) > max_members or sum(member.file_size for member in members) > max_mb * 2**20:
        raise InputError(
            f"Unpacked, the file is over the limit of {max_mb:,} MB or {max_members:,} members. Split it.",
            f"文件解压后超过 {max_mb:,} MB 或 {max_members:,} 个成员的上限，请拆分。",
        )
    if any(member.flag_bits & 1 for member in members):
        raise has_password()
    if any(member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for member in members):
        raise InputError(
            "The file is packed by a method other than Deflate. Zip it again with the usual settings.",
            "文件使用了 Deflate 以外的压缩方式，请用默认设置重新压缩。",
        )
    return archive


@contextmanager
def naming_xml_errors(name: str) -> Iterator[None]:
    """The parser refuses elements more than 256 deep."""
    try:
        yield
    except etree.XMLSyntaxError as error:
        if "depth" in error.msg:
            raise InputError(
                f"{name} is nested deeper than the limit of 256 levels.", f"{name} 的嵌套超过 256 层。"
            ) from error
        raise damaged(f"{name}: {' '.join(error.msg.split())}") from error


def refuse_entities(element: Element, name: str) -> None:
    if (rules := element.getroottree().docinfo.internalDTD) is not None and rules.entities():
        raise damaged(f"{name} declares entities in a DOCTYPE")


def parse_xml(data: bytes, name: str) -> Element:
    with naming_xml_errors(name):
        root = etree.fromstring(data, etree.XMLParser(**SAFE_PARSING))
    refuse_entities(root, name)
    return root


def number_in(element: Element | None, name: str, usual: float = 0) -> float:
    """The value of an attribute, if it is there and is a number that a layout could mean."""
    try:
        number = usual if element is None else float(element.get(name, usual))
    except ValueError:
        return usual
    return number if abs(number) < 1e15 else usual


def tag_like(element: Element, name: str) -> str:
    namespace, brace, _ = element.tag.rpartition("}")
    return f"{namespace}{brace}{name}"


def xml_text(text: str) -> str:
    """The text without the control characters that XML cannot hold."""
    return _NOT_XML.sub("", text)


class Package:
    def __init__(self, data: bytes, max_mb: int | None = None) -> None:
        if data.startswith(OLD_OFFICE):
            raise InputError(
                "The file has a password, or is in the format of Office 2003. Save it anew without a password.",
                "文件有密码，或是 Office 2003 格式。请另存为不带密码的新格式。",
            )
        self._zip = open_zip(io.BytesIO(data), max_mb or MAX_UNPACKED_MB, MAX_PARTS)
        self.names = {member.filename.replace("\\", "/").lower(): member for member in self._zip.infolist()}
        try:  # Damage must show now, not after the model has done its work.
            members = self._zip.infolist()
            self._kept = {member: self._zip.read(member) for member in members if member.file_size <= _KEPT_BYTES}
            deque((chunk for member in members for chunk in self._chunks(member)), maxlen=0)
        except ZIP_ERRORS as error:
            raise damaged(error) from error

    def _chunks(self, member: zipfile.ZipInfo) -> Iterator[bytes]:
        with io.BytesIO(self._kept[member]) if member in self._kept else self._zip.open(member) as file:
            yield from iter(lambda: file.read(_CHUNK_BYTES), b"")

    def chunks(self, name: str) -> Iterator[bytes]:
        if name not in self.names:
            raise damaged(f"{name} is missing")
        return self._chunks(self.names[name])

    def read(self, name: str) -> bytes:
        return b"".join(self.chunks(name))

    def parse(self, name: str) -> Element:
        return parse_xml(self.read(name), name)

    def related(self, name: str) -> dict[str, tuple[str, str]]:
        """The kind and name of each part that `name` points to, by id. The package itself has the name ""."""
        folder, file = posixpath.split(name)
        listing = posixpath.join(folder, "_rels", f"{file}.rels")
        parts = {}
        for link in self.parse(listing).iter("{*}Relationship") if listing in self.names else ():
            target = posixpath.normpath(posixpath.join("/", folder, unquote(link.get("Target", "")))).lstrip("/")
            if link.get("TargetMode") != "External":
                parts[link.get("Id")] = (link.get("Type", "").rpartition("/")[2], target.lower())
        return parts

    def main_part(self, usual: str) -> str:
        return next((name for kind, name in self.related("").values() if kind == "officeDocument"), usual)

    def write(self, changed: Mapping[str, Content]) -> bytes:
        new = {self.names[name]: content for name, content in changed.items()}
        output = io.BytesIO()
        with zipfile.ZipFile(output, "w") as archive:
            for member in self._zip.infolist():
                content = new[member] if member in new else self._chunks(member)
                if etree.iselement(content):
                    content = etree.tostring(content, xml_declaration=True, encoding="UTF-8", standalone=True)
                # OpenDocument and EPUB need their first member left unpacked.
                (entry := zipfile.ZipInfo(member.filename)).compress_type = member.compress_type
                with archive.open(entry, "w") as file:
                    file.writelines([content] if isinstance(content, bytes) else content)
        return output.getvalue()
