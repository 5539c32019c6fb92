"""An Office file: a zip of XML parts, opened within limits and written back with only some parts changed."""

import io
import posixpath
import zipfile
import zlib
from collections.abc import Mapping
from typing import Any
from urllib.parse import unquote

from lxml import etree

from inference.core.errors import InputError

MAX_UNPACKED_MB = 300
MAX_PARTS = 20_000

Element = Any


def damaged(cause: object) -> InputError:
    return InputError(f"The file is damaged or is not a workbook ({cause}).", f"文件已损坏或不是工作簿（{cause}）。")


class Package:
    def __init__(self, data: bytes) -> None:
        if data.startswith(b"\xd0\xcf\x11\xe0"):
            raise InputError(
                "The file has a password, or is an old .xls. Save it as .xlsx without a password.",
                "文件有密码，或是旧版 .xls。请另存为不带密码的 .xlsx。",
            )
        try:
            self._zip = zipfile.ZipFile(io.BytesIO(data))
        except (zipfile.BadZipFile, ValueError, NotImplementedError) as error:
            raise damaged(error) from error
        members = self._zip.infolist()
        # zipfile never reads past a member's stated size, so these figures can be trusted.
        if len(members) > MAX_PARTS or sum(member.file_size for member in members) > MAX_UNPACKED_MB * 2**20:
            raise InputError(
                f"Unpacked, the file is over the limit of {MAX_UNPACKED_MB} MB or {MAX_PARTS} parts. Split it.",
                f"文件解压后超过 {MAX_UNPACKED_MB} MB 或 {MAX_PARTS} 个部件的上限，请拆分。",
            )
        self.names = {member.filename.replace("\\", "/").lower(): member for member in members}
        for member in members:  # Damage must show now, not after the model has done its work.
            self._read(member)

    def _read(self, member: zipfile.ZipInfo) -> bytes:
        try:
            return self._zip.read(member)
        except (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError, ValueError, OSError) as error:
            raise damaged(error) from error

    def parse(self, name: str) -> Element:
        if name not in self.names:
            raise damaged(f"{name} is missing")
        parser = etree.XMLParser(resolve_entities=False, no_network=True)
        try:
            root = etree.fromstring(self._read(self.names[name]), parser)
        except etree.XMLSyntaxError as error:
            raise damaged(f"{name}: {error.msg}") from error
        if root.getroottree().docinfo.doctype:
            raise damaged(f"{name} has a DOCTYPE")
        return root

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

    def write(self, changed: Mapping[str, Element]) -> bytes:
        roots = {self.names[name].filename: root for name, root in changed.items()}
        output = io.BytesIO()
        with zipfile.ZipFile(output, "w", zipfile.ZIP_DEFLATED) as archive:
            for member in self._zip.infolist():
                if member.filename in roots:
                    data = etree.tostring(
                        roots[member.filename], xml_declaration=True, encoding="UTF-8", standalone=True
                    )
                else:
                    data = self._read(member)
                archive.writestr(zipfile.ZipInfo(member.filename), data, zipfile.ZIP_DEFLATED)
        return output.getvalue()
