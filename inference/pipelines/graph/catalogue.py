"""The kinds of node there are: built in, from entry points and from the plug-in folder, as their files are now."""

import hashlib
import importlib.util
import logging
import sys
import threading
import time
import traceback
from collections.abc import Mapping
from importlib.metadata import entry_points
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

from inference.core.errors import InputError
from inference.core.settings import Settings
from inference.pipelines.graph.options import options_of
from inference.pipelines.node import Node
from inference.pipelines.nodes import BUILT_IN

logger = logging.getLogger(__name__)

_FRESH_SECONDS = 0.5
_BUILT_IN = {node.type: node for node in BUILT_IN}


class Source(NamedTuple):
    """One version of a plug-in's file. A worker is sent this, so that it restarts on the version that it had."""

    path: str
    package: str
    code: bytes

    def nodes(self) -> dict[str, type[Node]]:
        name = f"duiyi_plugin_{hashlib.sha256(self.code + ascii(self.path).encode()).hexdigest()[:16]}"
        if not (module := sys.modules.get(name)):
            module = sys.modules[name] = ModuleType(name)
            module.__file__, module.__package__ = self.path, self.package
            try:
                exec(compile(self.code, self.path, "exec"), vars(module))
            except BaseException:
                del sys.modules[name]
                raise
        classes = [value for value in vars(module).values() if isinstance(value, type) and value.__module__ == name]
        return {
            found_class.type: found_class
            for found_class in classes
            if issubclass(found_class, Node) and found_class.run is not Node.run
        }


class Kind(NamedTuple):
    name: str
    source: Source | None = None

    @property
    def node_class(self) -> type[Node]:
        return self.source.nodes()[self.name] if self.source else _BUILT_IN[self.name]


class _File(NamedTuple):
    stamp: object
    # Of its last sound version.
    kinds: Mapping[str, Kind]
    fault: str


class Catalogue:
    def __init__(self, settings: Settings) -> None:
        self.folder = Path(settings.plugins).expanduser() if settings.plugins else settings.data_folder / "plugins"
        if settings.plugins and not self.folder.is_dir():
            raise InputError(f"There is no folder of plug-ins at {self.folder}.")
        self._lock, self._looked = threading.Lock(), -_FRESH_SECONDS
        self._installed: dict[Path, str] | None = None
        self._files: dict[Path, _File] = {}
        self._kinds: Mapping[str, Kind] = {}

    def kinds(self) -> Mapping[str, Kind]:
        """The folder's take the place of installed ones of the same type."""
        with self._lock:
            if time.monotonic() - self._looked >= _FRESH_SECONDS:
                self._installed = _installed() if self._installed is None else self._installed
                paths = self._installed | dict.fromkeys(sorted(self.folder.glob("[!_.]*.py")), "")
                self._files = {path: self._read(path, package) for path, package in paths.items()}
                plugged_in = {name: kind for file in self._files.values() for name, kind in file.kinds.items()}
                self._kinds, self._looked = {name: Kind(name) for name in _BUILT_IN} | plugged_in, time.monotonic()
            return self._kinds

    def faults(self) -> list[str]:
        self.kinds()
        return [file.fault for file in self._files.values() if file.fault]

    def _read(self, path: Path, package: str) -> _File:
        before, stamp = self._files.get(path, _File((), {}, "")), None
        try:
            stamp = (status := path.stat()).st_mtime_ns, status.st_size
            if stamp == before.stamp:
                return before
            source = Source(str(path.absolute()), package, path.read_bytes())
            nodes = source.nodes()
            for name, node in nodes.items():
                options_of(node)
                if name in _BUILT_IN:
                    raise TypeError(f"'{name}' is the type of a built-in node")
            if before.kinds and not nodes:  # an editor may be halfway through saving it
                raise TypeError("it has no node")
            return _File(stamp, {name: Kind(name, source) for name in nodes}, "")
        except (Exception, SystemExit) as error:
            kept = " Its last sound version stays in use." if before.kinds else ""
            fault = f"The plug-in {path.name} is broken{_line_in(path, error)}: {describe(error).rstrip('.')}.{kept}"
            if fault != before.fault:
                logger.warning("%s", fault)
            return _File(stamp, before.kinds, fault)


def _installed() -> dict[Path, str]:
    """The file of each module that an entry point names, and its package."""
    found = {}
    for entry in entry_points(group="duiyi.nodes"):
        try:
            spec = importlib.util.find_spec(entry.module)
        except Exception as error:
            logger.warning("The plug-in %s cannot be found: %s", entry.name, describe(error))
        else:
            if spec and spec.origin:
                found[Path(spec.origin)] = spec.parent or ""
    return found


def _line_in(path: Path, error: BaseException) -> str:
    lines = [
        frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(path.absolute())
    ]
    return f" at line {lines[-1]}" if lines else ""


def describe(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}".removesuffix(": ")[:300]
